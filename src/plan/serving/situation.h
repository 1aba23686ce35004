#pragma once

#include "evidence/situation.h"
#include "plan/serving/plan.h"
#include "serving/setup.h"

namespace podplan::plan {

// That of the replica that decodes, and what the deployment adds to it.
evidence::Situation SituationOf(const serving::ServingSetup& setup, const serving::Workload& workload,
                                const ServingPlan& plan);

}  // namespace podplan::plan
