// Multi-head and grouped-query attention, over the whole context or a window of it.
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
  bool output_gate = false;  // The query projection also yields a gate for the output.
  bool qk_norm = false;
  bool bias = false;

  std::vector<Key> Keys() {
    return {Required("heads", heads, kMostHeads),
            Required("kv_heads", kv_heads, kMostHeads),
            Required("head_dim", head_dim, kWidestHead),
            Required("value_dim", value_dim, kWidestHead),
            Optional("window", window, kLongestContext),
            Switch("output_gate", output_gate),
            Switch("qk_norm", qk_norm),
            Switch("bias", bias)};
  }

  Block Lower(double hidden) const {
    constexpr int kKernels = 6;  // QKV, RoPE, cache write, attention, its merge, output.
    const double queries = 1.0 * heads * head_dim;
    const double biases = queries + 1.0 * kv_heads * (head_dim + value_dim) + hidden;
    return {.matrices = {ByOutputs("q_proj", hidden, queries * (output_gate ? 2 : 1)),
                         Fused(ByKvHeads("k_proj", hidden, kv_heads, head_dim)),
                         Fused(ByKvHeads("v_proj", hidden, kv_heads, value_dim)),
                         ByInputs("o_proj", 1.0 * heads * value_dim, hidden)},
            .heads = Heads{heads, kv_heads, head_dim, value_dim, false, qk_norm, output_gate},
            .scans = {{.heads = heads,
                       .kv_heads = kv_heads,
                       .entry_width = head_dim + value_dim,
                       .key_width = head_dim,
                       .value_width = value_dim,
                       .prompt_width = head_dim + value_dim,
                       .window = window}},
            .vector_params = (qk_norm ? 2 * head_dim : 0) + (bias ? biases : 0),
            .inner_width = queries,
            .kernels = kKernels + (qk_norm ? 2.0 : 0) + (output_gate ? 1 : 0),
            .biased = bias};
  }
};

}  // namespace podplan::model
