// Finds the quickest splits of a training job, by branch and bound.
#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "plan/training/plan.h"
#include "plan/training/space.h"

namespace podplan::plan {

// Walks one space. It prices a split only where a floor on its time and one on its memory leave it a chance.
class TrainingSearch {
 public:
  // `model` is of the space's setting. Searches of one setting share it, and so what it has worked out.
  TrainingSearch(TrainingSpace& space, training::StepModel& model, const RunLength& run);

  // The splits that fit, by pace: all that might lead, and enough more for `shapes` shapes if
  // those are not half again as slow. Of a shape's splits it keeps the quickest of each kind, by sharding, schedule and
  // room to spare. Nothing as slow as `limit` is kept.
  std::vector<PricedSplit> Quickest(int shapes, Seconds limit = kNoLimit);

  // The split that needs least memory; empty if there is no split at all.
  std::optional<PricedSplit> Leanest();

  int priced() const { return priced_; }

 private:
  static constexpr Seconds kNoLimit{std::numeric_limits<double>::max()};

  double Kept(int gpus) const;
  void Walk();
  double Promise(const training::TrainingSplit& layer, int micro_batch_priced);
  void VisitLayer(const training::TrainingSplit& layer);
  void VisitKernels(training::TrainingSplit split, const training::Floor& floor);
  void VisitShape(const training::TrainingSplit& shape, const training::Floor& floor);
  void VisitSchedule(const training::TrainingSplit& scheduled, const training::Floor& floor,
                     const std::vector<int>& segments);
  bool VisitSplit(const training::TrainingSplit& split);
  bool MayFit(Bytes needed);
  void Keep(const PricedSplit& priced);

  TrainingSpace& space_;
  training::StepModel& model_;
  const RunLength& run_;
  Bytes checkpoint_;
  Bytes roomy_;                  // The most that a split with room to spare needs.
  double most_useful_gpus_ = 0;  // No job in the space keeps more GPUs' worth of its work.
  int priced_ = 0;

  // What a split must beat to be worth pricing. The first falls as quick splits are found, the second as lean ones are.
  Seconds most_pace_;
  Bytes most_memory_;
  bool cramped_ = false;  // Some split of the layer in hand was short of memory, or of room to spare.
  int shapes_ = 0;        // 0 while it looks for the leanest.
  std::vector<PricedSplit> kept_;
};

}  // namespace podplan::plan
