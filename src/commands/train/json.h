// The answer of `train` for one size of job, in the shape that commands/plan_json.h describes.
#pragma once

#include <optional>
#include <vector>

#include "commands/command.h"
#include "plan/training/search.h"

namespace podplan::commands {

// What turns a step time into the time and cost of a whole run.
struct RunLength {
  std::optional<double> tokens;
  std::optional<double> price;  // Of a GPU-hour.
};

// A plan's split and headline figures, as in a row of a curve.
Value PlanSummary(const training::Setting& setting, const plan::TrainingPlan& plan, const RunLength& run);

struct SearchedJob {
  training::Setting setting;
  plan::TrainingPins pins;
  std::vector<plan::TrainingPlan> ranked;         // From plan::Rank().
  double splits = 0;                              // That were priced.
  std::optional<plan::TrainingPlan> passed_over;  // By PreferRoom().
};

// Where the quickest plan fits by less than the memory model's error and one with room is a little slower, ranks only
// those with room.
void PreferRoom(SearchedJob& job);

// Sets `plans`, `rejected`, `flips`, `remedy` and `tie_margin`, and adds warnings. The answer is negative if its best
// plan would not start.
void AddPlans(const SearchedJob& job, const RunLength& run, const evidence::Constants* pool_constants,
              const Context& context, Answer& answer);

}  // namespace podplan::commands
