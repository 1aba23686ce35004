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

Passes ProductsTime(const Machine& machine, const Projection& p, model::NumberFormat format) {
  const bool narrow = format != model::NumberFormat::kBf16;
  const Tuning& tuning = machine.tuning();
  const double efficiency = (narrow ? tuning.narrow_gemm_efficiency : tuning.gemm_efficiency) *
                            (p.matrices > 1 ? tuning.grouped_gemm_speed : 1);
  const FlopRate rate = machine.gpu().Peak(format) * efficiency;
  // The last wave of output tiles leaves part of the GPU idle. A product with few tiles is split along its depth.
  const auto arithmetic = [&](double results, double depth) {
    return Flops(2 * depth * (results + std::min(results, tuning.idle_outputs))) / rate;
  };
  const Bytes operand = model::BytesPerValue(format);
  const double inputs = p.rows * p.in;
  const double outputs = p.rows * p.out;
  const double weights = p.in * p.out * p.matrices;
  // Megatron adds each weight gradient to its sum, which it reads and writes. FSDP writes 16 bits.
  const Bytes gradient(machine.framework().fsdp ? 2 : machine.sums_in_bf16() ? 4 : 8);

  Passes products{
      .forward = Kernel(machine, arithmetic(outputs, p.in), operand * (inputs + weights) + kActivation * outputs),
      .backward = Kernel(machine, arithmetic(inputs, p.out), operand * (outputs + weights) + kActivation * inputs)};
  if (!machine.job().frozen()) {
    products.weights =
        Kernel(machine, arithmetic(weights, p.rows / p.matrices), operand * (inputs + outputs) + gradient * weights);
    products.backward += products.weights;
  }
  if (!narrow) return products;
  const Bytes cast = kActivation + 2 * operand;  // Read once; written by rows and by columns.
  return products + tuning.cast_cost * PointwiseTime(machine, cast * inputs, cast * outputs);
}

// Two thin products forward and four backward, each reading or adding to a whole activation. A quantised base is also
// expanded to 16 bits before each of its own two.
Passes AdapterTime(const Machine& machine, const Projection& p) {
  const TrainingJob& job = machine.job();
  Passes time;
  if (p.adapter_width > 0) {
    const Seconds arithmetic =
        Flops(2 * p.rows * job.lora_rank * p.adapter_width) / (machine.gpu().bf16 * machine.tuning().gemm_efficiency);
    const Seconds pair = Kernel(machine, arithmetic, kActivation * p.rows * p.adapter_width);
    time = {pair, 2 * pair, pair};
  }
  if (model::BitsOf(job.frozen_format) == 16) return time;
  const Seconds expansion =
      machine.tuning().expansion_traffic * p.in * p.out * p.matrices / machine.gpu().memory_bandwidth;
  return time + Passes{expansion, expansion};
}

}  // namespace

Passes ProjectionTime(const Machine& machine, const Projection& projection) {
  const Passes products = ProductsTime(machine, projection, FormatOf(machine.job().precision));
  return machine.job().frozen() ? products + AdapterTime(machine, projection) : products;
}

Passes HeadTime(const Machine& machine, const Projection& head) {
  return ProductsTime(machine, head, model::NumberFormat::kBf16);
}

Passes AttentionTime(const Machine& machine, const BlockShape& shape, int pieces) {
  const model::Block& block = shape.block;
  if (!block.heads) return {};
  const Tuning& tuning = machine.tuning();
  const double seq = machine.job().seq;
  const double queries = shape.tokens * shape.heads;
  if (!machine.framework().flash_attention) {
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
