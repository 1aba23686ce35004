// The settings that a serving plan was priced with, gathered for its launch.
#pragma once

#include <vector>

#include "plan/serving/plan.h"
#include "serving/engines/launch.h"
#include "serving/setup.h"

namespace podplan::plan {

struct PoolToLaunch {
  Pool pool;
  Role role = Role::kBoth;
  int admitted = 1;       // The requests that a replica runs at once.
  bool overlaps = false;  // Some of its passes were priced as two micro-batches.
};

struct LaunchRequest {
  std::vector<PoolToLaunch> pools;  // A prefill pool comes first.
  double longest = 0;               // The tokens of the longest request that was planned for.
  serving::Routing routing = serving::Routing::kLeastLoaded;
  Bytes host_cache;  // For each GPU of the pool that prefills.
};

// They refer to `setup`, and name no checkpoint.
serving::Launch LaunchOf(const serving::ServingSetup& setup, const LaunchRequest& request);
serving::Launch LaunchOf(const serving::ServingSetup& setup, const serving::Workload& workload,
                         const ServingPlan& plan);

}  // namespace podplan::plan
