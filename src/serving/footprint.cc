#include "serving/footprint.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "model/size.h"

namespace podplan::serving {
namespace {

using collective::Op;

constexpr Bytes kValue = model::BytesPerValue(model::NumberFormat::kBf16);

// Whole experts go to each EP rank, and TP divides them further where it is the larger.
double ExpertsHeld(const model::Ffn& ffn, Degrees degrees) {
  return CeilDiv(ffn.experts, degrees.ep) / std::max(1.0, 1.0 * degrees.tp / degrees.ep);
}

Footprint LayerFootprint(const model::Model& model, const model::LayerKind& layer, Degrees degrees, double tokens) {
  const model::Attention& attention = layer.attention;
  const Bytes cache = KvBytesPerToken(attention, model.kv, degrees.tp) * TokensKept(attention, tokens);
  return {WeightBytes(model, layer, degrees.tp, ExpertsHeld(layer.ffn, degrees)),
          cache / degrees.cp + StateBytes(attention, degrees.tp)};
}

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
void AddGradients(std::vector<Traffic>& all, model::Model model, Degrees degrees) {
  const Bytes whole = FootprintOf(model, degrees, 0).weights;
  for (model::LayerKind& layer : model.kinds) {
    if (layer.ffn.routed()) layer.ffn.width = 0;
  }
  const Bytes shared = FootprintOf(model, degrees, 0).weights;
  const int copies = degrees.dp * degrees.cp;
  Add(all, {"dp", Op::kAllReduce, copies, shared, 1, "gradients, once a training step"});
  Add(all, {"dp", Op::kAllReduce, std::max(1, copies * degrees.tp / std::max(degrees.tp, degrees.ep)), whole - shared,
            1, "the routed experts' gradients, once a training step"});
}

}  // namespace

Footprint FootprintOf(const model::Model& model, Degrees degrees, double tokens) {
  const Bytes table = kValue * EmbeddingParams(model) / degrees.tp;
  Footprint fullest;
  for (int stage = 0, layer = 0; stage < degrees.pp; ++stage) {
    Footprint held;
    if (stage == 0) held.weights += table + kValue * model.learned_positions * model.hidden;
    if (stage == degrees.pp - 1) {
      held.weights += kValue * model.hidden + (model.tied_embeddings && stage == 0 ? Bytes() : table);
    }
    for (const int end = layer + CeilDiv(model.layers() - layer, degrees.pp - stage); layer < end; ++layer) {
      const Footprint one = LayerFootprint(model, model.kinds[model.order[layer]], degrees, tokens);
      held = {held.weights + one.weights, held.kv + one.kv};
    }
    if (held.weights + held.kv > fullest.weights + fullest.kv) fullest = held;
  }
  return fullest;
}

std::vector<Traffic> TrafficOf(const model::Model& model, Degrees degrees, double tokens) {
  const auto [tp, pp, dp, ep, cp] = degrees;
  const double shard = tokens / cp;
  const Bytes activations = kValue * model.hidden * shard;
  const int reductions = 2 * model.layers();
  std::vector<Traffic> all;
  Add(all, {"tp", Op::kAllReduce, tp, activations, reductions, "activations, after attention and after the FFN"});
  Add(all, {"sp", Op::kReduceScatter, tp, activations, reductions, "the first half of each TP all-reduce"});
  Add(all, {"sp", Op::kAllGather, tp, activations, reductions, "and its second half"});
  Add(all, {"pp", Op::kSendRecv, std::min(pp, 2), activations, pp - 1, "activations, at each stage boundary"});
  for (const model::LayerKind& layer : model.kinds) {
    const Bytes routed = activations * layer.ffn.experts_per_token / std::min(tp, ep);
    Add(all, {"ep", Op::kAllToAll, ep, routed, 2 * layer.count, "routed tokens: dispatch and combine"});
  }
  for (const model::LayerKind& layer : model.kinds) {
    const Bytes keys = KvBytesPerToken(layer.attention, model::NumberFormat::kBf16, tp) * shard;
    Add(all, {"cp", Op::kSendRecv, cp, keys, (cp - 1) * layer.count, "a shard of K and V, round the ring"});
  }
  AddGradients(all, WithWeights(model, model::NumberFormat::kBf16), degrees);
  return all;
}

}  // namespace podplan::serving
