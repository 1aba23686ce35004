#include "commands/serve/job.h"

#include <fmt/core.h>

#include <array>

#include "base/error.h"
#include "base/format.h"
#include "base/quantity.h"
#include "commands/inputs.h"
#include "commands/serving_inputs.h"

namespace podplan::commands {
namespace {

using plan::Goal;
using plan::Mode;
using plan::PoolPins;

constexpr int kLargestPin = 4096;

Option LengthOption(const char* name, const char* help, const char* fallback = "") {
  return {.name = name, .type = Type::kInteger, .help = help, .fallback = fallback, .most = kMostTokens};
}

std::optional<double> ReadP95(const Args& args, const std::string& name) {
  const auto p95 = args.Find<double>(name + "-p95");
  if (const auto mean = args.Get<double>(name); p95 && *p95 < mean) {
    throw InputError(fmt::format("--{}-p95", name), fmt::format("is below the mean of {} tokens", FormatNumber(mean)),
                     fmt::format("Raise it, or lower --{}", name));
  }
  return p95;
}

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
                       .most = dimension.pin == &PoolPins::replicas ? double{kMostGpus} : kLargestPin,
                       .group = "Pins"});
  }
}

PoolPins ReadPins(const Args& args, const std::string& prefix, const model::Model& model) {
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
  return pins;
}

// Pinned replicas describe one pool, unless the second is mentioned.
std::optional<Mode> ReadMode(const Args& args, const plan::ServingJob& job) {
  const std::optional<Mode> mode = args.Find("mode", plan::kModes);
  if (job.prefill_pins == PoolPins()) return !mode && job.pins.replicas ? Mode::kAggregated : mode;
  if (mode == Mode::kAggregated)
    throw InputError("--mode", "aggregated has no prefill pool to pin", "Leave out the --prefill options");
  return Mode::kDisaggregated;
}

plan::Aim ReadAim(const Args& args) {
  plan::Aim aim{.ttft = args.Find<Seconds>("ttft"), .tpot = args.Find<Seconds>("tpot")};
  if (args.Declares("rate")) {
    args.Exclude("rate", "concurrency");
    aim.concurrency = args.Find<int>("concurrency");
    aim.requests_per_s = args.Find<double>("rate");
  }
  if (!args.Declares("goal")) {
    aim.goal = aim.requests_per_s ? Goal::kGpus : Goal::kThroughput;
    return aim;
  }
  const Goal implied = args.Given("price") ? Goal::kCost : aim.requests_per_s ? Goal::kGpus : Goal::kThroughput;
  aim.goal = args.Find("goal", plan::kGoals).value_or(implied);
  if (aim.goal == Goal::kCost && !args.Given("price"))
    throw InputError("--goal", "cost needs the price of a GPU-hour", "Add --price");
  if (aim.goal == Goal::kGpus && !aim.has_load())
    throw InputError("--goal", "gpus needs a load to carry", "Add --rate or --concurrency");
  if (aim.goal == Goal::kThroughput && aim.requests_per_s)
    throw InputError("--goal", "--rate already fixes the throughput", "Choose gpus, cost or latency");
  if (aim.goal == Goal::kLatency && !aim.has_load()) aim.concurrency = 1;
  return aim;
}

}  // namespace

std::vector<Option> ServingOptions() {
  return {EngineOption(),
          WeightsOption(),
          KvOption(),
          LengthOption("input", "Mean tokens in a prompt", "2000"),
          LengthOption("output", "Mean tokens in a reply", "500"),
          LengthOption("input-p95", "95th percentile of the prompts, which sizes the KV cache"),
          LengthOption("output-p95", "95th percentile of the replies, which sizes the KV cache"),
          {.name = "ttft", .type = Type::kTime, .help = "Target for the mean time to first token, as in 2s"},
          {.name = "tpot", .type = Type::kTime, .help = "Target for the mean time per output token, as in 30ms"}};
}

std::vector<Option> ServingLoadOptions() {
  return {{.name = "concurrency",
           .type = Type::kInteger,
           .help = "Users over all replicas, each with one request open; by default as many as the targets allow",
           .most = 1e8},
          {.name = "rate",
           .type = Type::kNumber,
           .help = "Requests a second to carry, as a steady stream",
           .least = 1e-6,
           .most = 1e8}};
}

std::vector<Option> ServingPinOptions() {
  std::vector<Option> options = {{.name = "mode",
                                  .type = Type::kChoice,
                                  .help = "Pin prefill and decode to the same GPUs, or to separate pools",
                                  .choices = plan::kModes.All(),
                                  .group = "Pins"}};
  AddPinOptions("", options);
  AddPinOptions("prefill-", options);
  return options;
}

plan::ServingQuestion ReadServingQuestion(const Args& args, const Context& context,
                                          std::vector<std::string>& warnings) {
  plan::ServingJob job{.model = LoadServedModel(args, context, warnings),
                       .engine = args.Get("engine", serving::kEngines),
                       .workload = {args.Get<double>("input"), args.Get<double>("output"), ReadP95(args, "input"),
                                    ReadP95(args, "output")},
                       .serving_constants = ConstantsUnlessIdeal(args, "serving"),
                       .collective_constants = ConstantsUnlessIdeal(args, "collective"),
                       .pool_constants = ConstantsUnlessIdeal(args, "pool")};
  WarnOfLongContext(job.model, job.workload.longest(), warnings);
  const plan::Aim aim = ReadAim(args);
  job.opening_burst = !aim.requests_per_s;
  if (args.Declares("mode")) {
    job.pins = ReadPins(args, "", job.model);
    job.prefill_pins = ReadPins(args, "prefill-", job.model);
    job.mode = ReadMode(args, job);
  }
  return {std::move(job), aim};
}

}  // namespace podplan::commands
