#include "serving/operators.h"

#include <algorithm>

#include "model/size.h"
#include "serving/expert_load.h"

namespace podplan::serving {
namespace {

using model::AttentionKind;
using model::NumberFormat;

// Kernels in one layer of a decode pass, counted from the operations that each part needs.
constexpr double kNormKernels = 2;
constexpr double kGqaKernels = 6;       // QKV, RoPE, cache write, attention, its merge, output.
constexpr double kQkNormKernels = 2;    // Queries and keys.
constexpr double kIndexerKernels = 10;  // Three projections, norm, RoPE, quantise, cache write, scores, top-k, gather.
constexpr double kLinearKernels = 8;    // Two projections, split, convolution, gates, recurrence, norm, output.
constexpr double kFfnKernels = 3;       // Up, activation, down.

constexpr double kLinearChunkTokens = 64;  // Prefill carries linear attention's state from chunk to chunk.

// The mean number of earlier tokens that a prompt's tokens see, if each sees at most `limit`.
double CausalMean(double length, double limit) { return limit - limit * limit / (2 * std::max(1.0, length)); }

class Pass {
 public:
  Pass(const ServingSetup& setup, const ServingSplit& split, const Batch& batch)
      : model_(setup.model), gpu_(setup.system.gpu()), c_(setup.constants), split_(split), batch_(batch) {}

  StepTime Layer(const model::LayerKind& layer) const {
    const model::FfnParams ffn = model::CountParams(layer.ffn, model_.hidden);
    StepTime time;
    time[StepPart::kProjections] = Matmul(ProjectionParams(layer.attention), batch_.tokens(), model_.weights.attention);
    time[StepPart::kAttention] = Attention(layer.attention);
    time[StepPart::kFfn] = Matmul(ffn.dense / split_.tp, batch_.tokens(), model_.weights.dense) +
                           Matmul(ffn.router, batch_.tokens(), NumberFormat::kBf16);
    if (layer.ffn.routed()) time[StepPart::kExperts] = Experts(layer.ffn, ffn.expert);
    time[StepPart::kOverhead] = ElementWise(layer) + c_.kernel * Kernels(layer);
    return time;
  }

  // Only a prompt's last token reaches the head.
  Seconds Head() const {
    const double prompts = batch_.prompt_tokens / std::max(1.0, batch_.prompt_length);
    return Matmul(model::EmbeddingParams(model_) / split_.tp, batch_.decodes + prompts, NumberFormat::kBf16);
  }

  double Kernels(const model::LayerKind& layer) const {
    const model::WeightFormats& formats = model_.weights;
    double kernels = kNormKernels + AttentionKernels(layer.attention) +
                     (layer.attention.latent() ? 4 : 2) * QuantiseKernels(formats.attention);
    if (!layer.ffn.routed() || layer.ffn.shared_width > 0) kernels += kFfnKernels + 2 * QuantiseKernels(formats.dense);
    if (layer.ffn.routed()) kernels += c_.routing_kernels + kFfnKernels + 2 * QuantiseKernels(formats.experts);
    return kernels;
  }

  Bytes DecodeRead(const model::Attention& a) const {
    return Cached(a) * AttendedPairs(a) + IndexKey(a) * CachedPairs() +
           batch_.decodes * model::StateBytes(a, split_.tp);
  }

  // Two limits that overlap. The ideal is the larger; real kernels lose most where the two are equal.
  Seconds Roofline(Seconds a, Seconds b) const {
    const auto [low, high] = std::minmax(a, b);
    return high > Seconds() ? high + c_.knee * low * (low / high) : high;
  }

 private:
  // FP8 checkpoints of expert models carry a scale for each 128 x 128 block, and those of dense models one a tensor.
  bool BlockScaled(NumberFormat format) const { return format == NumberFormat::kFp8 && model_.has_experts(); }

  double QuantiseKernels(NumberFormat format) const {
    if (!MultipliesIn(gpu_, format)) return 0;
    return BlockScaled(format) ? c_.block_quantise_kernels : c_.quantise_kernels;
  }

  double AttentionKernels(const model::Attention& a) const {
    if (a.kind == AttentionKind::kLinear) return kLinearKernels;
    if (a.latent()) return c_.latent_kernels + (a.kind == AttentionKind::kSparse ? kIndexerKernels : 0);
    return kGqaKernels + (a.qk_norm ? kQkNormKernels : 0) + (a.output_gate ? 1 : 0);
  }

  FlopRate MatmulRate(NumberFormat format) const {
    const FlopRate rate = gpu_.Peak(format) * c_.matmul_efficiency;
    if (MultipliesIn(gpu_, format)) return BlockScaled(format) ? rate * c_.block_scaled_efficiency : rate;
    return model::BytesPerValue(format) < kSixteenBits ? rate * c_.weight_only_efficiency : rate;
  }

  Seconds WeightRead(double params, NumberFormat format) const {
    return model::BytesPerValue(format) * params / (gpu_.memory_bandwidth * c_.weight_read_efficiency);
  }

  Seconds Matmul(double params, double rows, NumberFormat format) const {
    const bool fp4 = MultipliesIn(gpu_, format) && model::BytesPerValue(format) < Bytes(1);
    const double padded_rows = fp4 ? std::max(rows, c_.fp4_row_tile) : rows;
    return Roofline(WeightRead(params, format), Flops(2 * params * padded_rows) / MatmulRate(format));
  }

  Seconds ActivationTraffic(double values) const { return kSixteenBits * values / gpu_.memory_bandwidth; }

  double ProjectionParams(const model::Attention& a) const {
    if (c_.copies_kv_projections) return model::ParamsPerRank(a, model_.hidden, split_.tp);
    const model::AttentionParams params = model::CountParams(a, model_.hidden);
    return (params.sharded + params.kv) / split_.tp + params.replicated;
  }

  // Norms and residuals see the whole hidden state on every rank; activations and RoPE see one rank's share.
  Seconds ElementWise(const model::LayerKind& layer) const {
    const model::Attention& a = layer.attention;
    const double attention_width = 1.0 * a.heads * (a.head_dim + a.rope_dim);
    const double ffn_width = layer.ffn.routed() ? layer.ffn.shared_width : layer.ffn.width;
    return ActivationTraffic(batch_.tokens() * (c_.hidden_trips * model_.hidden +
                                                c_.inner_trips * (attention_width + ffn_width) / split_.tp));
  }

  Seconds Experts(const model::Ffn& ffn, double expert_params) const {
    const double tokens = split_.attention_dp * (batch_.decodes + batch_.prompt_tokens * batch_.prompt_groups);
    const ExpertLoad load = BusiestRank(ffn, tokens, split_.ep, c_);
    const double params = expert_params / split_.expert_tp();
    const double padded_rows = load.rows + load.experts * c_.expert_tile;
    const double narrowness = 1 + c_.narrow_width * split_.expert_tp() / ffn.width;
    const NumberFormat format = model_.weights.experts;
    return Roofline(WeightRead(params * load.experts, format),
                    Flops(2 * params * padded_rows * narrowness) / MatmulRate(format)) +
           ActivationTraffic(load.rows * model_.hidden * c_.routed_trips);
  }

  Seconds AttentionKernel(Bytes read, double flops) const {
    return Roofline(read / (gpu_.memory_bandwidth * c_.kv_read_efficiency),
                    Flops(flops) / (gpu_.bf16 * c_.attention_efficiency));
  }

  // For one query token against one cached token, over this rank's heads. Tensor cores work on a tile of the query
  // heads that share a KV head, so a few cost as much as a full tile. Latent attention stays in the latent space.
  double CachedPairFlops(const model::Attention& a, int cp) const {
    const double tile = a.kind == AttentionKind::kSparse ? c_.sparse_query_tile : c_.query_tile;
    const double heads = std::max(1.0 * a.heads * cp / split_.tp, tile * model::KvHeadsPerRank(a, split_.tp));
    return 2 * heads * (a.latent() ? 2 * a.kv_rank + a.rope_dim : a.head_dim + a.value_dim);
  }

  // What a token's entry in the cache holds for the sparse indexer, and for attention itself.
  static Bytes IndexKey(const model::Attention& a) { return model::BytesPerValue(NumberFormat::kFp8) * a.index_dim; }
  Bytes Cached(const model::Attention& a) const {
    return model::KvBytesPerToken(a, model_.kv, split_.tp) - IndexKey(a);
  }

  // Pairs of a decoded token and one in this rank's cache: all of them, and those that attention looks at.
  double CachedPairs() const { return batch_.decodes * (batch_.context + 1) / split_.cp; }
  double AttendedPairs(const model::Attention& a) const {
    return batch_.decodes * model::TokensAttended(a, batch_.context + 1) / split_.cp;
  }

  Seconds Attention(const model::Attention& a) const {
    if (a.kind == AttentionKind::kLinear) return LinearAttention(a);
    const bool sparse = a.kind == AttentionKind::kSparse;
    const double prompt_pairs =
        batch_.prompt_tokens * CausalMean(batch_.prompt_length, model::TokensAttended(a, batch_.prompt_length));
    const double prompt_pair_flops =
        sparse ? CachedPairFlops(a, 1) : 2.0 * a.heads / split_.tp * (a.head_dim + a.rope_dim + a.value_dim);
    const double decode_pairs = AttendedPairs(a);
    const Seconds time = AttentionKernel(Cached(a) * decode_pairs, decode_pairs * CachedPairFlops(a, split_.cp)) +
                         AttentionKernel(Cached(a) * batch_.prompt_tokens, prompt_pairs * prompt_pair_flops);
    return sparse ? time + Indexer(a) : time;
  }

  // Scores every earlier token, in FP8, with all its heads on every rank.
  Seconds Indexer(const model::Attention& a) const {
    const double pairs = CachedPairs() + batch_.prompt_tokens * batch_.prompt_length / 2;
    const double fp8_speedup = gpu_.Peak(NumberFormat::kFp8) / gpu_.bf16;
    return AttentionKernel(IndexKey(a) * CachedPairs(), 2 * pairs * a.index_heads * a.index_dim / fp8_speedup);
  }

  // The state is read and written for each decoded token and each chunk of a prompt. A token decays it, reads it
  // twice and updates it.
  Seconds LinearAttention(const model::Attention& a) const {
    const double visits = batch_.decodes + batch_.prompt_tokens / kLinearChunkTokens;
    const double state_values = 1.0 * a.heads * a.head_dim * a.value_dim / split_.tp;
    return AttentionKernel(2 * visits * model::StateBytes(a, split_.tp), 7 * state_values * batch_.tokens());
  }

  const model::Model& model_;
  const hardware::Gpu& gpu_;
  const ServingConstants& c_;
  const ServingSplit& split_;
  const Batch& batch_;
};

}  // namespace

StepTime LocalTime(const ServingSetup& setup, const ServingSplit& split, const Batch& batch, Seconds communication) {
  const Pass pass(setup, split, batch);
  const ServingConstants& constants = setup.constants;
  StepTime time;
  for (const model::LayerKind& layer : setup.model.kinds) time.Add(pass.Layer(layer), layer.count);
  time[StepPart::kHead] = pass.Head();

  // Decode passes replay a CUDA graph. One with prompts is launched kernel by kernel, and the host may be the limit.
  if (batch.prompt_tokens > 0) {
    double kernels = 0;
    for (const model::LayerKind& layer : setup.model.kinds) kernels += layer.count * pass.Kernels(layer);
    const Seconds on_gpu = time.total() + communication;
    time[StepPart::kOverhead] += pass.Roofline(on_gpu, constants.eager_launch * kernels) - on_gpu;
  }
  time[StepPart::kOverhead] += constants.step * split.pp + constants.sequence * batch.decodes;
  return time;
}

Bytes DecodeRead(const ServingSetup& setup, const ServingSplit& split, const Batch& batch) {
  const Pass pass(setup, split, batch);
  Bytes read;
  for (const model::LayerKind& layer : setup.model.kinds) read += layer.count * pass.DecodeRead(layer.attention);
  return read;
}

bool MultipliesIn(const hardware::Gpu& gpu, model::NumberFormat format) { return gpu.Peak(format) > gpu.bf16; }

}  // namespace podplan::serving
