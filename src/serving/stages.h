// What each pipeline stage of a replica holds.
#pragma once

#include <vector>

#include "base/units.h"
#include "serving/setup.h"
#include "serving/split.h"

namespace podplan::serving {

struct Stage {
  std::vector<int> layers;  // How many of each of the model's layer kinds.
  Bytes weights;            // On its fullest GPU.
  double work = 0;          // The parameters that a token is multiplied by.
};

// How many layers each stage gets. Engines differ in where they put the remainder.
std::vector<int> LayersPerStage(Engine engine, int layers, int stages);

std::vector<Stage> MakeStages(const ServingSetup& setup, const ServingSplit& split);

// What one sequence of `tokens` takes on one GPU of `stage`.
Bytes KvPerSequence(const model::Model& model, const ServingSplit& split, const Stage& stage, double tokens);

// What a GPU cannot use for weights or KV.
Bytes Workspace(const ServingSetup& setup, const ServingSplit& split);

}  // namespace podplan::serving
