// Why plans other than the best lost.
#pragma once

#include <optional>
#include <vector>

#include "plan/reasons.h"
#include "plan/serving/search.h"

namespace podplan::plan {

// What stops every plan of `family`, none of which meets `aim`, told by its nearest miss. Empty if the family has no
// members.
std::optional<Rival> Obstacle(ServingSearch& search, const Aim& aim, const PlanFamily& family = {});

// The best of each obvious alternative to `best`: plain TP at each size up to two nodes, and the opposite choice of
// PP, attention DP, EP, CP and mode. With no `best`, only the plain ones.
std::vector<Rival> Rivals(ServingSearch& search, const Aim& aim, const std::optional<ServingPlan>& best);

}  // namespace podplan::plan
