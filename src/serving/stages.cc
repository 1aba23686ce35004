#include "serving/stages.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "model/shape.h"
#include "model/stages.h"
#include "serving/engines/traits.h"

namespace podplan::serving {
namespace {

// The published EAGLE-3 heads are one Llama layer of the model's width, with a small vocabulary of their own.
Draft EagleHead(const model::Model& model) {
  constexpr int kHeadDim = 128;
  constexpr int kKvHeads = 8;
  constexpr int kVocabulary = 32'000;
  const int heads = CeilDiv(model.hidden, kHeadDim * kKvHeads) * kKvHeads;
  const model::Attention attention{.heads = heads, .kv_heads = kKvHeads, .head_dim = kHeadDim, .value_dim = kHeadDim};
  const model::Mlp mlp{.width = 3 * model.hidden};
  return {.layers = {{{Lower(attention, model.hidden), Lower(mlp, model.hidden)}, 1}},
          .head_params = 1.0 * model.hidden * std::min(model.vocab, kVocabulary),
          .own_head = true};
}

// What the engine adds to one layer's routed experts.
Bytes AddedToExperts(const ServingSetup& setup, const ServingSplit& split, const model::LayerKind& layer) {
  const int redundant = split.ep > 1 ? Candidate{setup, split}.redundant_experts() : 0;
  Bytes added;
  for (const model::Block& block : layer.blocks) {
    if (!block.routing) continue;
    const model::Routing& routing = *block.routing;
    const int held = CeilDiv(routing.experts, split.ep);
    const int loaded = CeilDiv(routing.experts + redundant, split.ep);
    for (const model::Matrix& matrix : block.matrices) {
      if (matrix.use != model::Use::kExpert) continue;
      const double padding = ExpertPadding(setup.constants, routing, matrix.format, split.expert_tp());
      added += matrix.format.BytesPerWeight() * matrix.params() * (loaded * padding - held) / split.expert_tp();
    }
  }
  return added;
}

}  // namespace

std::vector<Stage> MakeStages(const ServingSetup& setup, const ServingSplit& split) {
  const model::Model& model = setup.model;
  const model::Shard shard{split.tp, split.ep, 1.0 * split.expert_tp()};
  std::vector<Stage> stages;
  stages.reserve(split.pp);
  for (const model::Stage& held : StagesOf(model, DealLayers(model, TraitsOf(setup.engine).spare_layers, split.pp))) {
    stages.push_back({WeightsOf(model, held, shard).total(), CacheOf(model, held, split.tp), WorkOf(model, held)});
    for (std::size_t kind = 0; kind < model.kinds.size(); ++kind) {
      stages.back().weights += held.layers[kind] * AddedToExperts(setup, split, model.kinds[kind]);
    }
  }

  Stage& last = stages.back();
  const Draft draft = DraftOf(setup);
  for (const model::LayerKind& layer : draft.layers) {
    last.weights += layer.count * (WeightsOf(layer, shard).total() + AddedToExperts(setup, split, layer));
    last.cache.Add(layer, layer.count, model.kv, split.tp);
  }
  if (draft.own_head) last.weights += model::kSixteenBits * draft.head_params / split.tp;

  // Each drafted token leaves a state to go back to, and cached prefixes keep theirs.
  const int cached = setup.settings.prefix_caching ? TraitsOf(setup.engine).memory.cached_states : 1;
  if (model.has_state()) {
    for (Stage& stage : stages) stage.cache.state *= cached + setup.settings.speculation.draft_tokens;
  }
  return stages;
}

Draft DraftOf(const ServingSetup& setup) {
  const Speculation& speculation = setup.settings.speculation;
  if (!speculation.on() || speculation.method == Drafter::kNgram) return {};
  if (speculation.method == Drafter::kEagle) return EagleHead(setup.model);
  return {.layers = setup.model.draft, .head_params = setup.model.Head().params()};
}

double ExpertPadding(const ServingConstants& constants, const model::Routing& routing, const model::Format& format,
                     int expert_tp) {
  constexpr int kTokenTile = 256;
  constexpr int kInnerTile = 128;
  if (constants.ideal || model::BitsOf(format.number) != 4) return 1;
  const auto padded = [](int size, int tile) { return 1.0 * CeilDiv(size, tile) * tile / size; };
  return padded(routing.token_width, kTokenTile) * padded(CeilDiv(routing.expert_width, expert_tp), kInnerTile);
}

}  // namespace podplan::serving
