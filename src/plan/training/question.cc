#include "plan/training/question.h"

namespace podplan::plan {

TrainingPins PinsOf(const training::TrainingSplit& split) {
  return {.tp = split.tp,
          .cp = split.cp,
          .pp = split.pp,
          .ep = split.ep,
          .expert_tp = split.expert_tp,
          .virtual_stages = split.virtual_stages,
          .micro_batch = split.micro_batch,
          .zero = split.zero,
          .shard_copies = split.shard_copies,
          .recompute = split.recompute,
          .cp_method = split.cp_method,
          .sequence_parallel = split.sequence_parallel};
}

training::Setting SettingOf(const TrainingQuestion& question, const hardware::System& system, int gpus) {
  training::Setting setting{question.model, system, question.job, question.constants, question.collective_constants};
  setting.job.gpus = gpus;
  return setting;
}

}  // namespace podplan::plan
