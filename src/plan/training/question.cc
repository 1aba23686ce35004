#include "plan/training/question.h"

namespace podplan::plan {

TrainingPins PinsOf(const training::TrainingSplit& split) {
  return {.tp = split.tp,
          .cp = split.cp,
          .pp = split.pp,
          .dp = split.dp,
          .ep = split.ep,
          .expert_tp = split.expert_tp,
          .virtual_stages = split.virtual_stages,
          .micro_batch = split.micro_batch,
          .zero = split.zero,
          .shard_copies = split.shard_copies,
          .recompute = split.recompute,
          .cp_method = split.cp_method,
          .sequence_parallel = split.sequence_parallel,
          .schedule = split.schedule,
          .dispatch = split.dispatch,
          .cuda_graphs = split.cuda_graphs,
          .bf16_moments = split.bf16_moments,
          .keep_to_racks = true};
}

training::Setting SettingOf(const TrainingQuestion& question, const hardware::System& system) {
  return {question.model, system, question.job, question.constants, question.collective_constants};
}

}  // namespace podplan::plan
