#include "commands/serve/job.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/format.h"
#include "base/quantity.h"
#include "commands/inputs.h"
#include "plan/serving/splits.h"

namespace podplan::commands {
namespace {

using plan::Goal;

constexpr double kMostUsers = 1e8;

Option LengthOption(const char* name, const char* help, const char* fallback = "") {
  return {.name = name, .type = Type::kInteger, .help = help, .fallback = fallback, .most = kMostTokens};
}

// A command may leave out options that make no sense for it.
template <typename T>
std::optional<T> IfDeclared(const Args& args, std::string_view name) {
  return args.Declares(name) ? args.Find<T>(name) : std::nullopt;
}

std::optional<double> ReadP95(const Args& args, const std::string& name) {
  const auto p95 = args.Find<double>(name + "-p95");
  if (const auto mean = args.Get<double>(name); p95 && *p95 < mean) {
    throw InputError(fmt::format("--{}-p95", name), fmt::format("is below the mean of {} tokens", FormatNumber(mean)),
                     fmt::format("Raise it, or lower --{}", name));
  }
  return p95;
}

serving::Workload ReadWorkload(const Args& args) {
  if (!args.Declares("input")) return {};
  serving::Workload workload{.input = args.Get<double>("input"),
                             .output = args.Get<double>("output"),
                             .input_p95 = ReadP95(args, "input"),
                             .output_p95 = ReadP95(args, "output"),
                             .prefix_hit = args.Find<double>("prefix-hit").value_or(0),
                             .requests = IfDeclared<double>(args, "requests")};
  if (args.Declares("arrivals")) workload.arrivals = args.Get("arrivals", serving::kArrivals);
  return workload;
}

// Requests with no rate and no limit on users are one wave.
void ReadLoad(const Args& args, plan::Aim& aim) {
  aim.requests_per_s = args.Find<double>("rate");
  if (!args.Declares("concurrency")) return;
  args.Exclude("rate", "concurrency");
  if (aim.requests_per_s) return;
  aim.concurrency = args.Find<int>("concurrency");
  if (const auto requests = args.Find<int>("requests")) {
    aim.concurrency = std::min(*requests, aim.concurrency.value_or(*requests));
  }
  if (aim.concurrency && args.Given("arrivals")) {
    throw InputError("--arrivals", "does not apply to users, who each send a request when their last one ends",
                     "Give --rate, or leave it out");
  }
}

Goal ReadGoal(const Args& args, const plan::Aim& aim) {
  const Goal unpriced = aim.requests_per_s ? Goal::kGpus : Goal::kThroughput;
  if (!args.Declares("goal")) return unpriced;
  const Goal goal = args.Find("goal", plan::kGoals).value_or(args.Given("price") ? Goal::kCost : unpriced);
  if (goal == Goal::kCost && !args.Given("price")) {
    throw InputError("--goal", "cost needs the price of a GPU-hour", "Add --price");
  }
  if (goal == Goal::kGpus && !aim.has_load() && args.Declares("rate")) {
    throw InputError("--goal", "gpus needs a load to carry", "Add --rate or --concurrency");
  }
  if (goal == Goal::kThroughput && aim.requests_per_s) {
    throw InputError("--goal", "--rate already fixes the throughput", "Choose gpus, cost or latency");
  }
  return goal;
}

plan::Aim ReadAim(const Args& args, const plan::ServingJob& job) {
  plan::Aim aim;
  for (const plan::Target& target : plan::kTargets) aim.*target.limit = args.Find<Seconds>(target.flag);
  if (args.Declares("rate")) ReadLoad(args, aim);
  aim.goal = ReadGoal(args, aim);
  if (aim.goal == Goal::kLatency && !aim.has_load()) aim.concurrency = 1;

  const bool timed = aim.tpot || aim.tpot_p99;
  if (job.mode == plan::Mode::kPrefill) {
    if (timed)
      throw InputError(aim.tpot ? "--tpot" : "--tpot-p99", "a prefill pool makes only first tokens", "Give --ttft");
    return aim;
  }
  const bool filled = aim.goal == Goal::kThroughput && args.Declares("goal") && args.Given("goal");
  aim.tpot_assumed = !timed && !filled && !aim.has_load();
  if (aim.tpot_assumed) aim.tpot = plan::kUsualTpot;
  return aim;
}

}  // namespace

std::vector<Option> InGroup(const std::string& group, std::vector<Option> options) {
  for (Option& option : options) option.group = group;
  return options;
}

std::vector<Option> ServingOptions() {
  const auto target = [](const char* name, const char* help) { return Option{name, Type::kTime, help}; };
  std::vector<Option> options =
      InGroup("Requests", {LengthOption("input", "Mean tokens in a prompt", "2000"),
                           LengthOption("output", "Mean tokens in a reply", "500"),
                           LengthOption("input-p95", "95th percentile of the prompts; by default all are equal"),
                           LengthOption("output-p95", "95th percentile of the replies; by default all are equal"),
                           {.name = "prefix-hit",
                            .type = Type::kShare,
                            .help = "Share of the prompt tokens that the prefix cache already holds, as in 80%",
                            .least = 0,
                            .most = 1}});
  for (const std::vector<Option>& more :
       {InGroup("Targets", {target("ttft", "Mean time to first token, as in 2s"),
                            target("tpot", "Mean time per output token; with no load or --goal, 50ms by default"),
                            target("ttft-p99", "Time to first token that 99% of requests keep within"),
                            target("tpot-p99", "Time per output token that 99% of requests keep within")}),
        EngineSettingOptions()}) {
    options.insert(options.end(), more.begin(), more.end());
  }
  return options;
}

std::vector<Option> ServingLoadOptions() {
  return InGroup(
      "Load", {{.name = "rate",
                .type = Type::kNumber,
                .help = "Requests a second to carry; by default as many as the targets allow",
                .least = plan::kLeastRate,
                .most = 1e8},
               {.name = "arrivals",
                .type = Type::kChoice,
                .help = "Whether a rate's requests come at random or evenly spaced",
                .fallback = "poisson",
                .choices = serving::kArrivals.All()},
               {.name = "concurrency",
                .type = Type::kInteger,
                .help = "In place of a rate, users who start at once and each keep one request open, as in a benchmark",
                .most = kMostUsers},
               {.name = "requests",
                .type = Type::kInteger,
                .help = "Requests in the whole run; ten for each user by default. On its own, one wave of so many",
                .most = kMostUsers},
               {.name = "spare",
                .type = Type::kInteger,
                .help = "Replicas of each pool that may be down while the rest carry the load",
                .fallback = "0",
                .least = 0,
                .most = 1024}});
}

int ReadGpus(const Args& args, const plan::ServingJob& job, bool open) {
  const bool pools = job.mode == plan::Mode::kDisaggregated;
  const double pinned = job.pins.least_gpus(job.spare) + (pools ? job.prefill_pins.least_gpus(job.spare) : 0);
  const double usual = open ? std::min(plan::kOpenBudget, job.system.MostGpus()) : job.system.gpus_per_node;
  const int gpus =
      args.Find<int>("gpus").value_or(static_cast<int>(std::min<double>(std::max(usual, pinned), kMostGpus)));
  if (pinned > gpus) {
    throw InputError("--gpus",
                     fmt::format("{} take at least {} GPUs, not {}", pools ? "the two pools" : "the pinned sizes",
                                 FormatNumber(pinned), FormatNumber(gpus)),
                     "A replica takes TP × attention DP × PP GPUs");
  }
  if (gpus > job.system.MostGpus()) {
    throw InputError("--gpus",
                     fmt::format("{} joins at most {}", job.system.name, Counted(job.system.MostGpus(), "GPU")),
                     "Ask for fewer, or add a level to the system");
  }
  return gpus;
}

std::vector<double> ReadPrices(const Args& args, std::size_t systems) {
  std::vector<double> prices = args.List<double>("price");
  if (prices.empty() || prices.size() == systems) return prices;
  throw InputError("--price",
                   fmt::format("has {} for {}", Counted(static_cast<double>(prices.size()), "price"),
                               Counted(static_cast<double>(systems), "system")),
                   "Give one for each --system, in the same order");
}

plan::ServingQuestion ReadServingQuestion(const Args& args, const Context& context,
                                          std::vector<std::string>& warnings) {
  plan::ServingJob job{.model = LoadServedModel(args, context, warnings),
                       .engine = args.Get("engine", serving::kEngines),
                       .workload = ReadWorkload(args),
                       .spare = IfDeclared<int>(args, "spare").value_or(0),
                       .serving_constants = ConstantsUnlessIdeal(args, "serving"),
                       .collective_constants = ConstantsUnlessIdeal(args, "collective"),
                       .pool_constants = ConstantsUnlessIdeal(args, "pool")};
  WarnOfLongContext(job.model, job.workload.longest(), warnings);
  job.settings = ReadEngineSettings(args, job.model);
  job.settings.prefix_caching = job.workload.prefix_hit > 0;
  if (args.Declares("mode")) ReadPins(args, job);
  const plan::Aim aim = ReadAim(args, job);
  return {std::move(job), aim};
}

}  // namespace podplan::commands
