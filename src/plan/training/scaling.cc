#include "plan/training/scaling.h"

namespace podplan::plan {

Scaling ScalingOf(const std::vector<std::optional<TrainingPlan>>& best) {
  Scaling scaling;
  const TrainingPlan* leanest = nullptr;
  for (std::size_t size = 0; size < best.size(); ++size) {
    std::optional<ScalingPoint>& point = scaling.points.emplace_back();
    if (!best[size] || !best[size]->estimate.fits) continue;
    const TrainingPlan& plan = *best[size];
    if (leanest == nullptr || plan.step() * plan.split.gpus() < leanest->step() * leanest->split.gpus())
      leanest = &plan;
    const double shrink = 1.0 * leanest->split.gpus() / plan.split.gpus();
    std::vector<Part<Seconds>> perfect = PartsOf(leanest->estimate.time);
    for (Part<Seconds>& part : perfect) part.amount *= shrink;
    point = {leanest->step() * shrink / plan.step(), LargestIncrease(perfect, PartsOf(plan.estimate.time))};
    if (point->efficiency >= kPayingEfficiency) scaling.largest_paying = size;
  }
  return scaling;
}

}  // namespace podplan::plan
