// The splits that a training search considers.
#pragma once

#include <optional>
#include <vector>

#include "plan/training/question.h"
#include "training/frameworks/rules.h"
#include "training/setting.h"

namespace podplan::plan {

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
