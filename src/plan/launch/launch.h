// The settings that a serving plan was priced with, gathered for its launch.
#pragma once

#include <optional>

#include "plan/serving/plan.h"
#include "serving/engines/launch.h"
#include "serving/setup.h"

namespace podplan::plan {

// What a replay settles beyond its plan.
struct LaunchChoices {
  std::optional<double> longest;            // Tokens in a request; by default the workload's longest.
  std::optional<serving::Routing> routing;  // By default by prefix where the job counts on a cache.
  Bytes host_cache;                         // For each GPU of the pool that prefills.
};

// It refers to `setup`, and names no checkpoint.
serving::Launch LaunchOf(const serving::ServingSetup& setup, const serving::Workload& workload, const ServingPlan& plan,
                         const LaunchChoices& choices = {});

}  // namespace podplan::plan
