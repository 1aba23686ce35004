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
  Bytes weights;       // As loaded: with their padding, the redundant experts and the draft.
  model::Cache cache;  // Of one sequence.
  double work = 0;     // The parameters that a token is multiplied by.
};

std::vector<Stage> MakeStages(const ServingSetup& setup, const ServingSplit& split);

// The layers that draft tokens, and their output head. There are none unless a model drafts.
struct Draft {
  std::vector<model::LayerKind> layers;
  double head_params = 0;
  bool own_head = false;  // Otherwise it is the model's.
};
Draft DraftOf(const ServingSetup& setup);

// An expert's weights as loaded, over those of the checkpoint. Four-bit kernels take whole tiles.
double ExpertPadding(const ServingConstants& constants, const model::Routing& routing, const model::Format& format,
                     int expert_tp);

}  // namespace podplan::serving
