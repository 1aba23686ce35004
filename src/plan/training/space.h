// The splits that a training search considers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/training/question.h"
#include "training/frameworks/rules.h"

namespace podplan::plan {

// The GPUs that one micro-batch passes through.
int CopyGpus(const training::TrainingSplit& split);

// Why there is no split at all, and the option that most directly mends it.
struct NoSplit {
  std::string flag;
  std::string reason;
  const training::Rule* rule = nullptr;  // If it is a rule that is in the way.
};

// A tree, which a search walks from the top and cuts where it can. Each method takes a split that the one before it
// gave, and returns the ways to fill in more that the pins and the rules allow, the framework's usual choice first.
class TrainingSpace {
 public:
  using Splits = std::vector<training::TrainingSplit>;

  // For jobs on at most `gpus`. `setting` must outlive it.
  TrainingSpace(const training::Setting& setting, const TrainingPins& pins, int gpus,
                std::vector<const training::Rule*> waived = {});

  int gpus() const { return gpus_; }

  // What shapes a layer's work: TP, CP, EP, how each exchanges. Any of MicroBatches(), largest first, may go with each.
  Splits Layers();
  const std::vector<int>& MicroBatches() const { return micro_batches_; }

  // Recomputation and CUDA graphs.
  Splits Kernels(training::TrainingSplit split);

  // DP, largest first, and then PP, also largest first. AllowsShape() judges each pair.
  std::vector<int> Dps(const training::TrainingSplit& split) const;
  int MostStages(const training::TrainingSplit& split) const;
  int FewestStages() const { return pins_.pp.value_or(1); }
  bool AllowsShape(const training::TrainingSplit& split);

  // The schedule and its virtual stages.
  Splits Schedules(training::TrainingSplit split);

  // ZeRO, hybrid sharding, and Adam's moments: in FP32, and then, where that is a choice, in BF16.
  Splits Shardings(training::TrainingSplit split);

  // How the job lies on the system's racks.
  std::vector<int> Segments(const training::TrainingSplit& split) const;

  // With the split's DP, no PP and no schedule takes less time than this many passes of a micro-batch through the
  // model.
  double LeastPasses(const training::TrainingSplit& split) const;

  // No schedule of the shape has a smaller bubble, in micro-batches through one stage.
  double LeastBubble(const training::TrainingSplit& shape) const;

  // `shape` with the sharding that needs least memory, whether or not the rules allow it.
  training::TrainingSplit MostSharded(training::TrainingSplit shape) const;

  // After a walk that reached no split: the last rule that stopped any, or else what stops the most obvious one.
  NoSplit Obstacle();

 private:
  bool Allowed(const training::TrainingSplit& split, training::Scope scope);
  void AddExpertSplits(training::TrainingSplit split, Splits& splits) const;
  std::vector<int> ShardCopies(const training::TrainingSplit& split) const;
  int MostVirtualStages(int stages) const;

  const training::Setting& setting_;
  TrainingPins pins_;
  int gpus_;
  std::vector<const training::Rule*> waived_;
  std::vector<int> batch_divisors_;  // Largest first.
  std::vector<int> micro_batches_;
  std::vector<training::Schedule> schedules_;
  bool fills_bubbles_ = false;  // Some of those do.
  std::vector<bool> moments_;
  const training::Rule* obstacle_ = nullptr;
  training::TrainingSplit obstructed_;
};

}  // namespace podplan::plan
