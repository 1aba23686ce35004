// Routed experts, beside a shared one that every token passes through.
#pragma once

#include "model/blocks/mlp.h"

namespace podplan::model {

struct Experts {
  static constexpr std::string_view kKind = "experts";

  int width = 0;  // Of one routed expert.
  int experts = 0;
  int experts_per_token = 0;
  int shared_width = 0;  // Of all shared experts together.
  int latent = 0;        // If set, the routed experts work on this many values, between two projections.
  int groups = 0;
  int groups_per_token = 0;
  bool gated = true;
  bool bias = false;
  bool shared_gate = false;  // A gate scales the shared expert's result.
  bool post_norm = false;    // The routed and the shared results are normed, and so is their sum.

  std::vector<Key> Keys() {
    return {Required("width", width, kWidestMatrix),
            Required("experts", experts, kMostExperts),
            Required("experts_per_token", experts_per_token, kMostExperts),
            Optional("shared_width", shared_width, kWidestMatrix),
            Optional("latent", latent, kWidestMatrix),
            Optional("groups", groups, kMostExperts),
            Optional("groups_per_token", groups_per_token, kMostExperts),
            Switch("gated", gated),
            Switch("bias", bias),
            Switch("shared_gate", shared_gate),
            Switch("post_norm", post_norm)};
  }

  Block Lower(double hidden) const {
    const Mlp expert{width, gated, bias};
    const int token_width = latent > 0 ? latent : static_cast<int>(hidden);
    Block block{.matrices = {Plain({"gate", hidden, 1.0 * experts, Cut::kWhole, Use::kRouter})},
                .routing = Routing{experts, experts_per_token, token_width, width, groups, groups_per_token},
                .vector_params = experts * expert.Biases(token_width),
                .inner_width = 1.0 * shared_width,
                .kernels = Mlp::kKernels,
                .biased = bias};
    std::vector<Matrix>& matrices = block.matrices;
    expert.AddMatrices({"experts.up_proj", "experts.gate_proj", "experts.down_proj"}, token_width, Use::kExpert,
                       matrices);
    if (latent > 0) {
      matrices.insert(matrices.end(),
                      {Whole("fc1_latent_proj", hidden, latent), Whole("fc2_latent_proj", latent, hidden)});
      block.kernels += 2;
    }
    if (shared_width > 0) {
      Mlp{shared_width, gated}.AddMatrices(
          {"shared_experts.up_proj", "shared_experts.gate_proj", "shared_experts.down_proj"}, hidden, Use::kDense,
          matrices);
      block.kernels += Mlp::kKernels + (shared_gate ? 2 : 0);
      block.vector_params += shared_gate ? hidden : 0;
    }
    for (int norm = 0; post_norm && norm < 3; ++norm) AddNorm(hidden, block);
    return block;
  }
};

}  // namespace podplan::model
