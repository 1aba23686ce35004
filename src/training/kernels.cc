#include "training/kernels.h"

#include "hardware/roofline.h"

namespace podplan::training {
namespace {

// Flash attention works in tiles, and wastes about half of each that an edge of the mask crosses.
constexpr double kDiagonalWaste = 64;

// Flash attention's backward pass has four products to the forward's two, and computes the scores again.
constexpr double kFlashBackward = 2.5;

// Without it, each score is written, passed through softmax and dropout, and read again.
constexpr Bytes kScoreForward{13};
constexpr Bytes kScoreBackward{19};

Seconds Kernel(const Machine& machine, Seconds arithmetic, Bytes traffic) {
  const Tuning& tuning = machine.tuning();
  return hardware::Roofline(arithmetic, traffic / machine.gpu().memory_bandwidth, tuning.roofline_rounding) +
         tuning.kernel;
}

}  // namespace

Passes ProjectionTime(const Machine& machine, const Projection& p, model::NumberFormat format) {
  const bool narrow = format != model::NumberFormat::kBf16;
  const double efficiency = narrow ? machine.tuning().narrow_gemm_efficiency : machine.tuning().gemm_efficiency;
  const FlopRate rate = machine.gpu().Peak(format) * efficiency;
  // The last wave of output tiles leaves part of the GPU idle. A product with few tiles is split along its depth.
  const auto arithmetic = [&](double results, double depth) {
    return Flops(2 * depth * (results + std::min(results, machine.tuning().idle_outputs))) / rate;
  };
  const Bytes operand = model::BytesPerValue(format);
  const double inputs = p.rows * p.in;
  const double outputs = p.rows * p.out;
  const double weights = p.in * p.out * p.matrices;
  // Megatron adds each weight gradient to an FP32 sum, which it reads and writes. FSDP writes 16 bits.
  const Bytes gradient(machine.fsdp() ? 2 : 8);

  const Passes products{
      .forward = Kernel(machine, arithmetic(outputs, p.in), operand * (inputs + weights) + kActivation * outputs),
      .backward =
          Kernel(machine, arithmetic(inputs, p.out), operand * (outputs + weights) + kActivation * inputs) +
          Kernel(machine, arithmetic(weights, p.rows / p.matrices), operand * (inputs + outputs) + gradient * weights)};
  if (!narrow) return products;
  const Bytes cast = kActivation + 2 * operand;  // Read once; written by rows and by columns.
  return products + PointwiseTime(machine, cast * inputs, cast * outputs);
}

Passes ProjectionTime(const Machine& machine, const std::vector<Projection>& projections) {
  Passes sum;
  for (const Projection& projection : projections) {
    sum = sum + ProjectionTime(machine, projection, FormatOf(machine.job().precision));
  }
  return sum;
}

Passes AttentionTime(const Machine& machine, const BlockShape& shape, int pieces) {
  const model::Block& block = shape.block;
  if (!block.heads) return {};
  const Tuning& tuning = machine.tuning();
  const double seq = machine.job().seq;
  const double queries = shape.tokens * shape.heads;
  if (machine.job().framework == Framework::kMegatron2022) {
    const double scores = queries * seq;  // The masked half too.
    const Flops work(2 * scores * (block.heads->key_dim + block.heads->value_dim));
    const Seconds arithmetic = work / (machine.gpu().bf16 * tuning.gemm_efficiency);
    return Passes{arithmetic, 2 * arithmetic} + PointwiseTime(machine, kScoreForward * scores, kScoreBackward * scores);
  }
  Flops mixing = block.recurrence ? block.recurrence->flops() * queries / block.heads->queries : Flops();
  Flops indexing;  // On every TP rank, and only on the way forward.
  for (const model::Scan& scan : block.scans) {
    if (scan.indexer) {
      indexing += Flops(2 * shape.tokens * scan.MeanAttended(seq) * scan.heads * scan.prompt_width);
      continue;
    }
    const int edges = scan.window > 0 && scan.window < seq ? 2 : 1;
    const double waste = tuning.score_flops > 0 ? edges * kDiagonalWaste : 0;
    mixing += Flops(queries * (scan.MeanAttended(seq) + waste) * (2 * scan.prompt_width + tuning.score_flops));
  }
  const FlopRate rate = machine.gpu().bf16 * tuning.attention_efficiency;
  // Every piece reads all the queries and updates all the outputs.
  const Bytes traffic = kActivation * shape.tokens * (shape.query_width + shape.kv_width + shape.output_width);
  return pieces * Passes{Kernel(machine, (mixing + indexing) / rate / pieces, traffic),
                         Kernel(machine, kFlashBackward * mixing / rate / pieces, kFlashBackward * traffic)};
}

Passes PointwiseTime(const Machine& machine, Bytes forward, Bytes backward) {
  const Bandwidth rate = machine.gpu().memory_bandwidth;
  return machine.tuning().pointwise_cost * Passes{forward / rate, backward / rate};
}

}  // namespace podplan::training
