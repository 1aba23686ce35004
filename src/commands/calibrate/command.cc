#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <istream>

#include "base/error.h"
#include "base/format.h"
#include "base/statistics.h"
#include "base/text.h"
#include "commands/calibrate/result.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "commands/measured/files.h"
#include "commands/measured/options.h"
#include "commands/nccl/runs.h"
#include "commands/system_fabric.h"
#include "io/system/system_file.h"

namespace podplan::commands {
namespace {

namespace fs = std::filesystem;

constexpr double kMostResultsWhenBounded = 300;

// The nccl-tests runs in the files that hold no benchmark or training run.
std::vector<diagnose::Run> LinkRunsIn(RunFiles& files, const Context& context, std::vector<std::string>& warnings) {
  std::vector<std::string> paths = files.named;
  paths.insert(paths.end(), files.found.begin(), files.found.end());
  std::vector<diagnose::Run> runs;
  try {
    if (std::erase(paths, "-") > 0) runs = LoadRuns({"-"}, {.files = files.piped}, warnings);
    if (!paths.empty()) std::ranges::move(LoadRuns(paths, context, warnings), std::back_inserter(runs));
  } catch (const InputError& error) {
    if (files.runs.empty()) throw;
    warnings.push_back(fmt::format("Skipped {}", error.what()));
  }
  return runs;
}

// What the file to be written holds now. It may be missing or, as from mktemp, empty.
std::optional<hardware::System> Held(const std::optional<std::string>& path, const Context& context,
                                     const std::vector<std::string>& overrides = {}) {
  if (!path || !context.files.IsFile(*path)) return std::nullopt;
  try {
    if (context.files.Open(*path)->peek() == std::istream::traits_type::eof()) return std::nullopt;
    hardware::System system = io::LoadSystem(*path, overrides, context.files);
    return system.fabric ? WithFabricRates(std::move(system), context, overrides) : system;
  } catch (const InputError& error) {
    if (!overrides.empty()) throw;
    throw InputError(*path, "exists, and calibrate cannot add to it: " + std::string(error.what()),
                     "Choose another name, or remove it");
  }
}

// The system that the results name, which must be one.
std::string SystemOfResults(const std::vector<io::RecordedRun>& runs) {
  const io::RecordedRun* first = nullptr;
  for (const io::RecordedRun& run : runs) {
    if (SystemNamedBy(run).empty()) continue;
    if (first == nullptr) first = &run;
    if (SystemNamedBy(run) == SystemNamedBy(*first)) continue;
    throw InputError(run.Where(),
                     fmt::format("this ran on {}, but {} on {}", Quoted(SystemNamedBy(run)), first->Where(),
                                 Quoted(SystemNamedBy(*first))),
                     "Calibrate one kind of cluster at a time");
  }
  return first != nullptr ? SystemNamedBy(*first) : "";
}

bool SameGpu(const hardware::System& a, const hardware::System& b) {
  return !a.gpu_spec || !b.gpu_spec ||
         (a.gpu().memory == b.gpu().memory && a.gpu().memory_bandwidth == b.gpu().memory_bandwidth);
}

// The file being added to is the start, unless the user asks to fit the links afresh or names another file.
NamedSystem StartOf(const Args& args, const Context& context, const RunFiles& files,
                    const std::vector<diagnose::Run>& link_runs, const std::optional<hardware::System>& held,
                    std::vector<std::string>& warnings) {
  args.Exclude("gpus-per-node", "system");
  const std::string named = args.Find<std::string>("system").value_or(SystemOfResults(files.runs));
  std::optional<NamedSystem> start;
  std::vector<std::string> doubts;
  if (!link_runs.empty()) {
    start = {args.Find<std::string>("system").value_or(""), StartFromLinkRuns(args, context, link_runs, doubts)};
  } else if (args.Given("system")) {
    start = {named, LoadSystem(args, context)};
  } else if (!named.empty()) {
    start = {named, io::LoadSystem(named, args.List<std::string>("set"), context.files)};
  }
  if (held && start && !SameGpu(*held, start->system) && !held->sites.empty()) {
    throw InputError("--save",
                     fmt::format("the file holds runs on the {}, and these are on the {}", held->gpu().name,
                                 start->system.gpu().name),
                     "Choose another name");
  }
  const bool afresh = args.Given("set") || args.Given("gpus-per-node") ||
                      (args.Given("system") && (!link_runs.empty() || context.files.IsFile(named)));
  if (held && (!start || (!afresh && SameGpu(*held, start->system)))) {
    const auto path = args.Get<std::string>("save");
    return {path, args.Given("set") ? Held(path, context, args.List<std::string>("set")).value() : *held};
  }
  if (!start)
    throw InputError("--system", "is needed, since the files do not name a GPU that podplan knows",
                     "Give a preset such as hgx-h100");
  warnings.insert(warnings.end(), doubts.begin(), doubts.end());
  return *start;
}

// Runs that no factors come near were made by another job than the one described, and would spoil every prediction.
void RefuseIfFarOff(const SiteFit& fit) {
  constexpr double kMostError = 0.5;
  const double error = Median(ErrorsOf(fit, &SiteFit::Residual::after));
  if (fit.sources.empty() || error <= kMostError) return;
  throw InputError(
      fit.sources.front(),
      fmt::format("even the best factors for {} leave an error of {}", fit.site.software, FormatPercent(error)),
      "Check the model, the split and the load with `podplan explain`, or add --keep-faulty");
}

void Save(const std::string& path, hardware::System system, const Context& context) {
  system.name = path == "-" ? "calibrated" : fs::path(path).stem().string();
  if (system.fabric)
    system.fabric = fs::absolute(*system.fabric).lexically_proximate(fs::absolute(path).parent_path()).string();
  context.files.Write(
      path, "# Fitted by podplan calibrate. podplan's docs/systems.md explains the keys.\n" + io::WriteSystem(system));
}

Answer RunCalibrate(const Args& args, const Context& context) {
  CalibrateResult result{.saved = args.Find<std::string>("save")};
  if (result.saved && io::IsSystemPreset(*result.saved)) {
    throw InputError("--save", Quoted(*result.saved) + " is a preset, which --system would take instead",
                     "End the name in .yaml");
  }
  std::vector<std::string> warnings;
  RunFiles files = LoadRunFiles(args.List<std::string>("logs"), context, /*keep_input=*/true);
  context.LimitWork(static_cast<double>(files.runs.size()), kMostResultsWhenBounded, "runs", "--logs");
  std::vector<diagnose::Run> link_runs = LinkRunsIn(files, context, warnings);
  if (!link_runs.empty()) link_runs = UsableLinkRuns(args, context, std::move(link_runs), result.skipped);
  const std::optional<hardware::System> held = Held(result.saved, context);
  NamedSystem site = StartOf(args, context, files, link_runs, held, warnings);
  if (result.saved) context.files.AllowUpdate(*result.saved);  // Held has read it, and --system may have.
  if (!site.typed.empty()) result.base = site.typed;
  if (!link_runs.empty()) {
    result.links = FitLinks(link_runs, site.system, context, warnings);
    site.system = result.links->fitted.system;
  }

  const io::Flags flags = JobFlags(args);
  if (files.runs.empty() && !flags.empty())
    throw InputError("--" + flags.begin()->first, "does not apply to nccl-tests logs", "Leave it out");
  if (site.typed.empty()) site.typed = "calibrated";
  Models models(context);
  std::vector<RunWithJob> runs = WithJobs(std::move(files.runs), flags, site, models, context);
  const std::vector<ExplainedSweep> sweeps = ExplainSweeps(runs, explain::Advice::kNone, context);
  std::vector<SiteFit> learnable = Learnable(runs, sweeps, args.Flag("keep-faulty"), models, result.skipped);
  if (learnable.empty() && !result.links) {
    throw InputError(result.skipped.front().where,
                     "cannot calibrate from this run: " + result.skipped.front().reason +
                         (runs.size() > 1 ? ", and no other run can be used either" : ""),
                     "`podplan explain` says more");
  }
  if (held) site.system.sites.insert(held->sites.begin(), held->sites.end());
  result.sites =
      FitSites(std::move(learnable), {site.system.sites, held ? held->sites : hardware::Sites()}, site.system, context);
  if (!args.Flag("keep-faulty")) std::ranges::for_each(result.sites, RefuseIfFarOff);
  for (const SiteFit& fit : result.sites)
    site.system.sites[fit.site.software] = std::make_shared<const evidence::Site>(fit.site);
  if (result.saved) Save(*result.saved, std::move(site.system), context);
  return {.result = CalibrateJson(result), .warnings = std::move(warnings), .report = CalibrateView(result)};
}

}  // namespace

std::vector<Command> CalibrateCommands() {
  Option base = SystemOption(/*required=*/false);
  base.help = "A preset or system file to start from; by default the file written, or else a guess from the logs";
  std::vector<Option> options = {
      {.name = "logs",
       .type = Type::kInput,
       .help =
           "nccl-tests logs, benchmark results, training logs, CSVs of runs, or folders of them; - for standard input",
       .list = true,
       .required = true,
       .positional = true,
       .takes = {FileKind::kNcclLog, FileKind::kRunLog, FileKind::kRunTable}},
      base,
      SetOption(),
      {.name = "gpus-per-node",
       .type = Type::kInteger,
       .help = "For nccl-tests logs that do not list their hosts; in place of a system",
       .most = 4096},
      {.name = "keep-faulty", .type = Type::kFlag, .help = "Also learn from the runs that are found faulty"},
      {.name = "save",
       .type = Type::kOutput,
       .help = "The system file to write, or to add to",
       .suggested = "calibrated.yaml"}};
  std::ranges::move(JobOptions(), std::back_inserter(options));
  return {{.name = "calibrate",
           .summary = "Fit a system file to your own nccl-tests logs, benchmarks and training runs",
           .options = std::move(options),
           .examples = {"podplan calibrate examples/calibrate -o cluster.yaml",
                        "podplan calibrate examples/calibrate --system hgx-h100",
                        "podplan calibrate examples/explain/runs.csv --system hgx-h100 -o site.yaml"},
           .run = RunCalibrate,
           .featured = {"system", "save"}}};
}

}  // namespace podplan::commands
