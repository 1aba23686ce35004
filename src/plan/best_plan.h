// What every planner's `BestPlan(job, system, gpus)` returns beside its own kind of plan, for callers that compare
// hardware and need not know the kind of job.
#pragma once

#include <string>

#include "evidence/basis.h"
#include "plan/compare.h"

namespace podplan::plan {

struct PlanSummary {
  std::string obstacle;  // Why no plan works; empty where one does.
  std::string split;     // Of the best plan or, with an obstacle, of the nearest.
  int gpus = 0;          // That the plan uses.
  double score = 0;      // By the job's goal; higher is better, and 0 with an obstacle.
  double tokens_per_s = 0;
  evidence::Basis basis = evidence::Basis::kIdeal;
  evidence::Spread spread;

  bool works() const { return obstacle.empty(); }
  Contender AsContender(double burden = 0) const { return {score, spread, basis, burden}; }
};

}  // namespace podplan::plan
