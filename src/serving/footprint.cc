#include "serving/footprint.h"

#include <algorithm>

#include "model/stages.h"

namespace podplan::serving {
namespace {

using collective::Op;

// Merges entries that differ only in their count, as those of two layer kinds often do.
void Add(std::vector<Traffic>& all, const Traffic& traffic) {
  if (traffic.ranks == 1 || traffic.size == Bytes()) return;
  const auto same = std::ranges::find_if(all, [&](const Traffic& other) {
    return other.split == traffic.split && other.op == traffic.op && other.size == traffic.size;
  });
  if (same == all.end()) {
    all.push_back(traffic);
  } else {
    same->count += traffic.count;
  }
}

// An expert's gradients are reduced only among the GPUs that hold the same part of it.
void AddGradients(std::vector<Traffic>& all, const model::Model& model, Degrees degrees) {
  const model::Weights weights = FootprintOf(WithWeights(model, model::NumberFormat::kBf16), degrees, 0).weights;
  const int copies = degrees.dp * degrees.cp;
  Add(all, {"dp", Op::kAllReduce, copies, weights.dense, 1, "gradients, once a training step"});
  Add(all, {"dp", Op::kAllReduce, std::max(1, copies * degrees.tp / std::max(degrees.tp, degrees.ep)), weights.routed,
            1, "the routed experts' gradients, once a training step"});
}

int Reductions(const model::Model& model) {
  int reductions = 0;
  for (const model::LayerKind& layer : model.kinds) {
    for (const model::Block& block : layer.blocks) reductions += block.Reduces() || block.routing ? layer.count : 0;
  }
  return reductions;
}

}  // namespace

Footprint FootprintOf(const model::Model& model, Degrees degrees, double tokens) {
  // Whole experts go to each EP rank, and TP divides them further where it is the larger.
  const model::Shard shard{degrees.tp, degrees.ep, std::max(1.0, 1.0 * degrees.tp / degrees.ep)};
  Footprint fullest;
  for (const model::Stage& stage : StagesOf(model, DealLayers(model, model::SpareLayers::kFirstStages, degrees.pp))) {
    const Footprint held{WeightsOf(model, stage, shard), CacheOf(model, stage, degrees.tp).Of(tokens, degrees.cp)};
    if (held.total() > fullest.total()) fullest = held;
  }
  return fullest;
}

std::vector<Traffic> TrafficOf(const model::Model& model, Degrees degrees, double tokens) {
  const auto [tp, pp, dp, ep, cp] = degrees;
  const double shard = tokens / cp;
  const Bytes activations = model::kSixteenBits * model.hidden * shard;
  const int reductions = Reductions(model);
  std::vector<Traffic> all;
  Add(all, {"tp", Op::kAllReduce, tp, activations, reductions, "activations, after attention and after the FFN"});
  Add(all, {"sp", Op::kReduceScatter, tp, activations, reductions, "the first half of each TP all-reduce"});
  Add(all, {"sp", Op::kAllGather, tp, activations, reductions, "and its second half"});
  Add(all, {"pp", Op::kSendRecv, std::min(pp, 2), activations * model.streams, pp - 1,
            "activations, at each stage boundary"});
  for (const model::LayerKind& layer : model.kinds) {
    for (const model::Block& block : layer.blocks) {
      if (!block.routing) continue;
      const double values = shard * block.routing->token_width * block.routing->per_token / std::min(tp, ep);
      Add(all, {"ep", Op::kAllToAll, ep, model::kSixteenBits * values, 2 * layer.count,
                "routed tokens: dispatch and combine"});
    }
  }
  for (const model::LayerKind& layer : model.kinds) {
    model::Cache cache;
    cache.Add(layer, 1, model::NumberFormat::kBf16, tp);
    const Bytes keys = (cache.Of(1) - cache.state) * shard;
    Add(all, {"cp", Op::kSendRecv, cp, keys, (cp - 1) * layer.count, "a shard of K and V, round the ring"});
  }
  AddGradients(all, model, degrees);
  return all;
}

}  // namespace podplan::serving
