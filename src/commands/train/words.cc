#include "commands/train/words.h"

#include <algorithm>

namespace podplan::commands {

int IdleGpus(const plan::TrainingRow& row, const plan::TrainingPlan& plan) {
  const int held = row.question.run.deadline ? 0 : row.gpus;
  return std::max(held, plan.placement.billed_gpus) - plan.split.gpus();
}

std::string ReasonOf(const plan::TrainingRow& row) {
  if (row.outcome.no_split) return "no split: " + row.outcome.no_split->reason;
  if (!row.plan().estimate.fits) return "does not fit";
  if (!row.plan().refusal.empty()) return row.plan().refusal;
  return row.late ? "misses the deadline" : row.cause;
}

std::vector<PlacedGroup> GroupsOf(const hardware::System& system, const training::TrainingSplit& split) {
  std::vector<PlacedGroup> groups;
  for (const auto& [name, group] : {std::pair{"TP", TensorGroup(split)},
                                    {"CP", ContextGroup(split)},
                                    {"EP", ExpertGroup(split)},
                                    {"DP", DataGroup(split)},
                                    {"PP", PipelineGroup(split)}}) {
    if (group.count > 1) groups.push_back({name, group.count, LevelOf(system, group).name});
  }
  return groups;
}

}  // namespace podplan::commands
