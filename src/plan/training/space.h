// The splits that a training search considers.
#pragma once

#include <optional>
#include <vector>

#include "training/rules.h"
#include "training/setting.h"

namespace podplan::plan {

// Dimensions that the user has fixed.
struct TrainingPins {
  std::optional<int> tp, cp, pp, ep, expert_tp, virtual_stages, micro_batch;
  std::optional<int> zero;  // Pinned alone, it shards over all of DP.
  std::optional<int> shard_copies;
  std::optional<training::Recompute> recompute;
  std::optional<training::CpMethod> cp_method;
  std::optional<bool> sequence_parallel;  // Has no effect at TP1, as in Megatron.
  std::optional<int> most_copy_gpus;      // A bound on CopyGpus().

  bool operator==(const TrainingPins&) const = default;
};

// The GPUs that one micro-batch passes through.
int CopyGpus(const training::TrainingSplit& split);

// The splits of one shape: every schedule with every set of options.
struct TrainingFamily {
  struct Schedule {
    int micro_batch = 1;
    int virtual_stages = 1;
  };
  std::vector<Schedule> schedules;
  std::vector<training::TrainingSplit> options;  // Whole but for the schedule.
};

// The last rule that stopped any candidate: where none is left, the best explanation of why.
struct TrainingObstacle {
  const training::Rule* rule = nullptr;
  training::TrainingSplit split;
};

struct TrainingSpace {
  std::vector<TrainingFamily> families;  // None is empty.
  double size = 0;                       // Splits in all of them.
  TrainingObstacle obstacle;
};

// Throws InputError where there are too many to search.
TrainingSpace Enumerate(const training::Setting& setting, const TrainingPins& pins);

// The same unless that is empty. Then the splits that the framework would refuse but that can be priced, breaking one
// rule where one is enough.
TrainingSpace EnumerateLeniently(const training::Setting& setting, const TrainingPins& pins);

}  // namespace podplan::plan
