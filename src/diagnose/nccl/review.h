// A pile of runs, each judged alone and against the others.
#pragma once

#include <vector>

#include "diagnose/nccl/diagnosis.h"
#include "diagnose/nccl/fleet.h"

namespace podplan::diagnose {

struct Review {
  std::vector<Judged> runs;
  std::vector<Fleet> fleets;

  Verdict verdict() const;

  // By verdict; degraded runs slowest first; the rest as they came.
  std::vector<const Judged*> WorstFirst() const;
};

// Throws InputError if `reference` fits none of the runs, since a health check must not pass for that. The result
// points into `reference`.
Review ReviewRuns(std::vector<Run> runs, const Reference& reference, const Troubleshooting& troubleshooting);

}  // namespace podplan::diagnose
