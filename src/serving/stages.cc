#include "serving/stages.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "model/size.h"
#include "serving/engines/traits.h"
#include "serving/operators.h"

namespace podplan::serving {
namespace {

void AddLayers(const model::Model& model, const ServingSplit& split, const model::LayerKind& layer, int count,
               Stage& stage) {
  const model::FfnParams ffn = model::CountParams(layer.ffn, model.hidden);
  const double experts = 1.0 * CeilDiv(layer.ffn.experts, split.ep) / split.expert_tp();
  stage.weights += count * model::WeightBytes(model, layer, split.tp, experts);
  stage.work += count * (model::CountParams(layer.attention, model.hidden).total() + ffn.dense +
                         ffn.expert * layer.ffn.experts_per_token);
}

}  // namespace

std::vector<int> LayersPerStage(Engine engine, int layers, int stages) {
  std::vector<int> counts(stages, layers / stages);
  const int extra = layers % stages;
  const SpareLayers spare = TraitsOf(engine).spare_layers;
  const int end = spare == SpareLayers::kFirstStages ? extra : stages - (spare == SpareLayers::kLastStages ? 0 : 1);
  for (int stage = end - extra; stage < end; ++stage) ++counts[stage];
  return counts;
}

std::vector<Stage> MakeStages(const ServingSetup& setup, const ServingSplit& split) {
  const model::Model& model = setup.model;
  std::vector<Stage> stages;
  auto next = model.order.begin();
  for (const int count : LayersPerStage(setup.engine, model.layers(), split.pp)) {
    Stage& stage = stages.emplace_back(Stage{.layers = std::vector<int>(model.kinds.size())});
    for (const auto end = next + count; next != end; ++next) ++stage.layers[*next];
    for (std::size_t kind = 0; kind < model.kinds.size(); ++kind) {
      AddLayers(model, split, model.kinds[kind], stage.layers[kind], stage);
    }
  }
  const Bytes embedding = kSixteenBits * model::EmbeddingParams(model) / split.tp;
  stages.front().weights += embedding + kSixteenBits * model.learned_positions * model.hidden;
  if (!model.tied_embeddings || split.pp > 1) stages.back().weights += embedding;
  stages.back().work += model::EmbeddingParams(model);
  return stages;
}

Bytes KvPerSequence(const model::Model& model, const ServingSplit& split, const Stage& stage, double tokens) {
  Bytes bytes;
  for (std::size_t kind = 0; kind < model.kinds.size(); ++kind) {
    const model::Attention& a = model.kinds[kind].attention;
    const Bytes cache = model::KvBytesPerToken(a, model.kv, split.tp) * model::TokensKept(a, tokens) / split.cp;
    bytes += stage.layers[kind] * (cache + model::StateBytes(a, split.tp));
  }
  return bytes;
}

Bytes Workspace(const ServingSetup& setup, const ServingSplit& split) {
  const ServingConstants& constants = setup.constants;
  const Bytes reserved = setup.system.gpu().memory * (1 - constants.memory_share) + constants.runtime;
  if (constants.activation_copies == 0) return reserved;
  double widest = 0;  // The values that one token of a pass has alive in an FFN.
  for (const model::LayerKind& layer : setup.model.kinds) {
    const model::Ffn& ffn = layer.ffn;
    const double inner = 1.0 * ffn.width * std::max(1, ffn.experts_per_token) / split.tp;
    widest = std::max(widest, inner + setup.model.hidden * (1.0 + ffn.experts_per_token));
  }
  return reserved + kSixteenBits * widest * constants.chunk_tokens * constants.activation_copies;
}

}  // namespace podplan::serving
