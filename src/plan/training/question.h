// What a training search is asked, apart from the hardware.
#pragma once

#include <optional>

#include "training/goodput.h"
#include "training/setting.h"

namespace podplan::plan {

// Dimensions that the user has fixed. With TP, CP and PP all among them, DP takes exactly the remaining GPUs.
struct TrainingPins {
  std::optional<int> tp, cp, pp, dp, ep, expert_tp, virtual_stages, micro_batch;
  std::optional<int> zero;  // Pinned alone, it shards over all of DP.
  std::optional<int> shard_copies;
  std::optional<training::Recompute> recompute;
  std::optional<training::CpMethod> cp_method;
  std::optional<bool> sequence_parallel;  // Has no effect at TP1, as in Megatron.
  std::optional<training::Schedule> schedule;
  std::optional<training::Dispatch> dispatch;
  std::optional<bool> cuda_graphs;
  std::optional<bool> bf16_moments;
  std::optional<int> most_copy_gpus;  // A bound on CopyGpus().

  // Otherwise a pinned shape is a run on that many GPUs, which takes more racks than --gpus fills if its groups need
  // them.
  bool keep_to_racks = false;

  bool fix_shape() const { return tp && cp && pp; }
  bool operator==(const TrainingPins&) const = default;
};

// Pins that leave a search this split alone, but for how it lies on the racks.
TrainingPins PinsOf(const training::TrainingSplit& split);

// What turns a step time into the time and cost of a whole run.
struct RunLength {
  std::optional<double> tokens;
  std::optional<double> price;                       // Of a GPU-hour.
  std::optional<training::Reliability> reliability;  // Without it nothing fails, and no checkpoint is saved.
  std::optional<Seconds> deadline;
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
training::Setting SettingOf(const TrainingQuestion& question, const hardware::System& system);

}  // namespace podplan::plan
