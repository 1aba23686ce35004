// The splits that a serving search considers. docs/serve.md lists them.
#pragma once

#include <vector>

#include "plan/serving/plan.h"
#include "serving/setup.h"
#include "serving/split.h"

namespace podplan::plan {

// Every split on at most `gpus` that agrees with `pins` and that serving::Replica can price, smallest first. Odd sizes,
// and those that cut nodes unevenly, are left out unless there are no others. CP stays 1 where the four other sizes are
// pinned.
std::vector<serving::ServingSplit> EnumerateSplits(const serving::ServingSetup& setup, const PoolPins& pins, int gpus);

// How many replicas of `replica_gpus` fit in `gpus`, where one that a scale-up domain can hold never straddles two.
int MostReplicas(const hardware::System& system, int replica_gpus, int gpus);

}  // namespace podplan::plan
