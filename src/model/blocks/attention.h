// Multi-head and grouped-query attention: over the whole context, a window of it, or the blocks that an indexer picks.
#pragma once

#include "model/blocks/vocabulary.h"

namespace podplan::model {

struct Attention {
  static constexpr std::string_view kKind = "gqa";

  int heads = 0;
  int kv_heads = 0;
  int head_dim = 0;  // Of a query or a key.
  int value_dim = 0;
  int window = 0;
  int index_top_k = 0;  // Tokens attended to; 0 where there is no indexer.
  int index_heads = 0;
  int index_dim = 0;
  bool output_gate = false;  // The query projection also yields a gate for each value of the output.
  bool head_gate = false;    // A small projection yields one for each head.
  bool qk_norm = false;
  bool post_norm = false;
  bool bias = false;
  bool keys_are_values = false;  // One matrix makes both. They are normed and rotated differently, so both are cached.
  bool borrows_cache = false;    // It attends to an earlier layer's keys and values.

  std::vector<Key> Keys() {
    return {Required("heads", heads, kMostHeads),
            Required("kv_heads", kv_heads, kMostHeads),
            Required("head_dim", head_dim, kWidestHead),
            Required("value_dim", value_dim, kWidestHead),
            Optional("window", window, kLongestContext),
            Optional("index_top_k", index_top_k, kLongestContext),
            Optional("index_heads", index_heads, kMostHeads),
            Optional("index_dim", index_dim, kWidestHead),
            Switch("output_gate", output_gate),
            Switch("head_gate", head_gate),
            Switch("qk_norm", qk_norm),
            Switch("post_norm", post_norm),
            Switch("bias", bias),
            Switch("keys_are_values", keys_are_values),
            Switch("borrows_cache", borrows_cache)};
  }

  Block Lower(double hidden) const {
    constexpr double kKernels = 6;         // QKV, RoPE, cache write, attention, its merge, output.
    constexpr double kIndexerKernels = 6;  // Two norms, RoPE, cache write, scores, top-k.
    const double queries = 1.0 * heads * head_dim;
    const double biases = queries + 1.0 * kv_heads * (head_dim + value_dim) + hidden;
    Block block{.matrices = {ByOutputs("q_proj", hidden, queries * (output_gate ? 2 : 1)),
                             Fused(ByKvHeads("k_proj", hidden, kv_heads, head_dim))},
                .heads = Heads{heads, kv_heads, head_dim, value_dim, false, qk_norm, output_gate || head_gate},
                .scans = {{.heads = heads,
                           .kv_heads = kv_heads,
                           .entry_width = head_dim + value_dim,
                           .key_width = head_dim,
                           .value_width = value_dim,
                           .prompt_width = head_dim + value_dim,
                           .window = window,
                           .top_k = index_top_k,
                           .borrowed = borrows_cache}},
                .vector_params = (qk_norm ? 2 * head_dim : 0) + (bias ? biases : 0),
                .inner_width = queries,
                .kernels = kKernels + (qk_norm ? 2 : 0) + (output_gate ? 1 : 0) + (head_gate ? 2 : 0),
                .biased = bias};
    std::vector<Matrix>& matrices = block.matrices;
    if (!keys_are_values) matrices.push_back(Fused(ByKvHeads("v_proj", hidden, kv_heads, value_dim)));
    if (head_gate) matrices.push_back(Plain(Fused(ByOutputs("g_proj", hidden, heads))));
    if (index_heads > 0) {
      matrices.insert(matrices.end(), {Fused(ByKvHeads("index_q_proj", hidden, index_heads, index_dim)),
                                       Fused(Whole("index_k_proj", hidden, index_dim))});
      block.scans.push_back(Indexer(index_heads, index_dim, NumberFormat::kBf16));
      block.kernels += kIndexerKernels;
    }
    matrices.push_back(ByInputs("o_proj", 1.0 * heads * value_dim, hidden));
    if (post_norm) AddNorm(hidden, block);
    return block;
  }
};

}  // namespace podplan::model
