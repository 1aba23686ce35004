// Which layers each pipeline stage holds.
#pragma once

#include <vector>

#include "model/stages.h"
#include "training/job.h"

namespace podplan::training {

// The GPUs of one pipeline rank, with all their chunks.
struct Stage : model::Stage {
  int rank = 0;
  int copies = 1;  // Later ranks that hold the same are counted here. They have no more activations in flight.
};

struct Layout {
  std::vector<int> chunks;    // Layers in each, from the input on.
  std::vector<Stage> stages;  // Those that differ, by rank.
  std::vector<int> stage_of_rank;
  double share = 1;  // Of the micro-batches, that pass through each layer which a rank holds.
};

using model::EndsCanGive;

// Requires no more chunks than layers + 2: the embedding and the loss may each have a chunk alone.
Layout LayOut(const model::Model& model, const TrainingSplit& split);

}  // namespace podplan::training
