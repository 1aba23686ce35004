#include "model/size.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "model/stages.h"

namespace podplan::model {
namespace {

// The sum of `params(block)` over every block of every layer.
template <typename Count>
double Summed(const std::vector<LayerKind>& layers, Count params) {
  double sum = 0;
  for (const LayerKind& layer : layers) {
    for (const Block& block : layer.blocks) sum += layer.count * params(block);
  }
  return sum;
}

double ParamsOfExperts(const Block& block) {
  return block.routing ? block.routing->experts * block.Params(Use::kExpert) : 0;
}

Cache CacheIn(const Model& model, NumberFormat kv, int tp) {
  Cache cache;
  for (const LayerKind& layer : model.kinds) cache.Add(layer, layer.count, kv, tp);
  return cache;
}

}  // namespace

double EmbeddingParams(const Model& model) { return 1.0 * model.vocab * model.hidden; }

double TotalParams(const std::vector<LayerKind>& layers) {
  return Summed(layers, [](const Block& block) {
    return block.Params(Use::kDense) + block.Params(Use::kRouter) + ParamsOfExperts(block) + block.vector_params;
  });
}

double TotalParams(const Model& model) {
  const double positions_and_final_norm = (model.learned_positions + 1.0) * model.hidden;
  return TotalParams(model.kinds) + EmbeddingParams(model) * (model.tied_embeddings ? 1 : 2) +
         positions_and_final_norm + model.layer_embeddings;
}

double RoutedParams(const Model& model) { return Summed(model.kinds, ParamsOfExperts); }

double ActiveParams(const Model& model) {
  if (!model.has_experts()) return TotalParams(model);
  const double idle = Summed(model.kinds, [](const Block& block) {
    return block.routing ? (block.routing->experts - block.routing->per_token) * block.Params(Use::kExpert) : 0;
  });
  return TotalParams(model) - idle - model.layer_embeddings - (model.tied_embeddings ? 0 : EmbeddingParams(model));
}

Weights WeightsOf(const LayerKind& layer, Shard shard) {
  Weights weights;
  for (const Block& block : layer.blocks) {
    weights.dense += kSixteenBits * block.vector_params;
    for (const Matrix& matrix : block.matrices) {
      const Bytes each = matrix.format.BytesPerWeight();
      if (matrix.use == Use::kExpert) {
        weights.routed += each * matrix.params() * CeilDiv(block.routing->experts, shard.ep) / shard.expert_tp;
      } else {
        weights.dense += each * matrix.ParamsOnRank(shard.tp);
      }
    }
  }
  return weights;
}

Bytes WeightBytes(const Model& model) {
  return WeightsOf(model, StagesOf(model, {model.layers()}).front()).total() - kSixteenBits * model.encoder_params;
}

Bytes WeightBytes(const std::vector<LayerKind>& layers) {
  Bytes bytes;
  for (const LayerKind& layer : layers) bytes += layer.count * WeightsOf(layer).total();
  return bytes;
}

void Cache::Add(const LayerKind& layer, double count, NumberFormat kv, int tp) {
  for (const Block& block : layer.blocks) {
    if (block.recurrence) state += count * block.recurrence->bytes() / tp;
    state += count * block.buffer;
    for (const Scan& scan : block.scans) {
      if (scan.borrowed) continue;
      const Bytes bytes = count * scan.EntryBytes(kv, tp) / scan.stride;
      if (scan.window == 0) {
        per_token += bytes;
      } else if (const auto same = std::ranges::find(windows, scan.window, &Window::tokens); same != windows.end()) {
        same->per_token += bytes;
      } else {
        windows.push_back({scan.window, bytes});
      }
    }
  }
}

Bytes Cache::Of(double tokens, int cp) const {
  Bytes entries = per_token * tokens;
  for (const Window& window : windows) entries += window.per_token * std::min<double>(tokens, window.tokens);
  return entries / cp + state;
}

Bytes Cache::FullWindows() const {
  Bytes bytes;
  for (const Window& window : windows) bytes += window.per_token * window.tokens;
  return bytes;
}

Cache CacheOf(const Model& model, int tp) { return CacheIn(model, model.kv, tp); }

Bytes KvBytesPerToken(const Model& model) {
  const Cache cache = CacheOf(model);
  return cache.Of(1) - cache.state;
}

Bytes KvBytesPerSequence(const Model& model, NumberFormat kv, double context, int tp) {
  return CacheIn(model, kv, tp).Of(context);
}

}  // namespace podplan::model
