// How a training job of a fixed batch scales over more GPUs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/training/search.h"

namespace podplan::plan {

// More GPUs stop paying once each does less than this share of the work that it does in the most efficient smaller job.
inline constexpr double kPayingEfficiency = 0.8;

struct ScalingPoint {
  double efficiency = 1;  // Against the most efficient size up to this one.
  std::string cause;      // The part of the step that accounts for most of the loss; empty for none.
};

struct Scaling {
  std::vector<std::optional<ScalingPoint>> points;  // Empty for a size at which nothing fits.
  std::optional<std::size_t> largest_paying;
};

// `best` has the best plan at each size, in increasing order of size.
Scaling ScalingOf(const std::vector<std::optional<TrainingPlan>>& best);

}  // namespace podplan::plan
