// The one training search, as every command asks it.
#pragma once

#include <optional>
#include <vector>

#include "plan/best_plan.h"
#include "plan/training/plan.h"
#include "plan/training/space.h"

namespace podplan::plan {

struct TrainingOutcome {
  PlanSummary summary;  // The score is tokens a second, with checkpoints and failures where there is a whole run.
  // The choice, then the quickest of other shapes. Where none fits it is the leanest split alone. A pinned split that
  // the framework refuses is priced too.
  std::vector<TrainingPlan> plans;
  std::optional<NoSplit> no_split;       // Set where `plans` is empty.
  std::optional<TrainingPlan> quickest;  // If that is not the choice, for its memory or for its evidence.
  double splits = 0;                     // That were priced.
  std::vector<PricedSplit> kept;         // All that TrainingSearch::Quickest() gave, to price again on another network.
};

PlanSummary SummaryOf(const TrainingPlan& plan);

inline constexpr int kShapesListed = 10;

// On at most `gpus`: a plan may leave some idle, and more never give a slower one. It lists up to `shapes` plans, and
// fewer take less time. Thread-safe.
TrainingOutcome BestPlan(const TrainingQuestion& question, const hardware::System& system, int gpus,
                         int shapes = kShapesListed);

// The same with a `model` of the question's setting on the system, which searches for several sizes can share.
TrainingOutcome BestPlan(const TrainingQuestion& question, training::StepModel& model, int gpus, int shapes);

// The first plan of BestPlan() if that works, without the cost of explaining why none does. `model` is of the
// question's setting on the system. Given a `pace`, it answers sooner, and only a plan of that pace or better is sure
// to be the best.
std::optional<TrainingPlan> WorkingPlan(const TrainingQuestion& question, training::StepModel& model, int gpus,
                                        std::optional<Seconds> pace = {});

// The fewest GPUs, up to `most` and in whole scale-up domains, whose plan finishes the question's run within
// `deadline`. With `surely`, the top of its range must.
std::optional<int> FewestGpus(const TrainingQuestion& question, const hardware::System& system, int most,
                              Seconds deadline, bool surely = false);

}  // namespace podplan::plan
