// What a serving plan's figures rest on, and the factors within which they should fall.
#pragma once

#include "evidence/confidence.h"
#include "evidence/situation.h"
#include "plan/serving/plan.h"
#include "serving/setup.h"

namespace podplan::plan {

struct Confidence : evidence::Confidence {
  evidence::Spread tpot, ttft;
};

// That of ServingPlan::pool's replica, and what the deployment adds to it.
evidence::Situation SituationOf(const serving::ServingSetup& setup, const serving::Workload& workload,
                                const ServingPlan& plan);

Confidence ConfidenceIn(const serving::ServingSetup& setup, const serving::Workload& workload, const ServingPlan& plan);

// The shares within which two plans of one job tie. They are the same for all its plans.
struct TieMargins {
  double alike = 0;  // Between plans of one basis: the median error on measured jobs of its kind.
  // Between a calibrated plan and one with something unmeasured, which must still be ahead with both at the slow ends
  // of their ranges.
  double unlike = 0;
};
TieMargins TieMarginsOf(const serving::ServingSetup& setup);

}  // namespace podplan::plan
