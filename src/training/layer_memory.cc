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

// The activation function keeps its input too.
Bytes KeptByFfn(const Machine& machine, const std::vector<Projection>& ffn) {
  return ffn.empty() ? Bytes() : KeptInputs(machine, ffn) + kActivation * ffn.front().rows * ffn.front().out;
}

// Attention keeps its queries, keys and values. Its output is the next product's input, unless that is narrower.
Bytes KeptByAttention(const Machine& machine, const model::Attention& attention, const LayerShape& shape) {
  const bool narrow = machine.job().narrow();
  const bool gated = attention.output_gate || attention.kind == model::AttentionKind::kLinear;
  double width = shape.query_width + shape.kv_width + shape.output_width * ((narrow ? 1 : 0) + (gated ? 2 : 0));
  if (attention.qk_norm) width += shape.query_width + shape.kv_width / 2;
  return KeptInputs(machine, shape.attention) + kActivation * shape.tokens * width;
}

// Without flash attention: the softmax's output, the dropout's output and its mask (Korthikanti et al., 2022).
Bytes KeptScores(const Machine& machine, const LayerShape& shape) {
  if (machine.job().framework != Framework::kMegatron2022) return {};
  return Bytes(5) * shape.tokens * shape.heads * machine.job().seq;
}

// The two norms' inputs, the 2022 layer's two dropout masks, and a router's input and FP32 scores.
Bytes KeptByStream(const Machine& machine, const model::Ffn& ffn, const LayerShape& shape) {
  const double hidden = machine.model().hidden;
  Bytes per_token = 2 * kActivation * hidden;
  if (machine.job().framework == Framework::kMegatron2022) per_token += Bytes(2) * hidden;
  if (ffn.routed()) per_token += kActivation * hidden + Bytes(8) * ffn.experts;
  return per_token * shape.own_tokens;
}

// Both ends of the all-to-all, and the blocks of keys and values, with their gradients, on their way round the ring.
Bytes Exchanged(const Machine& machine, const TrainingSplit& split, const LayerShape& shape) {
  Bytes bytes = 2 * kActivation * shape.sent_tokens * split.expert_tp * machine.model().hidden;
  if (split.cp > 1) bytes += 4 * kActivation * shape.tokens * shape.kv_width;
  return bytes;
}

// TP gathers whole sequences. Transformer Engine also keeps a 16-bit stand-in gradient for each shape of matrix.
Bytes Scratch(const Machine& machine, const TrainingSplit& split, const LayerShape& shape) {
  const Bytes gathered = split.tp > 1 ? 3 * kActivation * shape.tokens * machine.model().hidden : Bytes();
  if (machine.job().framework != Framework::kMegatron) return gathered;
  const double one_expert = shape.experts.empty() ? 0 : Params(shape.experts) / shape.experts.front().matrices;
  return gathered + kActivation * (Params(shape.attention) + Params(shape.dense) + one_expert);
}

}  // namespace

LayerMemory MemoryOf(const Machine& machine, const model::LayerKind& layer, const TrainingSplit& split) {
  const int hidden = machine.model().hidden;
  const LayerShape shape = ShapeOf(machine, layer, split);
  // torchtitan weights the experts' results afterwards, and so keeps them too.
  const Bytes results = machine.fsdp() ? kActivation * shape.sent_tokens * hidden : Bytes();
  const Bytes ffn = KeptByFfn(machine, shape.dense) + KeptByFfn(machine, shape.experts) + results;
  const Bytes scores = KeptScores(machine, shape);
  const Bytes whole =
      KeptByStream(machine, layer.ffn, shape) + KeptByAttention(machine, layer.attention, shape) + scores + ffn;

  const double repeated = RepeatedShare(machine.job().framework, split.recompute);
  const Bytes dropped_scores = split.recompute == Recompute::kSelective ? scores : Bytes();
  const Bytes input = kActivation * shape.own_tokens * hidden;
  const Bytes rebuilt = repeated > 0 ? whole : dropped_scores;
  return {.dense_params = Params(shape.attention) + Params(shape.dense) + model::CountParams(layer.ffn, hidden).router,
          .expert_params = Params(shape.experts),
          .kept = repeated * input + (1 - repeated) * (whole - dropped_scores),
          // The gradients in hand are as large as the largest operator's activations.
          .working = rebuilt + std::max(ffn, scores) + Exchanged(machine, split, shape),
          .scratch = Scratch(machine, split, shape)};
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
