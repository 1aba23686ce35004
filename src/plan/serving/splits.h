// The splits that a serving search considers. docs/serve.md lists them.
#pragma once

#include <vector>

#include "plan/serving/plan.h"
#include "serving/setup.h"
#include "serving/split.h"

namespace podplan::plan {

// The most that is searched where the user sets no limit, or asks how many more GPUs would do.
inline constexpr int kOpenBudget = 16'384;

// Every split on at most `gpus` that agrees with `pins` and that serving::Replica can price, smallest first. Odd sizes
// that span nodes are left out, unless they are the smallest that the pins allow. More GPUs only ever add splits. CP
// stays 1 where the four other sizes are pinned.
std::vector<serving::ServingSplit> EnumerateSplits(const serving::ServingSetup& setup, const PoolPins& pins, int gpus);

// Whether `split` packs into nodes beside another pool's replicas, or the pins ask for it anyway.
bool SharesNodes(const ServingJob& job, const serving::ServingSplit& split, const PoolPins& pins);

// A replica that a node can hold never straddles two, and likewise a scale-up domain. These give how many replicas fit
// in `gpus`, and the GPUs that so many leave unusable between them.
int MostReplicas(const hardware::System& system, int replica_gpus, int gpus);
int StrandedGpus(const hardware::System& system, int replica_gpus, int replicas);

// The GPUs of the node or the domain that such replicas are packed into, or else those of one replica.
int PackingBlock(const hardware::System& system, int replica_gpus);

}  // namespace podplan::plan
