// Finds the quickest split of a training job.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/reasons.h"
#include "plan/training/space.h"
#include "training/step.h"

namespace podplan::plan {

struct TrainingPlan {
  training::TrainingSplit split;
  training::Estimate estimate;

  Seconds step() const { return estimate.time.total(); }
};

// Plans that fit come first, by time. The others follow by memory, so that the first is the nearest to fitting.
bool Better(const training::Estimate& a, const training::Estimate& b);

// Prices every split of `space`, on all cores, and returns the best of each family, best first. The result does not
// depend on the number of threads.
std::vector<TrainingPlan> Rank(const training::Setting& setting, const TrainingSpace& space);

// The splits of `space` that fit and take less than `limit`, in order, as families of one schedule each.
TrainingSpace QuickerThan(Seconds limit, const training::Setting& setting, const TrainingSpace& space);

// The first of Rank(Enumerate()); empty where the rules leave nothing.
std::optional<TrainingPlan> BestPlan(const training::Setting& setting, const TrainingPins& pins);

// "TP8 CP2 PP16 DP64": the sizes above 1.
std::string ShapeName(const training::TrainingSplit& split);

// The sizes, then whatever else sets the split apart: "TP8 PP4 DP2, 5 virtual stages, micro-batch 1, ZeRO 1".
std::string SplitName(const training::TrainingSplit& split);

std::vector<Part<Seconds>> PartsOf(const training::StepTime& time);
std::vector<Part<Bytes>> PartsOf(const training::Memory& memory);

}  // namespace podplan::plan
