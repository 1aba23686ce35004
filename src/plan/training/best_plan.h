// The one training search, as every command asks it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/best_plan.h"
#include "plan/training/question.h"
#include "plan/training/search.h"

namespace podplan::plan {

// Why there is no split at all, and the option that most directly mends it.
struct NoSplit {
  std::string flag;
  std::string reason;
};

struct TrainingOutcome {
  PlanSummary summary;  // The score is tokens a second.
  // The best of each shape, best first. Where none fits, or the framework refuses a pinned split, they are still
  // priced.
  std::vector<TrainingPlan> plans;
  std::optional<NoSplit> no_split;          // Set where `plans` is empty.
  std::optional<TrainingPlan> passed_over;  // Quicker than the first, but with too little memory to spare.
  double splits = 0;                        // That were priced.
  double mfu = 0;
};

// Thread-safe.
TrainingOutcome BestPlan(const TrainingQuestion& question, const hardware::System& system, int gpus);

// The memory model's error, as a share of the GPU's.
inline constexpr double kMemoryMargin = 0.03;

bool Roomy(const training::Setting& setting, const TrainingPlan& plan);
double Mfu(const training::Setting& setting, const TrainingPlan& plan);

// The rule by which the framework would refuse a pinned split.
std::optional<std::string> Refusal(const training::Setting& setting, const training::TrainingSplit& split);

}  // namespace podplan::plan
