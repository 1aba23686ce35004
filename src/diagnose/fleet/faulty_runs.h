// Which runs a calibration should not learn from.
#pragma once

#include <string>
#include <vector>

#include "diagnose/nccl/run.h"
#include "diagnose/nccl/troubleshooting.h"
#include "evidence/constants.h"
#include "hardware/system.h"

namespace podplan::diagnose {

// For each run, a clause that says what is wrong with it, or nothing. If all are slower than `system`, which may be
// null, that is no fault: it is what a calibration is for.
std::vector<std::string> FaultsOf(const std::vector<Run>& runs, const hardware::System* system,
                                  const evidence::Constants& constants, const Troubleshooting& troubleshooting);

}  // namespace podplan::diagnose
