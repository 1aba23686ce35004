#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/format.h"
#include "base/quantity.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "commands/plan_json.h"
#include "commands/train/json.h"
#include "commands/train/question.h"
#include "commands/train/view.h"
#include "training/frameworks/traits.h"

namespace podplan::commands {
namespace {

using plan::Sweep;

constexpr std::size_t kMostCases = 64;

// In increasing order, each once.
std::vector<int> Sizes(const Args& args, const std::string& name) {
  std::vector<int> sizes = args.List<int>(name);
  std::ranges::sort(sizes);
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  return sizes;
}

// The one option that is a list, if any.
Sweep ReadSweep(const Args& args) {
  Sweep sweep = Sweep::kNone;
  std::string listed;
  const auto consider = [&](const std::string& flag, std::size_t count, Sweep kind) {
    if (count <= 1) return;
    if (count > kMostCases)
      throw InputError(flag, fmt::format("{} values are more than {}", count, kMostCases), "List fewer");
    if (!listed.empty())
      throw InputError(flag, fmt::format("cannot be a list when {} is one", listed), "Vary one of the two at a time");
    sweep = kind;
    listed = flag;
  };
  consider("--gpus", Sizes(args, "gpus").size(), Sweep::kSizes);
  consider("--domain", Sizes(args, "domain").size(), Sweep::kDomains);
  consider("--system", args.List<std::string>("system").size(), Sweep::kSystems);
  return sweep;
}

std::optional<Seconds> ReadDeadline(const Args& args, Sweep sweep) {
  if (!args.Given("deadline")) {
    if (!args.Given("gpus"))
      throw InputError("--gpus", "is needed", "Give a number of GPUs, or --tokens and --deadline to find it");
    return std::nullopt;
  }
  if (!args.Given("tokens")) throw InputError("--deadline", "has no run to apply to", "Add --tokens, such as 15T");
  if (sweep == Sweep::kSizes)
    throw InputError("--gpus", "cannot be a list with --deadline", "Give the most that you can have, or leave it out");
  return args.Find<Seconds>("deadline");
}

std::vector<plan::TrainingCase> ReadCases(const Args& args, const Context& context, plan::TrainingQuestion question) {
  const std::vector<hardware::System> systems = LoadSystems(args, context);
  const std::vector<double> prices = args.List<double>("price");
  if (!prices.empty() && prices.size() != systems.size()) {
    throw InputError("--price",
                     fmt::format("has {} for {}", Counted(static_cast<double>(prices.size()), "price"),
                                 Counted(static_cast<double>(systems.size()), "system")),
                     "Give one for each --system, in the same order");
  }
  std::vector<plan::TrainingCase> cases;
  for (std::size_t index = 0; index < systems.size(); ++index) {
    if (!prices.empty()) question.run.price = prices[index];
    for (const int domain : args.Given("domain") ? Sizes(args, "domain") : std::vector{systems[index].ScaleUpGpus()}) {
      const hardware::System system = WithScaleUpDomain(systems[index], domain);
      for (const int gpus : args.Given("gpus") ? Sizes(args, "gpus") : std::vector{system.MostGpus()}) {
        if (gpus > system.MostGpus()) {
          throw InputError("--gpus",
                           fmt::format("{} joins at most {}, not {}", system.name, Counted(system.MostGpus(), "GPU"),
                                       FormatNumber(gpus)),
                           "Use fewer, or add a level to the system file");
        }
        cases.push_back({question, system, gpus});
      }
    }
  }
  return cases;
}

// Such a run's days would be a meaningless figure, and the usual cause is a whole job's MTBF given for a GPU's.
void CheckFinishes(const plan::TrainingRow& row) {
  constexpr double kLeastGoodput = 0.01;
  const std::optional<plan::WholeRun>& run = row.plan().run;
  if (!run || !run->goodput || run->goodput->share >= kLeastGoodput) return;
  throw InputError(
      "--mtbf",
      fmt::format("a job of {} that fails every {} would spend over 99% of its time on failures",
                  Counted(row.plan().split.gpus(), "GPU"), Format(run->goodput->job_mtbf)),
      "Give the MTBF of one GPU, not of the job, and check the spares and the times to restart and repair");
}

Answer Train(const Args& args, const Context& context) {
  Answer answer;
  const Sweep sweep = ReadSweep(args);
  plan::TrainingQuestion question = ReadTrainingQuestion(args, LoadModel(args, context, answer.warnings));
  question.run.deadline = ReadDeadline(args, sweep);
  if (const auto asked = args.Find("framework", training::kFrameworks); asked && asked != question.job.framework) {
    answer.warnings.push_back(fmt::format("{} cannot build this model's layers, so the plan is for {}.",
                                          TraitsOf(*asked).title, TraitsOf(question.job.framework).title));
  }
  WarnOfLongContext(question.model, question.job.seq, answer.warnings);
  const auto progress = [&](double done) {
    if (context.progress) context.progress("Searching", done);
  };
  const plan::TrainingAnswer found =
      plan::Answer(ReadCases(args, context, std::move(question)), sweep, ConstantsUnlessIdeal(args, "pool"), progress);
  if (const std::optional<plan::NoSplit>& none = found.rows.back().outcome.no_split; found.row().outcome.no_split) {
    throw InputError(none->flag, none->reason,
                     none->flag == "--precision" ? "Use bf16" : "Change that or the number of GPUs, or pin less");
  }
  CheckFinishes(found.row());
  answer.negative = !found.row().works();
  answer.result = TrainJson(found);
  answer.report = TrainReport(found);
  WarnOfTraining(found, answer.warnings);
  return answer;
}

std::vector<Option> TrainOptions() {
  std::vector<Option> options = {ModelOption(),
                                 SystemOption(/*required=*/true, /*list=*/true),
                                 {.name = "gpus",
                                  .type = Type::kInteger,
                                  .help = "The most GPUs for the job; several give the scaling curve",
                                  .most = kMostGpus,
                                  .list = true}};
  std::ranges::move(TrainingOptions(true), std::back_inserter(options));
  options.push_back({.name = "deadline",
                     .type = Type::kTime,
                     .help = "Find the fewest GPUs that finish --tokens in this time, such as 30d",
                     .group = "Whole run"});
  std::ranges::move(TrainingRunOptions(), std::back_inserter(options));
  std::ranges::move(TrainingPinOptions(), std::back_inserter(options));
  for (Option option : {DomainOption(), SetOption(), FabricOption(), IdealOption()}) {
    option.group = "Hardware";
    options.push_back(option);
  }
  return options;
}

}  // namespace

std::vector<Command> TrainCommands() {
  const std::string job = "podplan train --model meta-llama/Llama-3.1-70B --system hgx-h100 --seq 8192 ";
  const std::string experts = "podplan train --model Qwen/Qwen3-235B-A22B --system gb200-nvl72 ";
  return {{.name = "train",
           .summary = "Find the best split for a training run, how long it takes, and how far it scales",
           .options = TrainOptions(),
           .examples = {job + "--gpus 256 --global-batch 512 --tokens 2T --price 2.5",
                        job + "--gpus 64,256,1024,4096,16384 --global-batch 512",
                        job + "--global-batch 2048 --tokens 15T --deadline 60d",
                        job + "--gpus 1 --global-batch 16 --lora 16 --weights int4",
                        experts + "--gpus 512 --global-batch 4096 --precision fp8 --domain 8,16,32,64"},
           .run = Train,
           .featured = {"gpus", "seq", "precision", "tokens", "price", "deadline", "mtbf", "lora", "set"}}};
}

}  // namespace podplan::commands
