// ServingPinOptions and ReadPins of commands/serve/job.h.
#include <fmt/core.h>

#include <array>

#include "base/error.h"
#include "base/format.h"
#include "base/quantity.h"
#include "commands/serve/job.h"
#include "commands/serving_inputs.h"

namespace podplan::commands {
namespace {

using plan::Mode;
using plan::PoolPins;

constexpr int kLargestPin = 4096;

struct Dimension {
  const char* name;
  std::optional<int> PoolPins::*pin;
  const char* help;
};
constexpr std::array<Dimension, 6> kDimensions = {{{"tp", &PoolPins::tp, "the attention TP"},
                                                   {"pp", &PoolPins::pp, "the pipeline stages"},
                                                   {"ep", &PoolPins::ep, "the expert parallelism"},
                                                   {"attention-dp", &PoolPins::attention_dp, "the attention DP"},
                                                   {"cp", &PoolPins::cp, "the decode CP"},
                                                   {"replicas", &PoolPins::replicas, "the number of replicas"}}};

// `prefix` is "prefill-" for the prefill pool, which has no decode CP.
bool Applies(const Dimension& dimension, const std::string& prefix) {
  return prefix.empty() || dimension.pin != &PoolPins::cp;
}

void AddPinOptions(const std::string& prefix, std::vector<Option>& options) {
  for (const Dimension& dimension : kDimensions) {
    if (!Applies(dimension, prefix)) continue;
    options.push_back({.name = prefix + dimension.name,
                       .type = Type::kInteger,
                       .help = fmt::format("Pin {}{}", dimension.help, prefix.empty() ? "" : " of the prefill pool"),
                       .most = dimension.pin == &PoolPins::replicas ? double{kMostGpus} : kLargestPin});
  }
}

PoolPins ReadPoolPins(const Args& args, const std::string& prefix, const plan::ServingJob& job) {
  const model::Model& model = job.model;
  PoolPins pins;
  for (const Dimension& dimension : kDimensions) {
    if (Applies(dimension, prefix)) pins.*dimension.pin = args.Find<int>(prefix + dimension.name);
  }
  if (pins.tp) RequireTp(model, *pins.tp, "--" + prefix + "tp");
  if (pins.ep > 1 && !model.has_experts())
    throw InputError("--" + prefix + "ep", "this model has no experts", "Leave it out");
  if (pins.pp > model.layers()) {
    throw InputError("--" + prefix + "pp", fmt::format("is more than the model's {}", Counted(model.layers(), "layer")),
                     "Use fewer stages");
  }
  if (pins.tp && pins.cp && *pins.tp % *pins.cp != 0)
    throw InputError("--cp", "must divide --tp", "Decode CP regroups the GPUs of a TP group");
  if (pins.tp && pins.attention_dp && pins.ep && *pins.tp * *pins.attention_dp % *pins.ep != 0) {
    throw InputError("--" + prefix + "ep",
                     fmt::format("must divide TP × attention DP, which is {}", *pins.tp * *pins.attention_dp),
                     "EP regroups those same GPUs");
  }
  if (pins.replicas && *pins.replicas <= job.spare) {
    throw InputError("--" + prefix + "replicas", "leaves no replica at work", "It counts the spare ones too");
  }
  return pins;
}

// Pinned replicas describe one pool, unless the second is mentioned.
std::optional<Mode> ReadMode(const Args& args, const plan::ServingJob& job) {
  const bool one_phase = args.Declares("phase") && args.Given("phase");
  if (one_phase) args.Exclude("phase", "mode");
  const char* flag = one_phase ? "phase" : "mode";
  const std::optional<Mode> mode = args.Find(flag, plan::kModes);
  if (mode == Mode::kPrefill && job.pins.cp > 1)
    throw InputError("--cp", "a prefill pool has no decode CP", "Leave it out");
  if (job.prefill_pins == PoolPins()) return !mode && job.pins.replicas ? Mode::kAggregated : mode;
  if (mode && mode != Mode::kDisaggregated) {
    throw InputError(fmt::format("--{}", flag), fmt::format("{} has no second pool to pin", plan::kModes[*mode]),
                     "Leave out the --prefill options; --tp and its kin pin the one pool");
  }
  return Mode::kDisaggregated;
}

}  // namespace

std::vector<Option> ServingPinOptions() {
  std::vector<Option> options = {{.name = "mode",
                                  .type = Type::kChoice,
                                  .help = "Pin prefill and decode to the same GPUs, or to separate pools",
                                  .choices = {"aggregated", "disaggregated"}},
                                 {.name = "phase",
                                  .type = Type::kChoice,
                                  .help = "Size one of the separate pools on its own",
                                  .choices = {"decode", "prefill"}}};
  AddPinOptions("", options);
  AddPinOptions("prefill-", options);
  return InGroup("Pins", options);
}

void ReadPins(const Args& args, plan::ServingJob& job) {
  job.pins = ReadPoolPins(args, "", job);
  job.prefill_pins = ReadPoolPins(args, "prefill-", job);
  job.mode = ReadMode(args, job);
}

}  // namespace podplan::commands
