#pragma once

#include <string>

#include "plan/training/answer.h"

namespace podplan::commands {

// The sentences that open the report of `train`. The chosen row has a plan.
std::string TrainHeadline(const plan::TrainingAnswer& answer);

}  // namespace podplan::commands
