#include "model/size.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace podplan::model {
namespace {

constexpr Bytes kUnquantised{2};

// Channels of linear attention's short convolution: queries, keys and values.
double ConvChannels(const Attention& a) { return 2.0 * a.kv_heads * a.head_dim + 1.0 * a.heads * a.value_dim; }

AttentionParams LatentParams(const Attention& a, double hidden) {
  const double query_input = a.q_rank > 0 ? a.q_rank : hidden;
  const double query_up = query_input * a.heads * (a.head_dim + a.rope_dim);
  const double kv_up = 1.0 * a.kv_rank * a.heads * (a.head_dim + a.value_dim);
  const double output = hidden * a.heads * a.value_dim;
  const double down = hidden * (a.q_rank + a.kv_rank + a.rope_dim);
  const double indexer = query_input * a.index_heads * a.index_dim + hidden * (a.index_dim + a.index_heads);
  return {.sharded = query_up + kv_up + output, .replicated = down + indexer};
}

AttentionParams LinearParams(const Attention& a, double hidden) {
  const double gate_and_output = 2 * hidden * a.heads * a.value_dim;
  const double decay_and_step = 2 * hidden * a.heads;
  return {.sharded = (hidden + a.conv_kernel) * ConvChannels(a) + gate_and_output + decay_and_step};
}

// Outside the layers: the embeddings, the output head and the final norm.
double OuterParams(const Model& model) {
  return EmbeddingParams(model) * (model.tied_embeddings ? 1 : 2) + (model.learned_positions + 1.0) * model.hidden;
}

}  // namespace

int KvHeadsPerRank(const Attention& attention, int tp) { return CeilDiv(attention.kv_heads, tp); }

AttentionParams CountParams(const Attention& attention, int hidden) {
  if (attention.latent()) return LatentParams(attention, hidden);
  if (attention.kind == AttentionKind::kLinear) return LinearParams(attention, hidden);
  const int query_and_output = attention.head_dim * (attention.output_gate ? 2 : 1) + attention.value_dim;
  return {.sharded = 1.0 * hidden * attention.heads * query_and_output,
          .kv = 1.0 * hidden * attention.kv_heads * (attention.head_dim + attention.value_dim)};
}

double ParamsPerRank(const Attention& attention, int hidden, int tp) {
  const AttentionParams params = CountParams(attention, hidden);
  return params.sharded / tp + params.kv * KvHeadsPerRank(attention, tp) / attention.kv_heads + params.replicated;
}

FfnParams CountParams(const Ffn& ffn, int hidden) {
  const double per_unit_width = 1.0 * ffn.matrices() * hidden;
  if (!ffn.routed()) return {.dense = per_unit_width * ffn.width};
  return {.dense = per_unit_width * ffn.shared_width,
          .expert = per_unit_width * ffn.width,
          .router = 1.0 * hidden * ffn.experts};
}

double VectorParams(const LayerKind& layer, int hidden) {
  const Attention& a = layer.attention;
  double params = 2.0 * hidden + a.q_rank + a.kv_rank + (a.qk_norm ? 2.0 * a.head_dim : 0);
  if (a.bias) params += 1.0 * a.heads * a.head_dim + 1.0 * a.kv_heads * (a.head_dim + a.value_dim) + hidden;
  if (layer.ffn.bias) {
    params += std::max(1, layer.ffn.experts) * ((layer.ffn.matrices() - 1.0) * layer.ffn.width + hidden);
  }
  return params;
}

double EmbeddingParams(const Model& model) { return 1.0 * model.vocab * model.hidden; }

double TotalParams(const Model& model) {
  double params = OuterParams(model);
  for (const LayerKind& layer : model.kinds) {
    const FfnParams ffn = CountParams(layer.ffn, model.hidden);
    params += layer.count * (CountParams(layer.attention, model.hidden).total() + ffn.dense +
                             ffn.expert * layer.ffn.experts + ffn.router + VectorParams(layer, model.hidden));
  }
  return params;
}

double ActiveParams(const Model& model) {
  if (!model.has_experts()) return TotalParams(model);
  double idle = model.tied_embeddings ? 0 : EmbeddingParams(model);
  for (const LayerKind& layer : model.kinds) {
    const int unused = layer.ffn.experts - layer.ffn.experts_per_token;
    idle += CountParams(layer.ffn, model.hidden).expert * unused * layer.count;
  }
  return TotalParams(model) - idle;
}

Bytes WeightBytes(const Model& model) {
  Bytes bytes = kUnquantised * OuterParams(model);
  for (const LayerKind& layer : model.kinds) bytes += layer.count * WeightBytes(model, layer, 1, layer.ffn.experts);
  return bytes;
}

Bytes WeightBytes(const Model& model, const LayerKind& layer, int tp, double experts_held) {
  const FfnParams ffn = CountParams(layer.ffn, model.hidden);
  return BytesPerValue(model.weights.attention) * ParamsPerRank(layer.attention, model.hidden, tp) +
         BytesPerValue(model.weights.dense) * ffn.dense / tp +
         BytesPerValue(model.weights.experts) * ffn.expert * experts_held +
         kUnquantised * (ffn.router + VectorParams(layer, model.hidden));
}

Bytes KvBytesPerToken(const Attention& attention, NumberFormat kv, int tp) {
  if (attention.kind == AttentionKind::kLinear) return {};
  if (attention.latent()) {
    const Bytes index_keys = BytesPerValue(NumberFormat::kFp8) * attention.index_dim;  // FP8 whatever the cache is.
    return BytesPerValue(kv) * (attention.kv_rank + attention.rope_dim) + index_keys;
  }
  return BytesPerValue(kv) * KvHeadsPerRank(attention, tp) * (attention.head_dim + attention.value_dim);
}

double TokensKept(const Attention& attention, double context) {
  if (attention.kind == AttentionKind::kLinear) return 0;
  return attention.kind == AttentionKind::kSliding ? std::min<double>(context, attention.window) : context;
}

double TokensAttended(const Attention& attention, double context) {
  if (attention.kind == AttentionKind::kSparse) return std::min<double>(context, attention.index_top_k);
  return TokensKept(attention, context);
}

Bytes StateBytes(const Attention& attention, int tp) {
  if (attention.kind != AttentionKind::kLinear) return {};
  const Bytes recurrent = Bytes(4) * attention.heads * attention.head_dim * attention.value_dim;  // Kept in FP32.
  return (recurrent + kUnquantised * ConvChannels(attention) * std::max(0, attention.conv_kernel - 1)) / tp;
}

Bytes KvBytesPerToken(const Model& model, NumberFormat kv, int tp) {
  Bytes bytes;
  for (const LayerKind& layer : model.kinds) bytes += layer.count * KvBytesPerToken(layer.attention, kv, tp);
  return bytes;
}

Bytes KvBytesPerSequence(const Model& model, NumberFormat kv, double context, int tp) {
  Bytes bytes;
  for (const LayerKind& layer : model.kinds) {
    const Attention& a = layer.attention;
    bytes += layer.count * (KvBytesPerToken(a, kv, tp) * TokensKept(a, context) + StateBytes(a, tp));
  }
  return bytes;
}

}  // namespace podplan::model
