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
  int groups = 0;
  int groups_per_token = 0;
  bool gated = true;
  bool bias = false;

  std::vector<Key> Keys() {
    return {Required("width", width, kWidestMatrix),
            Required("experts", experts, kMostExperts),
            Required("experts_per_token", experts_per_token, kMostExperts),
            Optional("shared_width", shared_width, kWidestMatrix),
            Optional("groups", groups, kMostExperts),
            Optional("groups_per_token", groups_per_token, kMostExperts),
            Switch("gated", gated),
            Switch("bias", bias)};
  }

  Block Lower(double hidden) const {
    const Mlp expert{width, gated, bias};
    Block block{
        .matrices = {Plain({"gate", hidden, 1.0 * experts, Cut::kWhole, Use::kRouter})},
        .routing = Routing{experts, experts_per_token, static_cast<int>(hidden), width, groups, groups_per_token},
        .vector_params = experts * expert.Biases(hidden),
        .inner_width = 1.0 * shared_width,
        .kernels = Mlp::kKernels,
        .biased = bias};
    expert.AddMatrices({"experts.up_proj", "experts.gate_proj", "experts.down_proj"}, hidden, Use::kExpert,
                       block.matrices);
    if (shared_width > 0) {
      Mlp{shared_width, gated}.AddMatrices(
          {"shared_experts.up_proj", "shared_experts.gate_proj", "shared_experts.down_proj"}, hidden, Use::kDense,
          block.matrices);
      block.kernels += Mlp::kKernels;
    }
    return block;
  }
};

}  // namespace podplan::model
