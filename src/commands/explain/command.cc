#include <fmt/core.h>

#include <algorithm>
#include <istream>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "commands/explain/result.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "commands/measured/files.h"
#include "commands/measured/options.h"
#include "commands/serve/job.h"
#include "commands/train/question.h"
#include "io/results/results.h"

namespace podplan::commands {
namespace {

constexpr double kMostRunsWhenBounded = 300;

std::vector<io::RecordedRun> LoadResults(const Args& args, const Context& context) {
  RunFiles files = LoadRunFiles(args.List<std::string>("files"), context, /*keep_input=*/false);
  if (files.runs.empty()) {
    const std::string& path = files.named.front();
    if (path != "-" && !context.files.IsFolder(path)) context.files.Open(path);  // Says so if there is no such file.
    throw InputError(path == "-" ? "standard input" : path, "holds no run in a form that podplan knows",
                     fmt::format("It reads {}; and a CSV whose columns are flags, with tpot_ms, ttft_ms or step_s",
                                 io::kResultForms));
  }
  files.named.insert(files.named.end(), files.found.begin(), files.found.end());
  if (!files.named.empty()) {
    const auto more = static_cast<double>(files.named.size() - 1);
    context.warn(fmt::format("Skipped {}{}: no run in a known form.", files.named.front(),
                             more > 0 ? " and " + Counted(more, "other file") : ""));
  }
  context.LimitWork(static_cast<double>(files.runs.size()), kMostRunsWhenBounded, "runs", "--files");
  return std::move(files.runs);
}

Replan ReplanOf(const RunWithJob& run, const explain::Explanation& explanation, const Args& args) {
  io::Flags flags = run.flags;
  for (const Option& pin : run.serves() ? ServingPinOptions() : TrainingPinOptions()) flags.erase(pin.name);
  for (const char* setting :
       {"max-seqs", "chunk-tokens", "memory-share", "cuda-graphs", "redundant-experts", "overlap"}) {
    flags.erase(setting);
  }
  if (explanation.best) {
    for (const auto& [flag, value] : explanation.best->flags) flags[flag] = value;
  }
  Replan replan{run.predictor().command.name};
  if (!run.model->typed.empty()) replan.options.emplace_back("model", run.model->typed);
  replan.options.emplace_back("system", run.system);
  for (const std::string& setting : args.List<std::string>("set")) replan.options.emplace_back("set", setting);
  replan.options.insert(replan.options.end(), flags.begin(), flags.end());
  return replan;
}

std::vector<NextStep> StepsAfter(const ExplainResult& result) {
  std::vector<NextStep> steps;
  if (result.sweeps.empty()) return steps;
  const std::string& system = result.runs[result.sweeps.front().runs.front()].system;
  const auto elsewhere = [&](const RunWithJob& run) { return !run.system.empty() && run.system != system; };
  const auto sound = [](const ExplainedSweep& sweep) {
    return std::ranges::count(sweep.explanation.runs, "", &explain::JudgedRun::fault) > 0;
  };
  if (std::ranges::any_of(result.sweeps, sound) && std::ranges::none_of(result.runs, elsewhere)) {
    steps.push_back({"Calibrate from this", "calibrate"});
  }
  const Replan& replan = result.replans.front();
  if (result.sweeps.front().explanation.best && replan.options.front().first == "model") {
    NextStep plan{"Plan this job", replan.command};
    for (const Option& option : JobOptions()) {
      if (std::ranges::count(replan.options, option.name, &TypedOptions::value_type::first) == 0)
        plan.changes.emplace_back(option.name, "");
    }
    plan.changes.insert(plan.changes.end(), replan.options.begin(), replan.options.end());
    steps.push_back(std::move(plan));
  }
  return steps;
}

Answer RunExplain(const Args& args, const Context& context) {
  const std::vector<hardware::System> systems = LoadSystems(args, context);
  std::optional<NamedSystem> system;
  if (!systems.empty()) system = {args.Get<std::string>("system"), systems.front()};
  Models models(context);
  ExplainResult result{.runs = WithJobs(LoadResults(args, context), JobFlags(args), system, models, context)};
  result.sweeps = ExplainSweeps(result.runs, explain::Advice::kChanges, context);
  for (const ExplainedSweep& sweep : result.sweeps) {
    result.replans.push_back(ReplanOf(result.runs[sweep.runs[sweep.explanation.typical]], sweep.explanation, args));
  }
  return {.result = ExplainJson(result),
          .negative = result.pace() == explain::Pace::kSlower,
          .report = ExplainView(result),
          .steps = StepsAfter(result)};
}

}  // namespace

std::string Replan::CommandLine() const {
  std::string line = "podplan " + command + (options.front().first == "model" ? "" : " --model CONFIG");
  for (const auto& [flag, value] : options) line += fmt::format(" --{} {}", flag, ShellWord(value));
  return line;
}

std::optional<explain::Pace> ExplainResult::pace() const {
  for (const explain::Pace pace : {explain::Pace::kSlower, explain::Pace::kFaster, explain::Pace::kExpected}) {
    if (std::ranges::any_of(sweeps, [&](const ExplainedSweep& sweep) { return sweep.explanation.pace == pace; }))
      return pace;
  }
  return std::nullopt;
}

const explain::JudgedRun* ExplainResult::Judged(std::size_t run) const {
  const std::optional<RunWithJob::Place>& place = runs[run].place;
  return place ? &sweeps[place->sweep].explanation.runs[place->index] : nullptr;
}

std::vector<Command> ExplainCommands() {
  Option system = SystemOption(/*required=*/false);
  system.help = "What it ran on: a preset such as hgx-h100, or a system file";
  std::vector<Option> options = {
      {.name = "files",
       .type = Type::kInput,
       .help = "Benchmark results, training logs, engines' start-up logs, or folders of them; - for standard input",
       .list = true,
       .required = true,
       .positional = true,
       .takes = {FileKind::kRunLog, FileKind::kRunTable}},
      system,
      SetOption()};
  std::ranges::move(JobOptions(), std::back_inserter(options));
  return {{.name = "explain",
           .summary = "Why is my benchmark or training run slower than it should be?",
           .options = std::move(options),
           .examples = {"podplan explain examples/explain/serving-sweep.jsonl --system hgx-h100 --tp 4",
                        "podplan explain examples/explain/megatron.log --system hgx-h100"},
           .run = RunExplain,
           .featured = {"model", "system", "tp", "gpus"}}};
}

}  // namespace podplan::commands
