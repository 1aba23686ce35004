#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/format.h"
#include "base/quantity.h"
#include "base/text.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "commands/plan_json.h"
#include "commands/plan_view.h"
#include "commands/serve/job.h"
#include "commands/serve/launch.h"
#include "commands/serve/result.h"
#include "commands/serve_replay/command.h"

namespace podplan::commands {
namespace {

using plan::ServingQuestion;

constexpr std::size_t kMostComparisons = 256;

// One for each system and domain size.
std::vector<ServingQuestion> ReadQuestions(const Args& args, const Context& context,
                                           std::vector<std::string>& warnings) {
  ServingQuestion question = ReadServingQuestion(args, context, warnings);
  plan::ServingJob& job = question.job;
  const std::vector<hardware::System> systems = LoadSystems(args, context);
  const std::vector<double> prices = ReadPrices(args, systems.size());
  const bool open = question.aim.saves_gpus() && question.aim.has_load();
  if (!open && args.Given("domain") && !args.Given("gpus"))
    throw InputError("--domain", "needs a number of GPUs to spread over the domains", "Add --gpus");
  std::vector<ServingQuestion> questions;
  for (std::size_t index = 0; index < systems.size(); ++index) {
    const hardware::System& system = systems[index];
    if (!prices.empty()) question.price = prices[index];
    for (const int domain : args.Given("domain") ? args.List<int>("domain") : std::vector{system.ScaleUpGpus()}) {
      if (questions.size() == kMostComparisons)
        throw InputError("--system",
                         fmt::format("with --domain makes more than the limit of {} comparisons", kMostComparisons));
      job.system = hardware::WithScaleUpDomain(system, domain);
      job.gpus = ReadGpus(args, job, open);
      questions.push_back(question);
    }
  }
  return questions;
}

void WarnOf(const plan::ServingAnswer& answer, std::vector<std::string>& warnings) {
  if (answer.plans.empty()) return;
  const plan::ListedPlan& plan = answer.plans.front();
  const plan::Aim& aim = answer.aim;
  if (plan.score > 0 && !aim.tpot && !aim.tpot_p99 && aim.saves_gpus() && plan.tpot > plan::kUsualTpot) {
    warnings.emplace_back("With no --tpot, replicas are filled however slow that makes them.");
  }
  if (plan.score > 0 && aim.saves_gpus() && plan.mostly_idle()) {
    warnings.emplace_back(
        "Most replicas stand idle, since the targets are at the edge of what one lone request gets. "
        "Looser ones, --speculate or --weights may take far fewer GPUs.");
  }
  if (!plan.confidence.unmeasured.empty()) warnings.push_back(UnmeasuredWarning(plan.confidence.unmeasured));
}

Answer Serve(const Args& args, const Context& context) {
  std::vector<std::string> warnings;
  ServeResult result{.questions = ReadQuestions(args, context, warnings)};
  context.LimitWork(static_cast<double>(result.questions.size()), 24, "searches", "--system");
  if (result.questions.size() > 1) {
    result.comparison = plan::CompareHardware(result.questions, [&](double done) {
      if (context.progress) context.progress("Planning on each system", done);
    });
  }
  result.chosen = result.comparison.ranks.choice.value_or(0);

  ServingQuestion question = result.question();
  if (context.progress) question.job.progress = [&](double done) { context.progress("Ranking plans", done); };
  result.answer = plan::Answer(question);
  const LaunchWriter writer(args, context, question.job.model);
  for (const plan::ListedPlan& plan : result.answer.plans) {
    result.launches.push_back(writer.Script(plan::LaunchOf(*result.answer.setup, question.job.workload, plan)));
  }
  if (result.answer.works()) result.benchmarks = plan::BenchmarksOf(question, result.answer.plans.front());
  result.checkpoint = writer.checkpoint();
  WarnOf(result.answer, warnings);
  Answer answer{ServeJson(result), warnings, !result.answer.works(), ServeView(result)};
  writer.Deliver(result.launches.empty() ? "" : result.launches.front(), answer);
  return answer;
}

std::vector<Option> ServeOptions() {
  std::vector<Option> options = {
      ModelOption(),
      SystemOption(/*required=*/true, /*list=*/true),
      {.name = "gpus",
       .type = Type::kInteger,
       .help = "GPUs at hand; by default one node, or as many as --rate needs",
       .most = kMostGpus},
      {.name = "goal",
       .type = Type::kChoice,
       .help = "What to optimise; by default cost with --price, gpus with --rate, else throughput",
       .choices = plan::kGoals.All()},
      {.name = "price",
       .type = Type::kNumber,
       .help = "Price of a GPU-hour, one for each system",
       .least = 1e-6,
       .list = true}};
  for (const std::vector<Option>& more :
       {ServingLoadOptions(), ServingOptions(), ServingPinOptions(), LaunchOptions(),
        InGroup("Hardware", {DomainOption(), FabricOption(), SetOption(), IdealOption()})}) {
    options.insert(options.end(), more.begin(), more.end());
  }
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
                "podplan serve --model Qwen/Qwen3-32B --system hgx-h100,hgx-b200 --price 2.5,5 --tpot 20ms",
                "podplan serve --model deepseek-ai/DeepSeek-V3 --system hgx-b200 --input 60000 --output 800 "
                "--prefix-hit 90% "
                "--rate 10 --ttft-p99 5s --tpot 20ms --speculate mtp"},
           .run = Serve,
           .featured = {"gpus", "engine", "input", "output", "prefix-hit", "ttft", "tpot", "rate", "price", "set"}},
          ServeReplayCommand()};
}

}  // namespace podplan::commands
