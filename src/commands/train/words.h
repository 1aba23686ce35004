// What the JSON and the report of `train` both say.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plan/training/answer.h"

namespace podplan::commands {

// Of those asked for, or of the plan's own racks if they are more.
int IdleGpus(const plan::TrainingRow& row, const plan::TrainingPlan& plan);

// Why a row has no plan that works, or else its main loss.
std::string ReasonOf(const plan::TrainingRow& row);

struct PlacedGroup {
  std::string_view name;  // "TP".
  int ranks = 1;
  std::string level;  // That its traffic crosses.
};

// Those of more than one rank.
std::vector<PlacedGroup> GroupsOf(const hardware::System& system, const training::TrainingSplit& split);

}  // namespace podplan::commands
