#include "training/layer_memory.h"

#include "model/size.h"
#include "training/layer_shape.h"
#include "training/layer_time.h"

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
  return KeptInputs(machine, shape.dense) + KeptInputs(machine, shape.experts) + kActivation * shape.activation_in +
         (machine.fsdp() ? shape.sent : Bytes());
}

// Attention keeps its queries, keys and values. Its output is the next product's input, unless that is narrower.
Bytes KeptByAttention(const Machine& machine, const BlockShape& shape) {
  const std::optional<model::Heads>& heads = shape.block.heads;
  if (!heads) return {};
  const bool narrow = machine.job().narrow();
  double width = shape.query_width + shape.kv_width + shape.output_width * ((narrow ? 1 : 0) + (heads->gated ? 2 : 0));
  if (heads->normed) width += shape.query_width + shape.kv_width / 2;
  return KeptInputs(machine, shape.dense) + kActivation * shape.tokens * width;
}

// Without flash attention: the softmax's output, the dropout's output and its mask (Korthikanti et al., 2022).
Bytes KeptScores(const Machine& machine, const BlockShape& shape) {
  if (machine.job().framework != Framework::kMegatron2022) return {};
  return Bytes(5) * shape.tokens * shape.heads * machine.job().seq;
}

// The norm's input, the 2022 layer's dropout mask, and a router's input and FP32 scores.
Bytes KeptByStream(const Machine& machine, const BlockShape& shape) {
  const double hidden = machine.model().hidden;
  Bytes per_token = kActivation * hidden;
  if (machine.job().framework == Framework::kMegatron2022) per_token += Bytes(1) * hidden;
  if (shape.block.routing) per_token += kActivation * hidden + Bytes(8) * shape.block.routing->experts;
  return per_token * shape.own_tokens;
}

// Both ends of the all-to-all, and the blocks of keys and values, with their gradients, on their way round the ring.
Bytes Exchanged(const TrainingSplit& split, const BlockShape& shape) {
  return 2 * shape.sent * split.expert_tp + (split.cp > 1 ? 4 * kActivation * shape.tokens * shape.kv_width : Bytes());
}

// Transformer Engine keeps a 16-bit stand-in gradient for each shape of matrix.
Bytes StandInGradients(const Machine& machine, const BlockShape& shape) {
  if (machine.job().framework != Framework::kMegatron) return {};
  const double one_expert = shape.experts.empty() ? 0 : Params(shape.experts) / shape.experts.front().matrices;
  return kActivation * (Params(shape.dense) + one_expert);
}

}  // namespace

LayerMemory MemoryOf(const Machine& machine, const model::LayerKind& layer, const TrainingSplit& split) {
  const Projection stream = HeadOf(machine, split);
  // TP gathers whole sequences.
  LayerMemory memory{.scratch = split.tp > 1 ? 3 * kActivation * stream.rows * stream.in : Bytes()};
  Bytes whole;
  Bytes scores;
  Bytes largest;  // The gradients in hand are as large as the largest operator's activations.
  for (const model::Block& block : layer.blocks) {
    const BlockShape shape = ShapeOf(machine, block, split);
    const Bytes ffn = KeptByFfn(machine, shape);
    scores += KeptScores(machine, shape);
    whole += KeptByStream(machine, shape) + KeptByAttention(machine, shape) + KeptScores(machine, shape) + ffn;
    largest = std::max({largest, ffn, KeptScores(machine, shape)});
    memory.dense_params += Params(shape.dense) + block.Params(model::Use::kRouter);
    memory.expert_params += Params(shape.experts);
    memory.working += Exchanged(split, shape);
    memory.scratch += StandInGradients(machine, shape);
  }
  const double repeated = RepeatedShare(machine.job().framework, split.recompute);
  const Bytes dropped_scores = split.recompute == Recompute::kSelective ? scores : Bytes();
  const Bytes input = kActivation * stream.kept_rows * stream.in;
  const Bytes rebuilt = repeated > 0 ? whole : dropped_scores;
  memory.kept = repeated * input + (1 - repeated) * (whole - dropped_scores);
  memory.working += rebuilt + largest;
  return memory;
}

double TableParams(const Machine& machine, const TrainingSplit& split) {
  const Projection head = HeadOf(machine, split);
  return head.in * head.out;
}

Bytes LossMemory(const Machine& machine, const TrainingSplit& split) {
  const Projection head = HeadOf(machine, split);
  const Bytes logits = kActivation * head.rows * head.out;
  // First the logits beside their FP32 copy, or beside their gradient where torchtitan compiles the loss and so makes
  // no copy; later their gradient beside the head's.
  const int copies = machine.fsdp() && split.tp == 1 ? 2 : 3;
  return 2 * kActivation * head.kept_rows * head.in +
         std::max(copies * logits, logits + kActivation * head.in * head.out);
}

}  // namespace podplan::training
