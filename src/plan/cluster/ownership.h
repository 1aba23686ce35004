// What a cluster costs over the years that it is kept.
#pragma once

#include <optional>
#include <vector>

#include "plan/cluster/search.h"

namespace podplan::plan {

struct JobCost {
  double per_million_tokens = 0;
  std::optional<Seconds> run_time;  // These two are for training with a number of tokens.
  std::optional<double> per_run;
};

// The purchase and its electricity, at full power all the time. Space, staff and interest are left out.
struct Ownership {
  std::optional<double> energy;  // Empty without a price for it.
  double total = 0;
  double per_gpu_hour = 0;    // In which a job runs. Renting at less than this is cheaper.
  std::vector<JobCost> jobs;  // Each bears the share of the total that it has of the GPUs given out.
};

Ownership OwnershipOf(const ClusterQuestion& question, const Cluster& cluster);

}  // namespace podplan::plan
