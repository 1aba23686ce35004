// The shell commands that start a serving plan. docs/serve.md names the engines' pages that the flags come from.
#pragma once

#include <string>

#include "plan/serving/plan.h"
#include "serving/setup.h"
#include "serving/split.h"

namespace podplan::commands {

// `requantised` says that the weights are served in another format than the checkpoint's.
std::string LaunchScript(const serving::ServingSetup& setup, const serving::Workload& workload,
                         const plan::ServingPlan& plan, bool requantised);

}  // namespace podplan::commands
