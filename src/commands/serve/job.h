// A serving job as the options of a command describe it. `serve` and `fabric compare` share them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/args.h"
#include "commands/command.h"
#include "evidence/basis.h"
#include "hardware/system.h"
#include "plan/serving/plan.h"

namespace podplan::commands {

// --engine, --weights, --kv, the lengths, --ttft and --tpot. A command that takes them also declares ModelOption() and
// IdealOption().
std::vector<Option> ServingOptions();

// From those options, with nothing pinned and no system or GPUs yet.
plan::ServingJob ReadServingJob(const Args& args, const Context& context, std::vector<std::string>& warnings);

// The most throughput within --ttft and --tpot.
plan::Aim ReadTargets(const Args& args);

// What a plan's figures rest on, and the factors within which they should fall.
struct Confidence {
  evidence::Basis basis = evidence::Basis::kIdeal;
  evidence::Spread tpot, ttft;
  std::vector<std::string> unmeasured;  // What makes it extrapolated: "pipeline stages".
};
Confidence ConfidenceIn(const plan::ServingPlan& plan, const serving::ServingSetup& setup);

struct ServingSummary {
  std::string split;
  double tokens_per_s = 0;  // Output tokens, over all the GPUs.
  Seconds tpot, ttft;
  Confidence confidence;
};

// The best plan for `job` on `gpus` of `system`; empty if none fits and meets the aim.
std::optional<ServingSummary> BestServing(plan::ServingJob job, const plan::Aim& aim, const hardware::System& system,
                                          int gpus);

}  // namespace podplan::commands
