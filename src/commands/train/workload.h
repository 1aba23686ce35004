// A training job as a workload: its options and its search, for `train` and for commands that judge hardware by it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/args.h"
#include "commands/command.h"
#include "evidence/basis.h"
#include "plan/training/search.h"

namespace podplan::commands {

// --seq, --global-batch, --framework, --precision and --expert-imbalance. --global-batch has no default, so giving it
// can be what asks for a training workload.
std::vector<Option> TrainingOptions(bool required);

// From those options and --ideal. Throws InputError for a job that the framework or the system cannot run.
training::Setting ReadTrainingSetting(const Args& args, const model::Model& model, const hardware::System& system,
                                      int gpus);

// Throws InputError, naming the rule in the way, if `space` is empty.
void RequireCandidates(const training::Setting& setting, const plan::TrainingSpace& space);

// About two seconds' worth.
inline constexpr double kMostBoundedCandidates = 8e6;

// Refuses a bounded request that would price more than that.
void LimitCandidates(double candidates, const Context& context);

struct TrainingFigures {
  std::string split;
  bool fits = false;  // If not, these are the figures of the split that comes nearest.
  Seconds step;
  evidence::Spread spread;
  evidence::Basis basis = evidence::Basis::kIdeal;
  double mfu = 0;
  double tokens_per_s = 0;
};

TrainingFigures FiguresOf(const training::Setting& setting, const plan::TrainingPlan& plan);

// The whole search, with nothing pinned. Throws InputError if no split is possible.
TrainingFigures BestTraining(const Args& args, const Context& context, const model::Model& model,
                             const hardware::System& system, int gpus);

}  // namespace podplan::commands
