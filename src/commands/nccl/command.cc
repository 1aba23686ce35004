#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "commands/nccl/runs.h"
#include "commands/nccl/view.h"
#include "diagnose/nccl/log_findings.h"
#include "io/data.h"
#include "io/nccl/knowledge.h"

namespace podplan::commands {
namespace {

constexpr double kMostRowsServed = 100'000;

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

void WarnOfOtherGpus(const std::vector<diagnose::Run>& runs, const hardware::System& system,
                     std::vector<std::string>& warnings) {
  const auto other =
      std::ranges::find_if(runs, [&](const diagnose::Run& run) { return !io::MayHaveGpu(system, run.gpu); });
  if (other == runs.end()) return;
  warnings.push_back(fmt::format("{} ran on {}, but {} has {}: check --system before you trust the verdict.",
                                 other->Where(), other->gpu, system.name, system.gpu_spec->name));
}

Answer RunNccl(const Args& args, const Context& context) {
  Answer answer;
  const std::vector<hardware::System> systems = LoadSystems(args, context);
  std::vector<diagnose::Run> runs = LoadRuns(args.List<std::string>("logs"), context, answer.warnings);
  double rows = 0;
  for (const diagnose::Run& run : runs) rows += static_cast<double>(run.points.size()) + 1;
  context.LimitWork(rows, kMostRowsServed, "rows", "logs");
  if (!systems.empty()) WarnOfOtherGpus(runs, systems.front(), answer.warnings);
  const diagnose::Reference reference(LoadBaselines(args, context, answer.warnings),
                                      systems.empty() ? std::nullopt : std::optional(systems.front()),
                                      systems.empty() ? nullptr : &io::Calibration("collective"));
  const bool unreferenced = !args.Given("system") && !args.Given("baseline");
  const std::vector<std::string> presets = io::PresetsWithGpu(unreferenced ? runs.front().gpu : "");
  const diagnose::Review review = ReviewRuns(std::move(runs), reference, io::NcclTroubleshooting());
  answer.result = NcclJson(review, presets);
  answer.report = NcclView(review, presets);
  answer.negative = review.verdict() >= diagnose::Verdict::kDegraded;
  return answer;
}

Command NcclCommand() {
  return {
      .name = "nccl",
      .summary = "Explain nccl-tests output, and say whether it is healthy",
      .options = {{.name = "logs",
                   .type = Type::kInput,
                   .help =
                       "What nccl-tests or rccl-tests printed, or its -J file: files, folders, or - for standard input",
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
                   .takes = {FileKind::kNcclLog}}},
      .examples = {"podplan nccl examples/nccl/half-the-nics.log --system hgx-h100",
                   "podplan nccl examples/nccl/half-the-nics.log --baseline examples/nccl/healthy.log",
                   "podplan nccl examples/nccl/pairs"},
      .run = RunNccl,
      .featured = {"system", "baseline"}};
}

}  // namespace

std::vector<Command> NcclCommands() { return {NcclCommand(), NcclJobCommand()}; }

}  // namespace podplan::commands
