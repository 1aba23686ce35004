// What each pipeline stage of a replica holds.
#pragma once

#include <vector>

#include "base/units.h"
#include "model/size.h"
#include "serving/setup.h"
#include "serving/split.h"

namespace podplan::serving {

// On the stage's fullest GPU.
struct Stage {
  Bytes weights;
  model::Cache cache;  // Of one sequence.
  double work = 0;     // The parameters that a token is multiplied by.
};

std::vector<Stage> MakeStages(const ServingSetup& setup, const ServingSplit& split);

// What a GPU cannot use for weights or KV.
Bytes Workspace(const ServingSetup& setup, const ServingSplit& split);

}  // namespace podplan::serving
