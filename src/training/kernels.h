// How long the GPU takes over each operator of a layer, forward and backward.
#pragma once

#include <vector>

#include "training/layer_shape.h"

namespace podplan::training {

struct Passes {
  Seconds forward;
  Seconds backward;

  Seconds total() const { return forward + backward; }
  friend Passes operator+(Passes a, Passes b) { return {a.forward + b.forward, a.backward + b.backward}; }
  friend Passes operator*(double factor, Passes a) { return {factor * a.forward, factor * a.backward}; }
};

// The forward product, and the products for the input's and the weights' gradients.
Passes ProjectionTime(const Machine& machine, const Projection& projection, model::NumberFormat format);

// All of them, at the job's precision.
Passes ProjectionTime(const Machine& machine, const std::vector<Projection>& projections);

// A block's scans and its recurrence, in `pieces` calls.
Passes AttentionTime(const Machine& machine, const BlockShape& shape, int pieces);

// Memory-bound operators that move these bytes when perfectly fused.
Passes PointwiseTime(const Machine& machine, Bytes forward, Bytes backward);

}  // namespace podplan::training
