// How many tokens to draft, and whether drafting pays.
#pragma once

#include <optional>
#include <vector>

#include "plan/serving/plan.h"

namespace podplan::plan {

// The best plan with so many drafted tokens.
struct DraftLength {
  int tokens = 0;  // 0 for no speculation.
  double acceptance = 1;
  std::optional<ServingPlan> plan;
};

// No speculation, and then the job's own length or each that the search tries. Empty for a job that does not speculate.
std::vector<DraftLength> DraftLengths(const ServingJob& job, const Aim& aim);

// `job` with the best of those lengths above 0, or the shortest if no plan works.
ServingJob WithBestLength(ServingJob job, const std::vector<DraftLength>& lengths);

// The same, which costs nothing where there is no length to choose.
ServingJob WithBestLength(ServingJob job, const Aim& aim);

// One replica of a plan, with its drafts and without.
struct DraftPayoff {
  struct Point {
    int running = 0;
    Seconds with, without;  // Time per output token.
  };
  std::vector<Point> points;      // From one request to as many as it has room for.
  std::optional<int> break_even;  // The fewest running requests at which drafting is no quicker.
};
DraftPayoff PayoffOf(const ServingJob& job, const ServingPlan& plan);

}  // namespace podplan::plan
