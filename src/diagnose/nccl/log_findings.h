// What a log shows with nothing to compare it against.
#pragma once

#include <vector>

#include "diagnose/nccl/finding.h"
#include "diagnose/nccl/profile.h"
#include "diagnose/nccl/run.h"
#include "hardware/system.h"

namespace podplan::diagnose {

// Why the run did not finish or measured nothing that can be believed, and its other warnings.
std::vector<Finding> Failures(const Run& run);

// Slow paths that NCCL reports having taken.
std::vector<Finding> TransportFindings(const Run& run);

// Those and what the shape of the curve shows, worst first. Explain() adds their causes.
std::vector<Finding> LogFindings(const Run& run);

// What often puzzles people in a healthy table. `system` may be null.
std::vector<Finding> Surprises(const Run& run, const Profile& profile, const hardware::System* system);

}  // namespace podplan::diagnose
