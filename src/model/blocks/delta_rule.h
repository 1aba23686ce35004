// Linear attention by a gated delta rule: each value head keeps a key_dim × value_dim state in place of a KV cache.
#pragma once

#include "model/blocks/vocabulary.h"

namespace podplan::model {

struct DeltaRule {
  static constexpr std::string_view kKind = "linear";

  int heads = 0;     // Value heads.
  int kv_heads = 0;  // Query and key heads.
  int head_dim = 0;
  int value_dim = 0;
  int conv_kernel = 0;

  std::vector<Key> Keys() {
    return {Required("heads", heads, kMostHeads), Required("kv_heads", kv_heads, kMostHeads),
            Required("head_dim", head_dim, kWidestHead), Required("value_dim", value_dim, kWidestHead),
            Required("conv_kernel", conv_kernel, kLongestConvolution)};
  }

  Block Lower(double hidden) const {
    constexpr double kKernels =
        10;                       // Two projections, split, convolution, two copies, gates, recurrence, norm, output.
    constexpr double kFlops = 7;  // A token decays the state, reads it twice and updates it.
    const double values = 1.0 * heads * value_dim;
    const double channels = 2.0 * kv_heads * head_dim + values;  // Queries, keys and values are all convolved.
    return {
        .matrices = {ByOutputs("in_proj_qkv", hidden, channels), Fused(ByOutputs("in_proj_z", hidden, values)),
                     Plain(Fused(ByOutputs("in_proj_ba", hidden, 2.0 * heads))),
                     Plain(Fused(ByOutputs("conv1d", conv_kernel, channels))), ByInputs("out_proj", values, hidden)},
        .heads = Heads{.queries = heads, .kv = kv_heads, .key_dim = head_dim, .value_dim = value_dim, .gated = true},
        .recurrence = Recurrence{values * head_dim, channels * (conv_kernel - 1), kFlops},
        // The convolution, and a chunked prefill of six kernels, pass over about twice what attention does.
        .inner_width = 2 * values,
        .kernels = kKernels};
  }
};

}  // namespace podplan::model
