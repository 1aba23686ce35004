// The time that one micro-batch spends in a layer, in the embedding and in the loss.
#pragma once

#include "training/setting.h"

namespace podplan::training {

// Forward and backward together. Communication counts only as far as it is not hidden behind compute.
struct Work {
  Seconds forward;
  Seconds backward;
  Seconds recompute;
  Seconds launch;  // The GPU waits for the host.
  Seconds tensor;
  Seconds context;
  Seconds expert;
  // These two are in no total.
  Seconds weights;  // The part of `backward` that gives the weights' gradients.
  Seconds hidden;   // The experts' traffic that runs beside another micro-batch.

  Seconds total() const { return forward + backward + recompute + launch + tensor + context + expert; }

  void Add(const Work& other, double times = 1) {
    forward += times * other.forward;
    backward += times * other.backward;
    recompute += times * other.recompute;
    launch += times * other.launch;
    tensor += times * other.tensor;
    context += times * other.context;
    expert += times * other.expert;
    weights += times * other.weights;
    hidden += times * other.hidden;
  }
};

Work LayerWork(Machine& machine, const model::LayerKind& layer, const TrainingSplit& split, bool overlaps_experts);
Work EmbeddingWork(Machine& machine, const TrainingSplit& split);
Work LossWork(Machine& machine, const TrainingSplit& split);  // With the output head.

}  // namespace podplan::training
