// Which layers each pipeline stage holds.
#pragma once

#include <vector>

#include "model/stages.h"

namespace podplan::training {

// The GPUs of one pipeline rank, with all their virtual stages.
struct Stage {
  int rank = 0;
  int copies = 1;           // Later ranks that hold the same are counted here. They have fewer activations in flight.
  std::vector<int> layers;  // How many of each of the model's kinds.
  bool embedding = false;
  bool loss = false;
};

struct Layout {
  // Layers in each of the pp × virtual_stages chunks, from the input on. Chunk c is on rank c % pp.
  std::vector<int> chunks;
  std::vector<Stage> stages;  // Those that differ, by rank.
  std::vector<int> stage_of_rank;
};

using model::EndsCanGive;

// Requires pp × virtual_stages ≤ layers + 2: the embedding and the loss may each have a chunk alone.
Layout LayOut(const model::Model& model, int pp, int virtual_stages);

}  // namespace podplan::training
