// DeepSeek's latent attention, which caches one compressed vector for all heads. In its sparse form a token attends
// only to those that a small indexer picks.
#pragma once

#include "model/blocks/vocabulary.h"

namespace podplan::model {

struct LatentAttention {
  static constexpr std::string_view kKind = "mla";

  int heads = 0;
  int head_dim = 0;  // Of a query or a key, without `rope_dim`.
  int value_dim = 0;
  int q_rank = 0;  // 0 where queries are not compressed.
  int kv_rank = 0;
  int rope_dim = 0;
  int index_top_k = 0;  // 0 where it attends to every token.
  int index_heads = 0;  // 0 where it reuses an earlier layer's picks.
  int index_dim = 0;
  bool index_scales = true;  // Each of the indexer's cached keys has a scale.
  bool output_gate = false;

  std::vector<Key> Keys() {
    return {Required("heads", heads, kMostHeads),
            Required("head_dim", head_dim, kWidestHead),
            Required("value_dim", value_dim, kWidestHead),
            Optional("q_rank", q_rank, kWidestMatrix),
            Required("kv_rank", kv_rank, kWidestMatrix),
            Required("rope_dim", rope_dim, kWidestHead),
            Optional("index_top_k", index_top_k, kLongestContext),
            Optional("index_heads", index_heads, kMostHeads),
            Optional("index_dim", index_dim, kWidestHead),
            Switch("index_scales", index_scales),
            Switch("output_gate", output_gate)};
  }

  Block Lower(double hidden) const {
    // Three projections, norm, RoPE, quantise, cache write, scores, top-k, gather.
    constexpr double kIndexerKernels = 10;
    const int key_dim = head_dim + rope_dim;
    const double query_input = q_rank > 0 ? q_rank : hidden;
    // The sparse kernels' FP8 entry keeps the rotated part at 16 bits, and an FP32 scale for each 128 of the rest.
    const Bytes sparse_extra(rope_dim + 4.0 * kv_rank / 128);
    Block block{.matrices = {Whole("kv_a_proj_with_mqa", hidden, kv_rank + rope_dim)},
                .heads = Heads{.queries = heads,
                               .kv = 1,
                               .key_dim = key_dim,
                               .value_dim = value_dim,
                               .latent = true,
                               .gated = output_gate},
                // Decoding stays in the latent space: the latent is both the key and the value.
                .scans = {{.heads = heads,
                           .kv_heads = 1,
                           .entry_width = kv_rank + rope_dim,
                           .key_width = kv_rank + rope_dim,
                           .value_width = kv_rank,
                           .prompt_width = key_dim + value_dim,
                           .top_k = index_top_k,
                           .gathered = index_top_k > 0,
                           .fp8_extra = index_top_k > 0 ? sparse_extra : Bytes()}},
                .vector_params = 1.0 * q_rank + kv_rank,
                .inner_width = 1.0 * heads * key_dim};
    std::vector<Matrix>& matrices = block.matrices;
    if (q_rank > 0) matrices.push_back(Fused(Whole("q_a_proj", hidden, q_rank)));
    if (index_heads > 0) {
      matrices.insert(matrices.end(), {Fused(Whole("indexer.wk", hidden, index_dim)),
                                       Plain(Fused(Whole("indexer.weights_proj", hidden, index_heads))),
                                       Whole("indexer.wq_b", query_input, 1.0 * index_heads * index_dim)});
      block.scans.push_back(Indexer(index_heads, index_dim, NumberFormat::kFp8));
      if (!index_scales) block.scans.back().fp8_extra = {};
      block.kernels = kIndexerKernels;
    }
    if (output_gate) {
      matrices.push_back(ByOutputs("g_proj", hidden, 1.0 * heads * value_dim));
      block.kernels += 2;
    }
    matrices.insert(matrices.end(), {ByOutputs(q_rank > 0 ? "q_b_proj" : "q_proj", query_input, block.inner_width),
                                     ByOutputs("kv_b_proj", kv_rank, 1.0 * heads * (head_dim + value_dim)),
                                     ByInputs("o_proj", 1.0 * heads * value_dim, hidden)});
    return block;
  }
};

}  // namespace podplan::model
