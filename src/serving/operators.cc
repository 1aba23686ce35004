#include "serving/operators.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "hardware/roofline.h"
#include "model/expert_load.h"
#include "serving/stages.h"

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
  if (!block.heads)
    operators.ffn_params += count * (block.Params(model::Use::kDense) + block.Params(model::Use::kRouter));
  if (block.routing) operators.shared_params += count * block.Params(model::Use::kDense);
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
      const double params = products.params + (c_.ideal ? 0 : products.copies);
      time[products.part] += Matmul(params, batch_.tokens(), products.format);
    }
    for (const auto& [scan, count] : operators.scans) {
      time[StepPart::kAttention] += count * (scan.indexer ? Indexer(scan) : Attention(scan));
    }
    for (const auto& [recurrence, count] : operators.recurrences)
      time[StepPart::kAttention] += count * Recur(recurrence);
    for (const auto& [experts, count] : operators.experts)
      time[StepPart::kExperts] += count * Experts(experts, operators);
    time[StepPart::kElementWise] = ElementWise(operators);
    time[StepPart::kKernelStart] = c_.kernel * Kernels(operators);
    time[StepPart::kHead] = Matmul(operators.head.params, batch_.decode_tokens() + Prompts(), operators.head.format);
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

  // Drafted tokens share a sequence's read of its cache as far as the kernel takes them together, and not at all where
  // each picks its own entries.
  Bytes DecodeRead(const Scan& scan) const {
    const double reads = 1 + (batch_.queries - 1) * (scan.top_k > 0 ? 1 : c_.verify_reread);
    return Entry(scan) * DecodePairs(scan) * reads / batch_.queries;
  }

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

  // Those that the prompt tokens amount to. Only the last token of each reaches the head.
  double Prompts() const { return batch_.prompt_tokens / std::max(1.0, batch_.prompt_length - batch_.prompt_cached); }

  Seconds ActivationTraffic(double values) const { return kSixteenBits * values / gpu_.memory_bandwidth; }

  // Norms and residuals see the whole hidden state on every rank; activations and RoPE see one rank's share.
  Seconds ElementWise(const Operators& operators) const {
    // The constant is for a layer of two blocks. With several streams, every other block mixes them, and moves each in
    // and out twice.
    const double each =
        model_.streams > 1 && !c_.ideal ? (c_.hidden_trips / 2 + 4 * model_.streams + 2) / 2 : c_.hidden_trips / 2;
    const double hidden_trips = each * operators.blocks;
    return ActivationTraffic(batch_.tokens() * (hidden_trips * model_.hidden + c_.inner_trips * operators.inner_width));
  }

  Seconds Experts(const Operators::Experts& experts, const Operators& operators) const {
    model::Routing routing = experts.routing;
    model::Skew skew{c_.routing_variance, c_.load_variance, c_.straggler};
    if (operators.redundant_experts > 0) {
      // The copies are read as any expert is, and the balancer that places them evens out the ranks.
      routing.experts += operators.redundant_experts;
      skew.load_variance *= c_.balanced_variance;
    }
    const model::ExpertLoad load = BusiestRank(routing, split_.attention_dp * batch_.mean_tokens(), split_.ep, skew);
    const double share = ExpertPadding(c_, routing, experts.format, split_.expert_tp()) / split_.expert_tp();
    const double padded_rows = load.rows + load.experts * c_.expert_tile;
    const double narrowness = 1 + c_.narrow_width * split_.expert_tp() / routing.expert_width;
    const Flops work(2 * experts.params * share * padded_rows * narrowness);
    // Grouped products are slower than single ones, and more so with block scales. DeepGEMM's, which DeepEP hands its
    // tokens to, are not.
    const bool scaled = experts.format.block_scaled() && MultipliesIn(gpu_, experts.format);
    const double grouped =
        scaled && operators.deep_gemm ? 1 : c_.expert_efficiency * (scaled ? c_.block_scaled_experts : 1);
    const FlopRate rate = MatmulRate(experts.format) * grouped;
    return Roofline(WeightRead(experts.bytes * share * load.experts), work / rate) +
           ActivationTraffic(load.rows * routing.token_width * c_.routed_trips);
  }

  Seconds AttentionKernel(Bytes read, double flops) const {
    return Roofline(read / (gpu_.memory_bandwidth * c_.kv_read_efficiency),
                    Flops(flops) / (gpu_.bf16 * c_.attention_efficiency));
  }

  Bytes Entry(const Scan& scan) const { return scan.EntryBytes(model_.kv, split_.tp); }

  // Pairs of a new token and an entry that it attends to in this rank's cache.
  double DecodePairs(const Scan& scan) const {
    return batch_.decode_tokens() * scan.Attended(batch_.context + 1) / split_.cp;
  }
  double PromptPairs(const Scan& scan) const {
    const auto pairs = [&](double length) { return length > 0 ? length * scan.MeanAttended(length) : 0; };
    const double anywhere = Prompts() * (pairs(batch_.prompt_length) - pairs(batch_.prompt_cached));
    return std::lerp(anywhere, batch_.prompt_tokens * scan.Attended(batch_.prompt_length), batch_.prompt_depth);
  }

  // For `queries` tokens against one cached entry, over this rank's heads. Tensor cores work on a tile of the queries
  // and heads that share a KV head, so a few cost as much as a full tile.
  double CachedPairFlops(const Scan& scan, int cp, double queries) const {
    const double tile = scan.gathered ? c_.sparse_query_tile : c_.query_tile / queries;
    const double heads = std::max(1.0 * scan.heads * cp / split_.tp, tile * CeilDiv(scan.kv_heads, split_.tp));
    return 2 * heads * (scan.key_width + scan.value_width);
  }

  Seconds Attention(const Scan& scan) const {
    // Kernels multiply an FP8 cache as it is, though a latent one is expanded to 16 bits for a prompt.
    const bool fp8 = model_.kv == model::NumberFormat::kFp8 && gpu_.MultipliesIn(model_.kv) && !scan.gathered;
    const double speedup = fp8 ? c_.fp8_attention_speedup : 1;
    const bool latent = scan.prompt_width < scan.key_width + scan.value_width;
    const Seconds decodes =
        AttentionKernel(DecodeRead(scan) / (latent || scan.gathered ? c_.latent_read_factor : 1),
                        DecodePairs(scan) * CachedPairFlops(scan, split_.cp, batch_.queries) / speedup);
    if (batch_.prompt_tokens == 0) return decodes;
    // A prompt that is too short for the indexer to leave anything out may take the dense kernel.
    const bool dense =
        !scan.gathered || (c_.dense_short_prompts && scan.stride == 1 && batch_.prompt_length <= scan.top_k);
    const double pair_flops = dense ? 2.0 * scan.heads / split_.tp * scan.prompt_width : CachedPairFlops(scan, 1, 1);
    // A cached prefix is read again. Where it is latent it is also expanded, which costs as much as a query for each of
    // its values.
    const double reread = Prompts() * scan.Attended(batch_.prompt_cached);
    return decodes + AttentionKernel(Entry(scan) * (batch_.prompt_tokens + reread),
                                     (PromptPairs(scan) + (dense && latent ? reread * scan.value_width : 0)) *
                                         pair_flops / (latent ? 1 : speedup));
  }

  // Scores every earlier entry, in its keys' format, with all its heads on every rank. The scores then go through
  // memory to be ranked.
  Seconds Indexer(const Scan& scan) const {
    const double speedup = gpu_.Peak(scan.format.value_or(model::NumberFormat::kBf16)) / gpu_.bf16;
    const double pairs = DecodePairs(scan) + (batch_.prompt_tokens > 0 ? PromptPairs(scan) : 0);
    return AttentionKernel(DecodeRead(scan), 2 * pairs * scan.heads * scan.key_width / speedup) +
           Bytes(4) * pairs * c_.score_trips / gpu_.memory_bandwidth;
  }

  // A decode reads the state once and writes it after each token. A prompt's chunks pass it on through memory.
  Seconds Recur(const model::Recurrence& recurrence) const {
    const double trips =
        batch_.decodes + batch_.decode_tokens() + batch_.prompt_tokens / recurrence.chunk * c_.chunk_state_trips;
    return AttentionKernel(trips * recurrence.bytes() / split_.tp,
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

StepTime GpuTime(const ServingSetup& setup, const ServingSplit& split, const Operators& operators, const Batch& batch) {
  return Pass(setup, split, batch).OnGpu(operators);
}

void AddHostTime(const ServingSetup& setup, const ServingSplit& split, const Operators& operators, const Batch& batch,
                 StepTime& time) {
  const ServingConstants& constants = setup.constants;
  // A pass with no graph is launched kernel by kernel. The host runs ahead of the GPU where it can, and may be the
  // limit. Passes vary about their mean size, so they outgrow the graphs by degrees.
  const double graphed = constants.graph_prompt_tokens;
  double eager = batch.prompt_tokens > graphed ? 1 - graphed / batch.prompt_tokens : 0;
  if (!setup.settings.cuda_graphs) eager = 1;
  if (eager > 0) {
    const Seconds on_gpu = time.total();
    const Seconds on_host = constants.eager_launch * Pass(setup, split, batch).Kernels(operators);
    time[StepPart::kLaunching] = (hardware::Roofline(on_gpu, on_host, constants.knee) - on_gpu) * eager;
  }
  time[StepPart::kScheduling] = constants.step * split.pp + constants.sequence * batch.decode_tokens();
  if (split.attention_dp > 1) time[StepPart::kScheduling] += constants.group_sync;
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
