// A dense FFN.
#pragma once

#include "model/blocks/vocabulary.h"

namespace podplan::model {

struct Mlp {
  static constexpr std::string_view kKind = "mlp";
  static constexpr double kKernels = 3;  // Up, activation, down.

  int width = 0;
  bool gated = true;  // Three matrices (SwiGLU) rather than two.
  bool bias = false;
  bool post_norm = false;

  std::vector<Key> Keys() {
    return {Required("width", width, kWidestMatrix), Switch("gated", gated), Switch("bias", bias),
            Switch("post_norm", post_norm)};
  }

  struct Names {
    std::string_view up, gate, down;
  };

  // Experts are MLPs too, under other names.
  void AddMatrices(const Names& names, double hidden, Use use, std::vector<Matrix>& matrices) const {
    matrices.push_back({names.up, hidden, 1.0 * width, Cut::kOutputs, use});
    if (gated) matrices.push_back(Fused({names.gate, hidden, 1.0 * width, Cut::kOutputs, use}));
    matrices.push_back({names.down, 1.0 * width, hidden, Cut::kInputs, use});
  }

  double Biases(double hidden) const { return bias ? (gated ? 2.0 : 1.0) * width + hidden : 0; }

  Block Lower(double hidden) const {
    Block block{.vector_params = Biases(hidden), .inner_width = 1.0 * width, .kernels = kKernels, .biased = bias};
    AddMatrices({"up_proj", "gate_proj", "down_proj"}, hidden, Use::kDense, block.matrices);
    if (post_norm) AddNorm(hidden, block);
    return block;
  }
};

}  // namespace podplan::model
