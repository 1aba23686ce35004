// The answer of `train` for one size of job, in the shape that commands/plan_json.h describes.
#pragma once

#include <optional>
#include <vector>

#include "commands/command.h"
#include "plan/training/best_plan.h"

namespace podplan::commands {

// A plan's split and headline figures, as in a row of a curve.
Value PlanRow(const training::Setting& setting, const plan::TrainingPlan& plan, const plan::RunLength& run);

struct SearchedJob {
  training::Setting setting;
  plan::TrainingPins pins;
  plan::TrainingOutcome outcome;
};

// Sets `plans`, `rejected`, `flips`, `remedy` and `tie_margin`, and adds warnings. The answer is negative if its best
// plan would not start.
void AddPlans(const SearchedJob& job, const plan::RunLength& run, const evidence::Constants* pool_constants,
              const Context& context, Answer& answer);

}  // namespace podplan::commands
