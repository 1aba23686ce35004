#include "serving/operators.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "hardware/roofline.h"
#include "model/expert_load.h"

namespace podplan::serving {
namespace {

using model::Format;
using model::Scan;

template <typename Operator>
void AddRepeated(std::vector<Operators::Repeated<Operator>>& all, const Operator& op, int count) {
  auto same = std::ranges::find(all, op, &Operators::Repeated<Operator>::op);
  if (same == all.end()) same = all.insert(same, {op});
  same->count += count;
}

void AddProduct(const model::Matrix& matrix, StepPart part, int count, int tp, std::vector<Operators::Products>& all) {
  auto same =
      std::ranges::find_if(all, [&](const auto& one) { return one.part == part && one.format == matrix.format; });
  if (same == all.end()) same = all.insert(same, {part, matrix.format});
  const double held = matrix.ParamsOnRank(tp);
  const double even = matrix.heads > 0 ? matrix.params() / tp : held;
  same->params += count * even;
  same->copies += count * (held - even);
}

void AddBlock(const model::Block& block, int count, const hardware::Gpu& gpu, int tp, Operators& operators) {
  Operators::Experts experts;
  for (const model::Matrix& matrix : block.matrices) {
    if (!matrix.fused && MultipliesIn(gpu, matrix.format)) {
      (matrix.format.block_scaled() ? operators.block_quantised_inputs : operators.quantised_inputs) += count;
    }
    if (matrix.use == model::Use::kExpert) {
      experts = {*block.routing, matrix.format, experts.params + matrix.params(),
                 experts.bytes + matrix.format.BytesPerWeight() * matrix.params()};
    } else {
      AddProduct(matrix, block.heads ? StepPart::kProjections : StepPart::kFfn, count, tp, operators.products);
    }
  }
  if (block.routing) AddRepeated(operators.experts, experts, count);
  if (block.recurrence) AddRepeated(operators.recurrences, *block.recurrence, count);
  for (const Scan& scan : block.scans) AddRepeated(operators.scans, scan, count);
  operators.blocks += count;
  if (block.Reduces() && !block.routing) operators.reductions += count;
  if (block.heads && block.heads->latent) operators.latent_blocks += count;
  operators.inner_width += count * block.inner_width / tp;
  operators.kernels += count * block.kernels;
}

class Pass {
 public:
  Pass(const ServingSetup& setup, const ServingSplit& split, const Batch& batch)
      : model_(setup.model), gpu_(setup.system.gpu()), c_(setup.constants), split_(split), batch_(batch) {}

  StepTime OnGpu(const Operators& operators) const {
    StepTime time;
    for (const Operators::Products& products : operators.products) {
      const double params = products.params + (c_.copies_kv_projections ? products.copies : 0);
      time[products.part] += Matmul(params, batch_.tokens(), products.format);
    }
    for (const auto& [scan, count] : operators.scans) {
      time[StepPart::kAttention] += count * (scan.indexer ? Indexer(scan) : Attention(scan));
    }
    for (const auto& [recurrence, count] : operators.recurrences)
      time[StepPart::kAttention] += count * Recur(recurrence);
    for (const auto& [experts, count] : operators.experts) time[StepPart::kExperts] += count * Experts(experts);
    time[StepPart::kOverhead] = ElementWise(operators) + c_.kernel * Kernels(operators);
    time[StepPart::kHead] = Head();
    return time;
  }

  // Each block also has a norm.
  double Kernels(const Operators& operators) const {
    double kernels = operators.blocks + operators.kernels + c_.latent_kernels * operators.latent_blocks +
                     c_.quantise_kernels * operators.quantised_inputs +
                     c_.block_quantise_kernels * operators.block_quantised_inputs;
    for (const auto& experts : operators.experts) kernels += c_.routing_kernels * experts.count;
    return kernels;
  }

  Bytes DecodeRead(const Scan& scan) const { return Entry(scan) * DecodePairs(scan); }

 private:
  Seconds Roofline(Seconds a, Seconds b) const { return hardware::Roofline(a, b, c_.knee); }

  FlopRate MatmulRate(const Format& format) const {
    if (!MultipliesIn(gpu_, format)) {
      return gpu_.bf16 * c_.matmul_efficiency * (format.quantised() ? c_.weight_only_efficiency : 1);
    }
    return gpu_.Peak(format.number) * c_.matmul_efficiency * (format.block_scaled() ? c_.block_scaled_efficiency : 1);
  }

  Seconds WeightRead(Bytes weights) const { return weights / (gpu_.memory_bandwidth * c_.weight_read_efficiency); }

  Seconds Matmul(double params, double rows, const Format& format) const {
    const bool fp4 = MultipliesIn(gpu_, format) && model::BitsOf(format.number) == 4;
    const double padded_rows = fp4 ? std::max(rows, c_.fp4_row_tile) : rows;
    return Roofline(WeightRead(format.BytesPerWeight() * params), Flops(2 * params * padded_rows) / MatmulRate(format));
  }

  // Only a prompt's last token reaches the head.
  Seconds Head() const {
    const double prompts = batch_.prompt_tokens / std::max(1.0, batch_.prompt_length);
    return Matmul(model_.Head().params() / split_.tp, batch_.decodes + prompts, model_.head_format);
  }

  Seconds ActivationTraffic(double values) const { return kSixteenBits * values / gpu_.memory_bandwidth; }

  // Norms and residuals see the whole hidden state on every rank; activations and RoPE see one rank's share.
  Seconds ElementWise(const Operators& operators) const {
    const double hidden_trips = c_.hidden_trips / 2 * operators.blocks;  // The constant is for a layer of two blocks.
    return ActivationTraffic(batch_.tokens() * (hidden_trips * model_.hidden + c_.inner_trips * operators.inner_width));
  }

  Seconds Experts(const Operators::Experts& experts) const {
    const model::Routing& routing = experts.routing;
    const double tokens = split_.attention_dp * (batch_.decodes + batch_.prompt_tokens * batch_.prompt_groups);
    const model::ExpertLoad load =
        BusiestRank(routing, tokens, split_.ep, {c_.routing_variance, c_.load_variance, c_.straggler});
    const double padded_rows = load.rows + load.experts * c_.expert_tile;
    const double narrowness = 1 + c_.narrow_width * split_.expert_tp() / routing.expert_width;
    const Flops work(2 * experts.params / split_.expert_tp() * padded_rows * narrowness);
    return Roofline(WeightRead(experts.bytes / split_.expert_tp() * load.experts), work / MatmulRate(experts.format)) +
           ActivationTraffic(load.rows * routing.token_width * c_.routed_trips);
  }

  Seconds AttentionKernel(Bytes read, double flops) const {
    return Roofline(read / (gpu_.memory_bandwidth * c_.kv_read_efficiency),
                    Flops(flops) / (gpu_.bf16 * c_.attention_efficiency));
  }

  Bytes Entry(const Scan& scan) const { return scan.EntryBytes(model_.kv, split_.tp); }

  // Pairs of a new token and an entry that it attends to in this rank's cache.
  double DecodePairs(const Scan& scan) const { return batch_.decodes * scan.Attended(batch_.context + 1) / split_.cp; }
  double PromptPairs(const Scan& scan) const { return batch_.prompt_tokens * scan.MeanAttended(batch_.prompt_length); }

  // For one query token against one cached entry, over this rank's heads. Tensor cores work on a tile of the query
  // heads that share a KV head, so a few cost as much as a full tile.
  double CachedPairFlops(const Scan& scan, int cp) const {
    const double tile = scan.gathered ? c_.sparse_query_tile : c_.query_tile;
    const double heads = std::max(1.0 * scan.heads * cp / split_.tp, tile * CeilDiv(scan.kv_heads, split_.tp));
    return 2 * heads * (scan.key_width + scan.value_width);
  }

  Seconds Attention(const Scan& scan) const {
    const double prompt_pair_flops =
        scan.gathered ? CachedPairFlops(scan, 1) : 2.0 * scan.heads / split_.tp * scan.prompt_width;
    return AttentionKernel(DecodeRead(scan), DecodePairs(scan) * CachedPairFlops(scan, split_.cp)) +
           AttentionKernel(Entry(scan) * batch_.prompt_tokens, PromptPairs(scan) * prompt_pair_flops);
  }

  // Scores every earlier entry, in its keys' format, with all its heads on every rank.
  Seconds Indexer(const Scan& scan) const {
    const double speedup = gpu_.Peak(scan.format.value_or(model::NumberFormat::kBf16)) / gpu_.bf16;
    const double pairs = DecodePairs(scan) + PromptPairs(scan);
    return AttentionKernel(DecodeRead(scan), 2 * pairs * scan.heads * scan.key_width / speedup);
  }

  // The state is read and written for each decoded token and each chunk of a prompt.
  Seconds Recur(const model::Recurrence& recurrence) const {
    const double visits = batch_.decodes + batch_.prompt_tokens / recurrence.chunk;
    return AttentionKernel(2 * visits * recurrence.bytes() / split_.tp,
                           recurrence.flops().value() * batch_.tokens() / split_.tp);
  }

  const model::Model& model_;
  const hardware::Gpu& gpu_;
  const ServingConstants& c_;
  const ServingSplit& split_;
  const Batch& batch_;
};

}  // namespace

Operators OperatorsOf(const std::vector<model::LayerKind>& layers, const hardware::Gpu& gpu, int tp) {
  Operators operators;
  for (const model::LayerKind& layer : layers) {
    for (const model::Block& block : layer.blocks) AddBlock(block, layer.count, gpu, tp, operators);
  }
  return operators;
}

StepTime LocalTime(const ServingSetup& setup, const ServingSplit& split, const Operators& operators, const Batch& batch,
                   Seconds communication) {
  const Pass pass(setup, split, batch);
  const ServingConstants& constants = setup.constants;
  StepTime time = pass.OnGpu(operators);

  // Decode passes replay a CUDA graph. One with prompts is launched kernel by kernel, and the host may be the limit.
  if (batch.prompt_tokens > 0) {
    const Seconds on_gpu = time.total() + communication;
    const Seconds on_host = constants.eager_launch * pass.Kernels(operators);
    time[StepPart::kOverhead] += hardware::Roofline(on_gpu, on_host, constants.knee) - on_gpu;
  }
  time[StepPart::kOverhead] += constants.step * split.pp + constants.sequence * batch.decodes;
  return time;
}

Bytes DecodeRead(const ServingSetup& setup, const ServingSplit& split, const Operators& operators, const Batch& batch) {
  const Pass pass(setup, split, batch);
  Bytes read;
  for (const auto& [scan, count] : operators.scans) read += count * pass.DecodeRead(scan);
  for (const auto& [recurrence, count] : operators.recurrences) {
    read += count * batch.decodes * recurrence.bytes() / split.tp;
  }
  return read;
}

bool MultipliesIn(const hardware::Gpu& gpu, const Format& format) {
  return !format.weights_only && gpu.MultipliesIn(format.number);
}

}  // namespace podplan::serving
