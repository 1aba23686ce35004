#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "commands/nccl/runs.h"
#include "commands/nccl/view.h"
#include "diagnose/nccl/log_findings.h"
#include "diagnose/nccl/substrings.h"
#include "io/data.h"
#include "io/system/system_file.h"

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

// "H100" of "NVIDIA H100 80GB HBM3": the first word with a digit.
std::string ModelNumber(const std::string& gpu) {
  const auto digit = gpu.find_first_of("0123456789");
  if (digit == std::string::npos) return {};
  const auto start = gpu.find_last_of(" -", digit) + 1;
  return Lower(gpu.substr(start, gpu.find_first_of(" -", digit) - start));
}

// True also where either does not say. The PCIe cards of a model have no NVSwitch behind them.
bool MayHaveGpu(const hardware::System& system, const std::string& gpu) {
  const std::string expected = system.gpu_spec ? ModelNumber(system.gpu_spec->name) : "";
  const std::string found = ModelNumber(gpu);
  const auto card = [](const std::string& name) { return diagnose::HasAny(Lower(name), {"pcie", " nvl"}); };
  return expected.empty() || found.empty() ||
         (found == expected &&
          (!card(gpu) || card(system.gpu_spec->name) || system.levels.front().link != hardware::Link::kSwitch));
}

std::vector<std::string> PresetsWithGpu(const std::string& gpu) {
  if (ModelNumber(gpu).empty()) return {};
  std::vector<std::string> presets = io::DataNames("systems");
  std::erase_if(presets, [&](const std::string& name) { return !MayHaveGpu(io::PresetSystem(name), gpu); });
  return presets;
}

void WarnOfOtherGpus(const std::vector<diagnose::Run>& runs, const hardware::System& system,
                     std::vector<std::string>& warnings) {
  const auto other = std::ranges::find_if(runs, [&](const diagnose::Run& run) { return !MayHaveGpu(system, run.gpu); });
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
  const std::vector<std::string> presets = PresetsWithGpu(unreferenced ? runs.front().gpu : "");
  const diagnose::Review review = ReviewRuns(std::move(runs), reference);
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
                   .positional = true},
                  SystemOption(false),
                  SetOption(),
                  {.name = "baseline",
                   .type = Type::kInput,
                   .help = "A log or folder of runs known to be good; where one matches, it is used before --system",
                   .list = true}},
      .examples = {"podplan nccl examples/nccl/half-the-nics.log --system hgx-h100",
                   "podplan nccl examples/nccl/half-the-nics.log --baseline examples/nccl/healthy.log",
                   "podplan nccl examples/nccl/pairs"},
      .run = RunNccl};
}

}  // namespace

std::vector<Command> NcclCommands() { return {NcclCommand(), NcclJobCommand()}; }

}  // namespace podplan::commands
