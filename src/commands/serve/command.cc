#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/format.h"
#include "base/quantity.h"
#include "base/text.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "commands/plan_json.h"
#include "commands/serve/job.h"
#include "commands/serve/launch.h"
#include "commands/serve/result.h"
#include "plan/serving/changes.h"

namespace podplan::commands {
namespace {

using plan::Mode;
using plan::ServingQuestion;

constexpr std::size_t kMostComparisons = 256;

int ReadGpus(const Args& args, const ServingQuestion& question) {
  const plan::ServingJob& job = question.job;
  const bool pools = job.mode == Mode::kDisaggregated;
  const double pinned = job.pins.least_gpus() + (pools ? job.prefill_pins.least_gpus() : 0);
  const bool open = question.aim.saves_gpus() && question.aim.has_load();
  const double usual = open ? std::min(plan::kOpenBudget, job.system.MostGpus()) : job.system.gpus_per_node;
  if (!open && args.Given("domain") && !args.Given("gpus"))
    throw InputError("--domain", "needs a number of GPUs to spread over the domains", "Add --gpus");
  const int gpus =
      args.Find<int>("gpus").value_or(static_cast<int>(std::min<double>(std::max(usual, pinned), kMostGpus)));
  if (pinned > gpus) {
    throw InputError("--gpus",
                     fmt::format("{} take at least {} GPUs, not {}", pools ? "the two pools" : "the pinned sizes",
                                 FormatNumber(pinned), FormatNumber(gpus)),
                     "A replica takes TP × attention DP × PP GPUs");
  }
  job.system.LevelSpanning(gpus);
  return gpus;
}

// One for each system and domain size.
std::vector<ServingQuestion> ReadQuestions(const Args& args, const Context& context,
                                           std::vector<std::string>& warnings) {
  ServingQuestion question = ReadServingQuestion(args, context, warnings);
  plan::ServingJob& job = question.job;
  const std::vector<hardware::System> systems = LoadSystems(args, context);
  const std::vector<double> prices = args.List<double>("price");
  if (!prices.empty() && prices.size() != systems.size()) {
    throw InputError("--price",
                     fmt::format("has {} for {}", Counted(static_cast<double>(prices.size()), "price"),
                                 Counted(static_cast<double>(systems.size()), "system")),
                     "Give one for each --system, in the same order");
  }
  std::vector<ServingQuestion> questions;
  for (std::size_t index = 0; index < systems.size(); ++index) {
    const hardware::System& system = systems[index];
    if (!prices.empty()) question.price = prices[index];
    for (const int domain : args.Given("domain") ? args.List<int>("domain") : std::vector{system.ScaleUpGpus()}) {
      if (questions.size() == kMostComparisons)
        throw InputError("--system",
                         fmt::format("with --domain makes more than the limit of {} comparisons", kMostComparisons));
      job.system = hardware::WithScaleUpDomain(system, domain);
      job.gpus = ReadGpus(args, question);
      questions.push_back(question);
    }
  }
  return questions;
}

// Whether --weights differs from the checkpoint.
bool Requantised(const Args& args, const Context& context, const model::Model& served) {
  std::vector<std::string> repeated;
  return args.Given("weights") && model::MainFormat(LoadModel(args, context, repeated)) != model::MainFormat(served);
}

void WarnOf(const plan::RatedPlan& plan, const plan::Aim& aim, std::vector<std::string>& warnings) {
  if (plan.score > 0 && !aim.tpot && !aim.ttft && !aim.concurrency && aim.goal != plan::Goal::kLatency) {
    warnings.emplace_back("With no --tpot or --ttft, replicas are filled however slow that makes them.");
  }
  if (!plan.confidence.unmeasured.empty()) {
    warnings.push_back(fmt::format(
        "No serving measurement backs {}, so these figures are extrapolated. Benchmark the plan before buying for it.",
        Join(plan.confidence.unmeasured, " or ")));
  }
}

Answer Serve(const Args& args, const Context& context) {
  std::vector<std::string> warnings;
  ServeResult result{.questions = ReadQuestions(args, context, warnings)};
  context.LimitWork(static_cast<double>(result.questions.size()), 24, "searches", "--system");
  if (result.questions.size() > 1) result.comparison = plan::CompareHardware(result.questions);
  result.chosen = result.comparison.ranks.top.value_or(0);

  const ServingQuestion& question = result.question();
  result.answer = plan::Answer(question);
  const bool requantised = Requantised(args, context, question.job.model);
  for (const plan::ListedPlan& plan : result.answer.plans) {
    result.launches.push_back(LaunchScript(*result.answer.setup, question.job.workload, plan, requantised));
  }
  if (!result.answer.plans.empty()) WarnOf(result.answer.plans.front(), question.aim, warnings);
  return {ServeJson(result), warnings, !result.answer.works(), ServeView(result)};
}

std::vector<Option> ServeOptions() {
  std::vector<Option> options = {ModelOption(),
                                 SystemOption(/*required=*/true, /*list=*/true),
                                 {.name = "gpus",
                                  .type = Type::kInteger,
                                  .help = "GPUs at hand; by default one node, or as many as --rate needs",
                                  .most = kMostGpus}};
  std::ranges::move(ServingOptions(), std::back_inserter(options));
  std::ranges::move(ServingLoadOptions(), std::back_inserter(options));
  options.insert(options.end(),
                 {{.name = "goal",
                   .type = Type::kChoice,
                   .help = "What to optimise; by default cost with --price, gpus with --rate, else throughput",
                   .choices = plan::kGoals.All()},
                  {.name = "price",
                   .type = Type::kNumber,
                   .help = "Price of a GPU-hour, one for each system",
                   .least = 1e-6,
                   .list = true}});
  std::ranges::move(ServingPinOptions(), std::back_inserter(options));
  options.insert(options.end(), {DomainOption(), SetOption(), IdealOption()});
  return options;
}

}  // namespace

std::vector<Command> ServeCommands() {
  return {{.name = "serve",
           .summary = "Find the best way to serve a model on these GPUs",
           .options = ServeOptions(),
           .examples =
               {"podplan serve --model Qwen/Qwen3-32B --system hgx-h100 --gpus 32 --input 4000 --output 1000 --ttft 2s "
                "--tpot 30ms",
                "podplan serve --model deepseek-ai/DeepSeek-V3 --system hgx-h200 --engine sglang --rate 50 --tpot 50ms",
                "podplan serve --model Qwen/Qwen3-32B --system hgx-h100,hgx-b200 --price 2.5,5 --tpot 20ms"},
           .run = Serve}};
}

}  // namespace podplan::commands
