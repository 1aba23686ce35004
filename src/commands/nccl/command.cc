#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/quantity.h"
#include "base/text.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "commands/nccl/runs.h"
#include "commands/nccl/view.h"
#include "diagnose/nccl/log_findings.h"
#include "diagnose/nccl/samples.h"
#include "diagnose/nccl/transcript.h"
#include "io/data.h"
#include "io/nccl/knowledge.h"

namespace podplan::commands {
namespace {

constexpr double kMostRowsServed = 200'000;

std::vector<diagnose::Run> LoadBaselines(const Args& args, const Context& context, std::vector<std::string>& warnings) {
  std::vector<diagnose::Run> baselines = LoadRuns(args.List<std::string>("baseline"), context, warnings);
  if (!baselines.empty() &&
      std::ranges::all_of(baselines, [](const diagnose::Run& run) { return WhyVoid(run).has_value(); })) {
    throw InputError("--baseline", fmt::format("{} cannot serve: {}", baselines[0].Where(), *WhyVoid(baselines[0])),
                     "Give a run that is known to be good");
  }
  for (const diagnose::Run& run : baselines) {
    if (const auto why = WhyVoid(run)) {
      warnings.push_back(fmt::format("The baseline at {} was left out: {}.", run.Where(), *why));
    } else if (const auto findings = LogFindings(run); !findings.empty() && findings[0].fault()) {
      warnings.push_back(fmt::format("The baseline at {} has a fault itself. {}", run.Where(), findings[0].summary));
    }
  }
  return baselines;
}

// --run keeps one of them, by its place in the logs.
std::vector<diagnose::Run> LoadChosenRuns(const Args& args, const Context& context,
                                          std::vector<std::string>& warnings) {
  std::vector<diagnose::Run> runs = LoadRuns(args.List<std::string>("logs"), context, warnings);
  if (const auto chosen = args.Find<int>("run")) {
    if (*chosen > std::ssize(runs)) {
      throw InputError("--run", fmt::format("the logs hold only {}", Counted(static_cast<double>(runs.size()), "run")));
    }
    runs = {runs[*chosen - 1]};
  }
  double rows = 0;
  for (const diagnose::Run& run : runs) rows += static_cast<double>(run.points.size()) + 1;
  context.LimitWork(rows, kMostRowsServed, "rows", "logs");
  return runs;
}

std::vector<NextStep> StepsAfter(const diagnose::Review& review) {
  constexpr std::size_t kMostOpened = 200;
  std::vector<NextStep> steps;
  const auto usable = [](const diagnose::Judged& each) {
    return each.diagnosis.verdict() < diagnose::Verdict::kDegraded && !WhyUnfit(each.run);
  };
  if (std::ranges::any_of(review.runs(), usable)) steps.push_back({"Calibrate from this", "calibrate"});
  if (!review.rankings.empty()) steps.push_back({"Find the parts at fault", "fleet"});
  if (review.runs().size() == 1) return steps;
  for (const diagnose::Judged* each : review.WorstFirst()) {
    if (steps.size() == kMostOpened) break;
    steps.push_back({fmt::format("{}: {}", diagnose::kVerdicts[each->diagnosis.verdict()], each->run.Where()),
                     "nccl",
                     {{"run", std::to_string(each - review.runs().data() + 1)}},
                     "Open a run"});
  }
  return steps;
}

Answer RunNccl(const Args& args, const Context& context) {
  Answer answer;
  const std::vector<hardware::System> systems = LoadSystems(args, context);
  const hardware::System* system = systems.empty() ? nullptr : systems.data();
  std::vector<diagnose::Run> runs = LoadChosenRuns(args, context, answer.warnings);
  if (system != nullptr) WarnOfOtherGpus(runs, *system, answer.warnings);
  std::vector<diagnose::Run> baselines = LoadBaselines(args, context, answer.warnings);
  for (std::vector<diagnose::Run>* pile : {&runs, &baselines}) {
    for (diagnose::Run& run : *pile) Assume(run, args.Find("collective", collective::kOps), args.Find<int>("ranks"));
  }
  const diagnose::Reference reference(baselines, system != nullptr ? std::optional(*system) : std::nullopt,
                                      system != nullptr ? &io::Calibration("collective") : nullptr);
  const bool unreferenced = system == nullptr && baselines.empty();
  const std::vector<std::string> presets = io::PresetsWithGpu(unreferenced ? runs.front().gpu : "");
  const diagnose::Review review =
      ReviewRuns(std::move(runs), std::move(baselines), system, reference, io::NcclTroubleshooting(), context.progress);
  answer.result = NcclJson(review, presets);
  answer.report = NcclView(review, presets);
  answer.steps = StepsAfter(review);
  answer.negative = review.verdict() >= diagnose::Verdict::kDegraded;
  return answer;
}

Command NcclCommand() {
  return {
      .name = "nccl",
      .summary = "Explain nccl-tests output, and say whether it is healthy",
      .options = {{.name = "logs",
                   .type = Type::kInput,
                   .help = "What nccl-tests, rccl-tests or hccl_test printed, or a -J file: files, folders, or - for "
                           "standard input",
                   .list = true,
                   .required = true,
                   .positional = true,
                   .takes = {FileKind::kNcclLog}},
                  SystemOption(false),
                  SetOption(),
                  {.name = "baseline",
                   .type = Type::kInput,
                   .help = "A log or folder of runs known to be good; where one matches, it is used before --system",
                   .list = true,
                   .takes = {FileKind::kNcclLog}},
                  {.name = "run", .type = Type::kInteger, .help = "Explain only this one of many runs, counted from 1"},
                  {.name = "collective",
                   .type = Type::kChoice,
                   .help = "What was run",
                   .choices = collective::kOps.All(),
                   .group = "Where the log does not say"},
                  {.name = "ranks",
                   .type = Type::kInteger,
                   .help = "On how many GPUs",
                   .least = 2,
                   .most = kMostGpus,
                   .group = "Where the log does not say"}},
      .examples = {"podplan nccl examples/nccl/half-the-nics.log --system hgx-h100",
                   "podplan nccl examples/nccl/half-the-nics.log --baseline examples/nccl/healthy.log",
                   "podplan nccl examples/nccl/pairs"},
      .run = RunNccl,
      .featured = {"system", "baseline"}};
}

}  // namespace

std::vector<Command> NcclCommands() { return {NcclCommand()}; }

}  // namespace podplan::commands
