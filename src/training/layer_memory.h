// What one GPU holds for a layer, for the embedding and for the loss.
#pragma once

#include "training/setting.h"

namespace podplan::training {

struct LayerMemory {
  double dense_params = 0;
  double expert_params = 0;
  Bytes kept;     // Activations of one micro-batch, from its forward pass until its backward pass.
  Bytes working;  // On top of those while the layer's backward pass runs.
  Bytes scratch;  // Allocated once and shared by all layers of a stage.
  Bytes graphed;  // A graph's own copies of its input and output, for each micro-batch in hand.
};

LayerMemory MemoryOf(const Machine& machine, const model::LayerKind& layer, const TrainingSplit& split);

// Of the embedding table, and so of the output head.
double TableParams(const Machine& machine, const TrainingSplit& split);

// At the peak of the loss and of the output head's backward pass.
Bytes LossMemory(const Machine& machine, const TrainingSplit& split);

}  // namespace podplan::training
