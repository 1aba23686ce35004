// Mamba-2: each head keeps a head_dim × state_dim state in place of a KV cache.
#pragma once

#include "model/blocks/vocabulary.h"

namespace podplan::model {

struct Mamba2 {
  static constexpr std::string_view kKind = "mamba2";

  int heads = 0;
  int head_dim = 0;
  int state_dim = 0;
  int groups = 0;  // The heads of a group share the vectors that write and read the state.
  int conv_kernel = 0;

  std::vector<Key> Keys() {
    return {Required("heads", heads, kMostHeads), Required("head_dim", head_dim, kWidestHead),
            Required("state_dim", state_dim, kWidestHead), Required("groups", groups, kMostHeads),
            Required("conv_kernel", conv_kernel, kLongestConvolution)};
  }

  Block Lower(double hidden) const {
    constexpr double kKernels = 7;  // Projection, split, convolution, recurrence, gate, norm, output.
    constexpr double kFlops = 5;    // A token decays the state, adds to it and reads it.
    constexpr int kChunk = 128;
    const double inner = 1.0 * heads * head_dim;
    const double channels = inner + 2.0 * groups * state_dim;
    // The projection makes the convolution's channels, a gate, and a step size for each head.
    return {.matrices = {ByOutputs("in_proj", hidden, channels + inner + heads),
                         Plain(Fused(ByOutputs("conv1d", conv_kernel, channels))), ByInputs("out_proj", inner, hidden)},
            .heads = Heads{.queries = heads, .kv = groups, .key_dim = head_dim, .value_dim = head_dim, .gated = true},
            .recurrence = Recurrence{inner * state_dim, channels * (conv_kernel - 1), kFlops, kChunk},
            .vector_params = channels + inner + 3.0 * heads,
            .inner_width = channels,
            .kernels = kKernels};
  }
};

}  // namespace podplan::model
