// The kernels that send tokens to the GPUs that hold their experts, and bring the results back.
#pragma once

#include "base/units.h"
#include "collective/cost.h"
#include "hardware/system.h"
#include "serving/constants.h"
#include "serving/engines/kernels.h"

namespace podplan::serving {

// One direction of one layer's exchange, as one GPU sees it.
struct Dispatch {
  ExpertKernel kernel = ExpertKernel::kDeepEpLowLatency;  // Any but kGather.
  int ranks = 1;                                          // Neighbouring GPUs that share the experts.
  int experts_per_token = 1;
  Bytes payload;  // One copy of each of this GPU's tokens.
};

// The scale-up links and the network carry their copies at the same time, so the slower of the two decides.
collective::Cost DispatchCost(const hardware::System& system, const ServingConstants& constants,
                              const Dispatch& dispatch);

}  // namespace podplan::serving
