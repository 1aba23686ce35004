// What a serving search answers when its question is changed. Each change comes with the flags that make it, and names
// the plan that the changed question leads with.
#pragma once

#include <vector>

#include "plan/reasons.h"
#include "plan/serving/search.h"

namespace podplan::plan {

// The most productive plan for each GPU at a ladder of TPOT targets, quickest first. It keeps the aim's TTFT.
std::vector<ServingPlan> Front(ServingSearch& search, const Aim& aim);

// The changes of targets, lengths, formats and hardware under which another split or mode clearly beats that of `best`.
std::vector<Flip> Flips(ServingSearch& search, const Aim& aim, const ServingPlan& best);

// For an aim that no plan meets: the single changes after which one does, smallest first.
std::vector<Flip> Remedies(ServingSearch& search, const Aim& aim);

}  // namespace podplan::plan
