// The report of `train`. The chosen row has a plan.
#pragma once

#include <string>
#include <vector>

#include "commands/view.h"
#include "plan/training/answer.h"

namespace podplan::commands {

Document TrainReport(const plan::TrainingAnswer& answer);
void WarnOfTraining(const plan::TrainingAnswer& answer, std::vector<std::string>& warnings);

}  // namespace podplan::commands
