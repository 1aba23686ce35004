#include "training/layer_time.h"

#include "training/kernels.h"

namespace podplan::training {
namespace {

using collective::Op;

// Two norms, two residual sums, the rotation of queries and keys, and the FFN's activation function.
Passes LayerPointwise(const Machine& machine, const model::Ffn& kind, const LayerShape& shape) {
  const double stream = shape.own_tokens * machine.model().hidden;
  const double rotated = shape.tokens * (shape.query_width + shape.kv_width / 2);
  double before = 0;  // Values that enter the activation function, and that leave it.
  double after = 0;
  for (const auto* ffn : {&shape.dense, &shape.experts}) {
    if (ffn->empty()) continue;
    before += ffn->front().rows * ffn->front().out;
    after += ffn->back().rows * ffn->back().in;
  }
  // A grouped product cannot add a bias itself: each expert's results are read and written to add it, and again to
  // join.
  const Projection up = shape.experts.empty() || !kind.bias ? Projection() : shape.experts.front();
  const double common = 2 * rotated + 4 * up.rows * (up.in + up.out) + after;
  return PointwiseTime(machine, kActivation * (10 * stream + before + common),
                       kActivation * (12 * stream + 2 * before + common));
}

// Sorting token copies by rank and by expert, and back again.
Passes RoutingTime(const Machine& machine, const LayerShape& shape) {
  if (shape.experts.empty()) return {};
  const Bytes traffic = 4 * kActivation * shape.experts.front().rows * machine.model().hidden;
  const Seconds time = machine.tuning().routing_cost * traffic / machine.gpu().memory_bandwidth;
  return {time, time};
}

// For one block (attention or FFN) whose products take `products`.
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

Passes ContextTime(Machine& machine, const TrainingSplit& split, const LayerShape& shape, Passes attention) {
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
Passes ExpertTime(Machine& machine, const TrainingSplit& split, const LayerShape& shape) {
  if (shape.experts.empty()) return {};
  const Bytes sent = kActivation * shape.sent_tokens * machine.model().hidden;
  const collective::Group sharers{split.expert_tp, 1};
  const Seconds time = 2 * machine.Time(Op::kAllToAll, ExpertGroup(split), sent) +
                       machine.Time(Op::kAllGather, sharers, sent * split.expert_tp) +
                       machine.Time(Op::kReduceScatter, sharers, sent * split.expert_tp);
  return {time, time};
}

// What the host needs to queue one pass through a layer.
Seconds LaunchTime(const Tuning& tuning, const LayerShape& shape) {
  if (shape.experts.empty()) return tuning.layer_launch;
  return tuning.layer_launch + tuning.routing_launch + shape.experts.front().matrices * tuning.expert_launch;
}

}  // namespace

double RepeatedShare(Framework framework, Recompute recompute) {
  if (recompute == Recompute::kFull) return 1;
  return recompute == Recompute::kSelective && framework == Framework::kFsdp ? 0.5 : 0;
}

Work LayerWork(Machine& machine, const model::LayerKind& layer, const TrainingSplit& split) {
  const LayerShape shape = ShapeOf(machine, layer, split);
  const int pieces = split.cp_method == CpMethod::kRing ? split.cp : 1;
  const Passes core = AttentionTime(machine, layer.attention, shape, pieces);
  const Passes attention = ProjectionTime(machine, shape.attention);
  const Passes dense = ProjectionTime(machine, shape.dense);
  const Passes compute = core + attention + dense + ProjectionTime(machine, shape.experts) +
                         LayerPointwise(machine, layer.ffn, shape) + RoutingTime(machine, shape);
  Passes tensor = TensorTime(machine, split, shape.tokens, attention);
  if (!shape.dense.empty()) tensor = tensor + TensorTime(machine, split, shape.tokens, dense);
  const Passes context = ContextTime(machine, split, shape, core);
  const Passes exchange = ExpertTime(machine, split, shape);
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
  work.launch = std::max(Seconds(), (2 + repeated) * LaunchTime(machine.tuning(), shape) - work.total());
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
