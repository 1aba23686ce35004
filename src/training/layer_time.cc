#include "training/layer_time.h"

#include "training/kernels.h"

namespace podplan::training {
namespace {

using collective::Op;

// A norm, a residual sum, and the rotation of queries and keys or the FFN's activation function.
Passes BlockPointwise(const Machine& machine, const BlockShape& shape) {
  const double stream = shape.own_tokens * machine.model().hidden;
  const double rotated = shape.tokens * (shape.query_width + shape.kv_width / 2);
  // A grouped product cannot add a bias itself: each expert's results are read and written to add it, and again to
  // join.
  const Projection up = shape.experts.empty() || !shape.block.biased ? Projection() : shape.experts.front();
  const double common = 2 * rotated + 4 * up.rows * (up.in + up.out) + shape.activation_out;
  return PointwiseTime(machine, kActivation * (5 * stream + shape.activation_in + common),
                       kActivation * (6 * stream + 2 * shape.activation_in + common));
}

// Sorting token copies by rank and by expert, and back again.
Passes RoutingTime(const Machine& machine, const TrainingSplit& split, const BlockShape& shape) {
  const Seconds time =
      machine.tuning().routing_cost * 4 * shape.sent * split.expert_tp / machine.gpu().memory_bandwidth;
  return {time, time};
}

// For one block whose products take `products`.
Passes TensorTime(Machine& machine, const TrainingSplit& split, double tokens, Passes products) {
  const Bytes size = kActivation * tokens * machine.model().hidden;
  const collective::Group group = TensorGroup(split);
  const double overlap = OverlapsTensor(machine.system(), split) ? machine.tuning().tensor_overlap : 0;
  if (!split.sequence_parallel) {
    // Only the backward reduction has other work beside it: the weights' gradient.
    const Seconds reduce = machine.Time(Op::kAllReduce, group, size);
    return {reduce, Exposed(reduce, products.backward / 2, overlap)};
  }
  const Seconds gather = machine.Time(Op::kAllGather, group, size);
  const Seconds both = gather + machine.Time(Op::kReduceScatter, group, size);
  // Megatron gathers the input again for the weights' gradient, where torchtitan keeps it.
  const Seconds again = machine.fsdp() ? Seconds() : gather;
  return {Exposed(both, products.forward, overlap), Exposed(both + again, products.backward, overlap)};
}

Passes ContextTime(Machine& machine, const TrainingSplit& split, const BlockShape& shape, Passes attention) {
  if (!shape.block.heads) return {};
  const collective::Group group = ContextGroup(split);
  const Bytes per_width = kActivation * shape.tokens;
  if (split.cp_method == CpMethod::kAllToAll) {
    const Seconds time = machine.Time(Op::kAllToAll, group, per_width * (shape.query_width + shape.kv_width)) +
                         machine.Time(Op::kAllToAll, group, per_width * shape.output_width);
    return {time, time};
  }
  // Each hop runs beside the attention to the block before it. Backward, the block's gradient travels with it.
  const Seconds hop = machine.Time(Op::kSendRecv, group, per_width * shape.kv_width);
  const double overlap = machine.Overlap(group);
  return (split.cp - 1.0) * Passes{Exposed(hop, attention.forward / split.cp, overlap),
                                   Exposed(2 * hop, attention.backward / split.cp, overlap)};
}

// Dispatch and combine; experts that are split by TP also gather their tokens and scatter the results.
Passes ExpertTime(Machine& machine, const TrainingSplit& split, const BlockShape& shape) {
  if (shape.experts.empty()) return {};
  const collective::Group sharers{split.expert_tp, 1};
  const Seconds time = 2 * machine.Time(Op::kAllToAll, ExpertGroup(split), shape.sent) +
                       machine.Time(Op::kAllGather, sharers, shape.sent * split.expert_tp) +
                       machine.Time(Op::kReduceScatter, sharers, shape.sent * split.expert_tp);
  return {time, time};
}

// What the host needs to queue one pass through a block. The constant is for a layer of two.
Seconds LaunchTime(const Tuning& tuning, const BlockShape& shape) {
  if (shape.experts.empty()) return tuning.layer_launch / 2;
  return tuning.layer_launch / 2 + tuning.routing_launch + shape.experts.front().matrices * tuning.expert_launch;
}

}  // namespace

double RepeatedShare(Framework framework, Recompute recompute) {
  if (recompute == Recompute::kFull) return 1;
  return recompute == Recompute::kSelective && framework == Framework::kFsdp ? 0.5 : 0;
}

Work LayerWork(Machine& machine, const model::LayerKind& layer, const TrainingSplit& split) {
  const int pieces = split.cp_method == CpMethod::kRing ? split.cp : 1;
  Passes core;
  Passes compute;
  Passes tensor;
  Passes context;
  Passes exchange;
  Seconds launch;
  for (const model::Block& block : layer.blocks) {
    const BlockShape shape = ShapeOf(machine, block, split);
    const Passes mixing = AttentionTime(machine, shape, pieces);
    const Passes dense = ProjectionTime(machine, shape.dense);
    core = core + mixing;
    compute = compute + mixing + dense + ProjectionTime(machine, shape.experts) + BlockPointwise(machine, shape) +
              RoutingTime(machine, split, shape);
    if (block.Reduces()) tensor = tensor + TensorTime(machine, split, shape.tokens, dense);
    context = context + ContextTime(machine, split, shape, mixing);
    exchange = exchange + ExpertTime(machine, split, shape);
    launch += LaunchTime(machine.tuning(), shape);
  }
  const double overlap = OverlapsExperts(machine.job(), split) ? machine.tuning().expert_overlap : 0;
  const Passes expert{Exposed(exchange.forward, compute.total() / 2, overlap),
                      Exposed(exchange.backward, compute.total() / 2, overlap)};

  const double repeated = RepeatedShare(machine.job().framework, split.recompute);
  const double core_repeated = split.recompute == Recompute::kSelective && repeated == 0 ? 1 : 0;
  Work work{.forward = compute.forward,
            .backward = compute.backward,
            .recompute = repeated * compute.forward + core_repeated * core.forward,
            .tensor = tensor.total() + repeated * tensor.forward,
            .context = context.total() + (repeated + core_repeated) * context.forward,
            .expert = expert.total() + repeated * expert.forward};
  // The host queues kernels ahead of the GPU, so the slower of the two sets the pace.
  work.launch = std::max(Seconds(), (2 + repeated) * launch - work.total());
  return work;
}

Work EmbeddingWork(Machine& machine, const TrainingSplit& split) {
  const Projection table = HeadOf(machine, split);
  const Bytes rows = kActivation * table.rows * table.in;
  // Backward writes a dense gradient for the whole table, then adds it to the running sum.
  const Passes lookup = PointwiseTime(machine, 2 * rows, rows + Bytes(12) * table.in * table.out);
  return {.forward = lookup.forward,
          .backward = lookup.backward,
          .tensor = machine.Time(Op::kAllReduce, TensorGroup(split), rows)};
}

Work LossWork(Machine& machine, const TrainingSplit& split) {
  const Projection head = HeadOf(machine, split);
  const Bytes traffic = machine.tuning().logit_traffic * head.rows * head.out;
  // Logits are widened to FP32 and normalised; their gradient is scaled and narrowed again.
  const Passes compute =
      ProjectionTime(machine, head, model::NumberFormat::kBf16) + PointwiseTime(machine, 0.6 * traffic, 0.4 * traffic);
  // The input's gradient is summed over TP, as are three numbers for each token's softmax.
  const collective::Group group = TensorGroup(split);
  return {.forward = compute.forward,
          .backward = compute.backward,
          .launch = machine.tuning().loss_stall,
          .tensor = machine.Time(Op::kAllReduce, group, kActivation * head.rows * head.in) +
                    3 * machine.Time(Op::kAllReduce, group, Bytes(4) * head.rows)};
}

}  // namespace podplan::training
