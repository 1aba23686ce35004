// Explains training runs.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "diagnose/explain/explanation.h"
#include "diagnose/explain/inquiry.h"
#include "diagnose/explain/measurements.h"
#include "plan/training/best_plan.h"

namespace podplan::explain {

struct TrainingCase {
  plan::TrainingQuestion question;  // Its pins leave one split.
  hardware::System system;
  int gpus = 1;
  TrainingMeasurement measured;  // It has a step time.
  std::set<std::string> known;   // The flags that the files or the user gave. No hypothesis doubts those.

  Seconds data_wait;  // In every step.
  double pauses = 1;  // The mean step over the median one.
};

// Empty if the pins leave no split.
std::optional<plan::TrainingPlan> PlanOf(const TrainingCase& run);
std::optional<Prediction> PredictTraining(const TrainingCase& run);

// `runs` train one model with one framework on one system, and each can be predicted.
std::vector<Hypothesis<TrainingCase>> TrainingHypotheses(std::span<const TrainingCase> runs);
Explanation Explain(std::span<const TrainingCase> runs, Advice advice);

}  // namespace podplan::explain
