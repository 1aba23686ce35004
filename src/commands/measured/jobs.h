// From what files record, and the user's flags, to jobs that can be predicted.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "commands/args.h"
#include "commands/measured/models.h"
#include "commands/measured/predictors.h"
#include "diagnose/explain/serving.h"
#include "diagnose/explain/training.h"
#include "io/results/recorded_run.h"

namespace podplan::commands {

struct RunWithJob {
  io::RecordedRun recorded;  // With the figures that follow from the job, such as a step's time from torchtitan's rate.
  io::Flags flags;           // Of `serve` or `train`, without the model and the system.
  std::optional<FoundModel> model;
  std::string system;                // As --system would take it; empty if unknown.
  std::vector<std::string> assumed;  // What neither the files nor the user gave, and that matters: "--precision bf16".

  // Empty where it cannot be predicted. Then flags are missing, or else there is an obstacle.
  std::variant<std::monostate, explain::ServingCase, explain::TrainingCase> job;
  std::vector<std::string> missing;
  std::string obstacle;

  // Where ExplainSweeps put it, if it could be predicted.
  struct Place {
    std::size_t sweep = 0;
    std::size_t index = 0;
  };
  std::optional<Place> place;

  bool serves() const { return std::holds_alternative<explain::ServingMeasurement>(recorded.measured); }
  const Predictor& predictor() const { return serves() ? ServingPredictor() : TrainingPredictor(); }
  bool predictable() const { return job.index() != 0; }
};

struct NamedSystem {
  std::string typed;
  hardware::System system;
};

// The preset or file that a run's table or GPU names; empty if neither does.
std::string SystemNamedBy(const io::RecordedRun& run);

// The files' own word comes first, then `given`, then what the files only imply. The user's --model and `chosen` come
// before all. Throws InputError for a flag that applies to no run, or that a run's command refuses.
std::vector<RunWithJob> WithJobs(std::vector<io::RecordedRun> recorded, const io::Flags& given,
                                 const std::optional<NamedSystem>& chosen, Models& models, const Context& context);

// Runs of one deployment, by their indices, and what is concluded about them.
struct ExplainedSweep {
  std::vector<std::size_t> runs;
  explain::Explanation explanation;
};

// Slow sweeps first, and without the runs that cannot be predicted. Only the first few get `advice`.
std::vector<ExplainedSweep> ExplainSweeps(std::vector<RunWithJob>& runs, explain::Advice advice,
                                          const Context& context);

// "--tp 8 --input 2000".
std::string Spelt(const io::Flags& flags);

}  // namespace podplan::commands
