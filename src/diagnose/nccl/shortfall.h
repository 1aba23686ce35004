#pragma once

#include "diagnose/nccl/comparison.h"
#include "diagnose/nccl/finding.h"

namespace podplan::diagnose {

// `system` may be null.
bool CrossesNetwork(const Run& run, const hardware::System* system);

// Whether a host lists fewer RDMA devices than the run should have used.
bool LacksNics(const Run& run, const Expectation& expectation);

// Gives a finding of low bandwidth the causes that the log shows, and the symptom for whatever gap they leave.
void ExplainShortfall(const Run& run, const Comparison& comparison, Finding& finding);

// The same for a gap that may be no fault.
void ExplainLag(const Run& run, const Comparison& comparison, bool ring_like, Finding& finding);

}  // namespace podplan::diagnose
