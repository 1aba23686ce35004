#include "training/layer_memory.h"

#include "model/size.h"
#include "training/layer_shape.h"

namespace podplan::training {
namespace {

double Params(const std::vector<Projection>& projections) {
  double params = 0;
  for (const Projection& p : projections) params += p.in * p.out * p.matrices;
  return params;
}

// A product keeps its input, at the precision that it multiplies in.
Bytes KeptInputs(const Machine& machine, const std::vector<Projection>& projections) {
  double values = 0;
  for (const Projection& p : projections) values += p.kept_rows * p.in;
  return model::BytesPerValue(FormatOf(machine.job().precision)) * values;
}

// An FFN's activation function keeps its input too. torchtitan weights the experts' results afterwards, and so keeps
// them.
Bytes KeptByFfn(const Machine& machine, const BlockShape& shape) {
  if (shape.block.heads) return {};
  return KeptInputs(machine, shape.dense) + KeptInputs(machine, shape.experts) +
         kActivation * (shape.dense_activation.in + shape.expert_activation.in) +
         (machine.framework().fsdp ? shape.sent : Bytes());
}

// Attention keeps its queries, keys and values. Its output is the next product's input, unless delayed scaling keeps a
// narrow copy of that: expert models are launched without it.
Bytes KeptByAttention(const Machine& machine, const TrainingSplit& split, const BlockShape& shape) {
  const std::optional<model::Heads>& heads = shape.block.heads;
  if (!heads) return {};
  double width = shape.query_width + shape.kv_width + shape.output_width * (heads->gated ? 2 : 0);
  const double narrow_share = model::BytesPerValue(FormatOf(machine.job().precision)) / kActivation;
  if (machine.job().narrow()) width += shape.output_width * (machine.model().has_experts() ? 1 - narrow_share : 1);
  if (machine.framework().gathers_keys) width += (split.cp - 1) * shape.kv_width;
  if (heads->normed) width += shape.query_width + shape.kv_width / 2;
  return KeptInputs(machine, shape.dense) + kActivation * shape.tokens * width;
}

// Without flash attention: the softmax's output, the dropout's output and its mask (Korthikanti et al., 2022).
Bytes KeptScores(const Machine& machine, const BlockShape& shape) {
  if (machine.framework().flash_attention) return {};
  return Bytes(5) * shape.tokens * shape.heads * machine.job().seq;
}

// The norm's input, a dropout's mask, and a router's input and FP32 scores.
Bytes KeptByStream(const Machine& machine, const BlockShape& shape) {
  const double hidden = machine.model().hidden;
  Bytes per_token = kActivation * hidden;
  if (!machine.framework().flash_attention) per_token += Bytes(1) * hidden;
  if (shape.block.routing) per_token += kActivation * hidden + Bytes(8) * shape.block.routing->experts;
  return per_token * shape.own_tokens;
}

// Both ends of the all-to-all, and the blocks of keys and values, with their gradients, on their way round the ring.
Bytes Exchanged(const TrainingSplit& split, const BlockShape& shape) {
  return 2 * shape.sent * split.expert_tp + (split.cp > 1 ? 4 * kActivation * shape.tokens * shape.kv_width : Bytes());
}

// Transformer Engine keeps a 16-bit stand-in gradient for each shape of matrix, and a quantised base is expanded to 16
// bits one matrix at a time.
Bytes StandIns(const Machine& machine, const BlockShape& shape) {
  const bool expanded = model::BitsOf(machine.job().frozen_format) < 16;
  if (!machine.framework().transformer_engine && !expanded) return {};
  const double one_expert = shape.experts.empty() ? 0 : Params(shape.experts) / shape.experts.front().matrices;
  return kActivation * (Params(shape.dense) + one_expert);
}

// What Selective::kCheapOutputs frees: the norm's output, with the experts' activation or the expanded queries, keys
// and values.
Bytes CheapOutputs(const Machine& machine, const BlockShape& shape) {
  const bool latent = shape.block.heads && shape.block.heads->latent;
  if (!shape.block.routing && !latent) return {};
  const Bytes normed = shape.dense.empty() ? Bytes() : KeptInputs(machine, {shape.dense.front()});
  if (latent) return normed + kActivation * shape.tokens * (shape.query_width + shape.kv_width);
  return normed + kActivation * shape.own_tokens * machine.model().hidden + KeptInputs(machine, {shape.experts.back()});
}

// What Selective::kEveryOtherProduct keeps: the outputs of attention, of the two all-to-alls and of half the products.
Bytes CostlyOutputs(const TrainingSplit& split, const BlockShape& shape) {
  double values = shape.tokens * shape.output_width;
  for (const Projection& p : shape.dense) values += p.rows * p.out / 2;
  return kActivation * values + (split.ep > 1 ? 2 * shape.sent : Bytes());
}

}  // namespace

LayerMemory MemoryOf(const Machine& machine, const model::LayerKind& layer, const TrainingSplit& split) {
  const Projection stream = HeadOf(machine, split);
  // TP gathers whole sequences.
  LayerMemory memory{.scratch = split.tp > 1 ? 3 * kActivation * stream.rows * stream.in : Bytes()};
  const Bytes input = kActivation * stream.kept_rows * stream.in * machine.model().streams;
  Bytes whole;
  Bytes scores;
  Bytes cheap;
  Bytes costly = input;
  Bytes largest;  // The gradients in hand are as large as the largest operator's activations.
  for (const model::Block& block : layer.blocks) {
    const BlockShape shape = ShapeOf(machine, block, split);
    const Bytes ffn = KeptByFfn(machine, shape);
    scores += KeptScores(machine, shape);
    whole += KeptByStream(machine, shape) + KeptByAttention(machine, split, shape) + KeptScores(machine, shape) + ffn;
    cheap += CheapOutputs(machine, shape);
    costly += CostlyOutputs(split, shape);
    largest = std::max({largest, ffn, KeptScores(machine, shape)});
    memory.dense_params += Params(shape.dense) + block.Params(model::Use::kRouter);
    memory.expert_params += Params(shape.experts);
    memory.working += Exchanged(split, shape);
    memory.scratch += StandIns(machine, shape);
  }
  memory.kept = split.recompute == Recompute::kFull ? input : whole;
  if (split.recompute == Recompute::kSelective) {
    const Selective selective = SelectiveOf(machine);
    memory.kept = selective == Selective::kAttention      ? whole - scores
                  : selective == Selective::kCheapOutputs ? whole - cheap
                                                          : std::min(whole, costly);
  }
  // One layer at a time is rebuilt.
  memory.working += whole - memory.kept + largest;
  if (split.cuda_graphs) {
    memory.graphed = 2 * input;
    memory.scratch += largest;  // Graphs allocate from a pool of their own.
  }
  return memory;
}

double TableParams(const Machine& machine, const TrainingSplit& split) {
  const Projection head = HeadOf(machine, split);
  return head.in * head.out;
}

Bytes LossMemory(const Machine& machine, const TrainingSplit& split) {
  const Projection head = HeadOf(machine, split);
  const Bytes logits = kActivation * head.rows * head.out;
  // First the logits with their copies; later their gradient beside the head's.
  const double copies = machine.framework().logit_copies;
  const Bytes head_gradient = machine.job().frozen() ? Bytes() : kActivation * head.in * head.out;
  return 2 * kActivation * head.kept_rows * head.in +
         std::max(copies * logits, std::min(1.0, copies) * logits + head_gradient);
}

}  // namespace podplan::training
