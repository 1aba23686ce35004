#include "training/layer_time.h"

#include <utility>

#include "hardware/roofline.h"
#include "training/exchange.h"
#include "training/kernels.h"

namespace podplan::training {
namespace {

using collective::Op;

// A norm, a residual sum, and the rotation of queries and keys or the FFN's activation function.
Passes BlockPointwise(const Machine& machine, const BlockShape& shape) {
  const double stream = shape.own_tokens * machine.model().hidden;
  const double rotated = shape.tokens * (shape.query_width + shape.kv_width / 2);
  const auto [in, out] = shape.dense_activation;
  return PointwiseTime(machine, kActivation * (5 * stream + 2 * rotated + in + out),
                       kActivation * (6 * stream + 2 * rotated + 2 * in + out));
}

// The memory-bound operators on the experts' tokens. Their shapes are known only as they run, so they fuse badly.
Passes RoutedPointwise(const Machine& machine, const TrainingSplit& split, const BlockShape& shape) {
  if (shape.experts.empty()) return {};
  // Token copies are sorted by expert and back again, each a read and a write. With NCCL they are sorted by rank first.
  const int sorts = split.ep > 1 && split.dispatch == Dispatch::kAllToAll ? 2 : 1;
  const Projection& up = shape.experts.front();
  const auto [in, out] = shape.expert_activation;
  // A grouped product cannot add a bias itself: each expert's results are read and written to add it, and again to
  // join.
  const double common = 4 * sorts * up.rows * up.in + out + (shape.block.biased ? 4 * up.rows * (up.in + up.out) : 0);
  return machine.tuning().routed_cost *
         PointwiseTime(machine, kActivation * (in + common), kActivation * (2 * in + common));
}

// For one block whose products take `products`.
Passes TensorTime(Machine& machine, const TrainingSplit& split, double tokens, Passes products) {
  if (split.tp == 1) return {};
  const Bytes size = kActivation * tokens * machine.model().hidden;
  const Ranks group = TensorGroup(split);
  const double overlap = OverlapsTensor(machine.setting(), split) ? machine.tuning().tensor_overlap : 0;
  if (!split.sequence_parallel) {
    // Only the backward reduction has other work beside it: the weights' gradient.
    const Seconds reduce = machine.Time(Op::kAllReduce, group, size);
    return {reduce, Exposed(reduce, products.backward / 2, overlap)};
  }
  // What is gathered goes straight into a product, so Transformer Engine narrows it first.
  const bool narrowed = machine.job().narrow() && machine.framework().transformer_engine;
  const Seconds gather = machine.Time(Op::kAllGather, group, narrowed ? size / 2 : size);
  const Seconds both = gather + machine.Time(Op::kReduceScatter, group, size);
  // Megatron gathers the input again for the weights' gradient, where torchtitan keeps it.
  const Seconds again = machine.framework().fsdp ? Seconds() : gather;
  return {Exposed(both, products.forward, overlap), Exposed(both + again, products.backward, overlap)};
}

Passes ContextTime(Machine& machine, const TrainingSplit& split, const BlockShape& shape, Passes attention) {
  if (!shape.block.heads || split.cp == 1) return {};
  const Ranks group = ContextGroup(split);
  const Bytes per_width = kActivation * shape.tokens;
  if (split.cp_method == CpMethod::kAllToAll) {
    const Seconds time = machine.Time(Op::kAllToAll, group, per_width * (shape.query_width + shape.kv_width)) +
                         machine.Time(Op::kAllToAll, group, per_width * shape.output_width);
    return {time, time};
  }
  if (machine.framework().gathers_keys) {
    const Bytes all = per_width * shape.kv_width * split.cp;
    return {machine.Time(Op::kAllGather, group, all), machine.Time(Op::kReduceScatter, group, all)};
  }
  // Each hop runs beside the attention to the block before it. Backward, the block's gradient travels with it.
  const Seconds hop = machine.Time(Op::kSendRecv, group, per_width * shape.kv_width);
  const double overlap = machine.tuning().overlap;
  return (split.cp - 1.0) * Passes{Exposed(hop, attention.forward / split.cp, overlap),
                                   Exposed(2 * hop, attention.backward / split.cp, overlap)};
}

// One layer's operators, by what recomputation and overlap may do with them.
struct LayerTimes {
  Passes mixing;
  Passes dense;
  Passes experts;
  Passes pointwise;
  Seconds cheap_outputs;  // The forward time of what Selective::kCheapOutputs repeats.
  Passes tensor;
  Passes context;
  Seconds exchange;  // For each pass.
  // The host's time to queue a pass. The routed experts' shapes change, so no graph can hold them.
  Seconds launch;
  Seconds expert_launch;

  Passes compute() const { return mixing + dense + experts + pointwise; }
};

void AddBlock(Machine& machine, const TrainingSplit& split, const BlockShape& shape, LayerTimes& times) {
  const Tuning& tuning = machine.tuning();
  const bool ring = split.cp_method == CpMethod::kRing && !machine.framework().gathers_keys;
  const Passes mixing = AttentionTime(machine, shape, ring ? split.cp : 1);
  const bool eager = machine.framework().compiled && TraitsOf(split.schedule).splits_backward;
  const Passes pointwise = (eager ? tuning.uncompiled_cost : 1) * BlockPointwise(machine, shape);
  Passes dense;
  for (const Projection& projection : shape.dense) {
    const Passes time = ProjectionTime(machine, projection);
    dense = dense + time;
    if (projection.expands_latent) times.cheap_outputs += time.forward;
  }
  for (const Projection& projection : shape.experts)
    times.experts = times.experts + ProjectionTime(machine, projection);
  times.mixing = times.mixing + mixing;
  times.dense = times.dense + dense;
  times.pointwise = times.pointwise + pointwise + RoutedPointwise(machine, split, shape);
  if (shape.block.routing || (shape.block.heads && shape.block.heads->latent)) times.cheap_outputs += pointwise.forward;
  if (shape.block.Reduces()) times.tensor = times.tensor + TensorTime(machine, split, shape.tokens, dense);
  times.context = times.context + ContextTime(machine, split, shape, mixing);
  times.exchange += ExchangeTime(machine, split, shape);
  if (!split.cuda_graphs) times.launch += tuning.layer_launch / 2;  // The constant is for a layer of two blocks.
  if (shape.block.routing)
    times.expert_launch += tuning.routing_launch + shape.experts.front().matrices * tuning.expert_launch;
}

// What recomputation runs a second time, with the traffic and the launches that it needs.
Work Repeated(const Machine& machine, const TrainingSplit& split, const LayerTimes& times) {
  const Seconds launch = times.launch + times.expert_launch;
  if (split.recompute == Recompute::kNone) return {};
  if (split.recompute == Recompute::kFull) {
    return {.recompute = times.compute().forward,
            .launch = launch,
            .tensor = times.tensor.forward,
            .context = times.context.forward,
            .expert = times.exchange};
  }
  switch (SelectiveOf(machine)) {
    case Selective::kAttention:
      return {.recompute = times.mixing.forward, .context = times.context.forward};
    case Selective::kCheapOutputs:
      return {.recompute = times.cheap_outputs};
    case Selective::kEveryOtherProduct:
      return {.recompute = times.dense.forward / 2 + times.experts.forward + times.pointwise.forward,
              .launch = launch,
              .tensor = times.tensor.forward / 2,
              .context = times.context.forward};
  }
  return {};
}

}  // namespace

Work LayerWork(Machine& machine, const model::LayerKind& layer, const TrainingSplit& split, bool overlaps_experts) {
  LayerTimes times;
  for (const model::Block& block : layer.blocks) AddBlock(machine, split, ShapeOf(machine, block, split), times);
  const Passes compute = times.compute();
  Work work = Repeated(machine, split, times);
  work.Add({.forward = compute.forward,
            .backward = compute.backward,
            .launch = 2 * (times.launch + times.expert_launch),
            .tensor = times.tensor.total(),
            .context = times.context.total(),
            .expert = 2 * times.exchange,
            .weights = compute.weights});
  if (overlaps_experts) {
    work.hidden = work.expert - Exposed(work.expert, compute.total() + work.recompute, machine.tuning().expert_overlap);
    work.expert -= work.hidden;
  }
  // The host queues kernels ahead of the GPU, so the slower of the two sets the pace.
  const Seconds host = std::exchange(work.launch, {});
  work.launch =
      hardware::Roofline(host, work.total(), times.expert_launch > Seconds() ? machine.tuning().routing_stall : 0) -
      work.total();
  return work;
}

Work EmbeddingWork(Machine& machine, const TrainingSplit& split) {
  const Projection table = HeadOf(machine, split);
  const Bytes rows = kActivation * table.rows * table.in;
  // Backward writes a dense gradient for the whole table, then adds it to the running sum.
  const Passes lookup =
      PointwiseTime(machine, 2 * rows, machine.job().frozen() ? Bytes() : rows + Bytes(12) * table.in * table.out);
  return {.forward = lookup.forward,
          .backward = lookup.backward,
          .tensor = machine.Time(Op::kAllReduce, TensorGroup(split), rows)};
}

Work LossWork(Machine& machine, const TrainingSplit& split) {
  const Projection head = HeadOf(machine, split);
  const Bytes traffic = machine.tuning().logit_traffic * head.rows * head.out;
  // Logits are widened to FP32 and normalised; their gradient is scaled and narrowed again.
  const Passes compute = HeadTime(machine, head) + PointwiseTime(machine, 0.6 * traffic, 0.4 * traffic);
  // The input's gradient is summed over TP, as are three numbers for each token's softmax.
  const Ranks group = TensorGroup(split);
  return {.forward = compute.forward,
          .backward = compute.backward,
          .launch = machine.tuning().loss_stall,
          .tensor = machine.Time(Op::kAllReduce, group, kActivation * head.rows * head.in) +
                    3 * machine.Time(Op::kAllReduce, group, Bytes(4) * head.rows),
          .weights = compute.weights};
}

}  // namespace podplan::training
