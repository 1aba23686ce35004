// A serving plan as a replay plays it and as it is launched, both from the same replicas that the formulas price.
#pragma once

#include "plan/launch/launch.h"
#include "plan/replay/question.h"
#include "pool/path.h"
#include "serving/replay/replay.h"

namespace podplan::plan {

// Without the spare replicas. It refers to `setup`.
serving::DeploymentSpec DeploymentOf(const ReplayQuestion& question, const serving::ServingSetup& setup,
                                     const ServingPlan& plan);

serving::Launch LaunchOf(const ReplayQuestion& question, const serving::ServingSetup& setup, ServingPlan plan);

// The tokens that the question's offload tier holds, over those that the pool which prefills holds on its GPUs.
double TierOverGpuCaches(const ReplayQuestion& question, const serving::ServingSetup& setup, const ServingPlan& plan);

// From one GPU to the question's offload tier.
pool::Path OffloadPath(const ReplayQuestion& question);

}  // namespace podplan::plan
