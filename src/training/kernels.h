// How long the GPU takes over each operator of a layer, forward and backward.
#pragma once

#include "training/layer_shape.h"

namespace podplan::training {

struct Passes {
  Seconds forward;
  Seconds backward;
  Seconds weights;  // The part of `backward` that gives the weights' gradients.

  Seconds total() const { return forward + backward; }
  friend Passes operator+(Passes a, Passes b) {
    return {a.forward + b.forward, a.backward + b.backward, a.weights + b.weights};
  }
  friend Passes operator*(double factor, Passes a) {
    return {factor * a.forward, factor * a.backward, factor * a.weights};
  }
};

// A layer's matrix at the job's precision: the forward product, and those for the input's and the weights' gradients.
// A frozen matrix has its adapters' products in place of the last.
Passes ProjectionTime(const Machine& machine, const Projection& projection);

// The same for the output head, which stays at 16 bits and has no adapter.
Passes HeadTime(const Machine& machine, const Projection& head);

// A block's scans and its recurrence, in `pieces` calls.
Passes AttentionTime(const Machine& machine, const BlockShape& shape, int pieces);

// Memory-bound operators that move these bytes when perfectly fused.
Passes PointwiseTime(const Machine& machine, Bytes forward, Bytes backward);

}  // namespace podplan::training
