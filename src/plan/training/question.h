// What a training search is asked, apart from the hardware.
#pragma once

#include <optional>
#include <string>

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

// Pins that leave a search this split alone.
TrainingPins PinsOf(const training::TrainingSplit& split);

// What turns a step time into the time and cost of a whole run.
struct RunLength {
  std::optional<double> tokens;
  std::optional<double> price;  // Of a GPU-hour.
};

struct TrainingQuestion {
  model::Model model;
  training::TrainingJob job;
  TrainingPins pins;
  RunLength run;
  const evidence::Constants* constants = nullptr;  // As in training::Setting.
  const evidence::Constants* collective_constants = nullptr;
};

// Refers to `question` and `system`.
training::Setting SettingOf(const TrainingQuestion& question, const hardware::System& system, int gpus);

}  // namespace podplan::plan
