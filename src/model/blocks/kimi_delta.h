// Kimi's linear attention (KDA): a delta rule whose state decays at its own rate in each channel.
#pragma once

#include "model/blocks/delta_rule.h"

namespace podplan::model {

struct KimiDelta {
  static constexpr std::string_view kKind = "kda";

  int heads = 0;
  int head_dim = 0;
  int conv_kernel = 0;
  bool full_rank_gate = false;  // Otherwise the output's gate, like the decay, goes through `head_dim` values.

  std::vector<Key> Keys() {
    return {Required("heads", heads, kMostHeads), Required("head_dim", head_dim, kWidestHead),
            Required("conv_kernel", conv_kernel, kLongestConvolution), Switch("full_rank_gate", full_rank_gate)};
  }

  Block Lower(double hidden) const {
    const double width = 1.0 * heads * head_dim;
    Block block = DeltaRule{heads, heads, head_dim, head_dim, conv_kernel}.Lower(hidden);
    block.matrices = {ByOutputs("q_proj", hidden, width),
                      Fused(ByOutputs("k_proj", hidden, width)),
                      Fused(ByOutputs("v_proj", hidden, width)),
                      Fused(full_rank_gate ? ByOutputs("g_proj", hidden, width) : Whole("g_a_proj", hidden, head_dim)),
                      Plain(Fused(ByOutputs("b_proj", hidden, heads))),
                      Plain(Fused(ByOutputs("conv1d", conv_kernel, 3 * width))),
                      Fused(Whole("f_a_proj", hidden, head_dim)),
                      ByOutputs("f_b_proj", head_dim, width)};
    if (!full_rank_gate) block.matrices.push_back(ByOutputs("g_b_proj", head_dim, width));
    block.matrices.push_back(ByInputs("o_proj", width, hidden));
    block.kernels += full_rank_gate ? 1 : 2;
    return block;
  }
};

}  // namespace podplan::model
