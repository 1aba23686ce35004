#pragma once

#include "diagnose/fleet/assessment.h"
#include "diagnose/fleet/plan.h"

namespace podplan::diagnose {

// The runs that tell the remaining suspects apart, narrow a slow host down to a NIC, and cover what is hidden or
// untested. Each pairs a part in doubt with ones that passed. Empty if nothing is open.
TestPlan PlanFollowUp(const Assessment& assessment, HostShape shape);

}  // namespace podplan::diagnose
