#pragma once

#include "base/value.h"
#include "plan/training/answer.h"

namespace podplan::commands {

// In the shape that commands/plan_json.h describes. The chosen row has a plan.
Value TrainJson(const plan::TrainingAnswer& answer);

}  // namespace podplan::commands
