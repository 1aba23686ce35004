// The benchmarks whose results would best confirm a plan.
#pragma once

#include <string>
#include <vector>

#include "plan/serving/answer.h"

namespace podplan::plan {

struct Benchmark {
  std::string purpose;  // "The planned load".
  Aim load;             // Users or a rate.
  int requests = 0;
  RatedPlan predicted;
};

// One user, the planned load, and more than that: they show the fixed cost of a pass, the plan itself, and where it
// saturates, and so also span what `calibrate` fits. They send equal requests with no shared prefix. None for a plan of
// one pool, which no client can load on its own.
std::vector<Benchmark> BenchmarksOf(const ServingQuestion& question, const ServingPlan& plan);

}  // namespace podplan::plan
