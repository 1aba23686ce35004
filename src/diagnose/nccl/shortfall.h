#pragma once

#include "diagnose/nccl/comparison.h"
#include "diagnose/nccl/finding.h"

namespace podplan::diagnose {

// Whether a host lists fewer RDMA devices than the run could use on `system`, which may be null.
bool LacksNics(const Run& run, const hardware::System* system);

// Gives a finding of low bandwidth its likely causes and next step: those that the debug lines show, or else those that
// fit the size of the gap.
void ExplainShortfall(const Run& run, const Comparison& comparison, Finding& finding);

// The same for a gap that may be no fault.
void ExplainLag(const Run& run, const Comparison& comparison, Finding& finding);

}  // namespace podplan::diagnose
