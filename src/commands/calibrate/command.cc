#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "collective/communicator.h"
#include "commands/calibrate/starting_system.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "commands/nccl/runs.h"
#include "diagnose/nccl/log_findings.h"
#include "diagnose/nccl/samples.h"
#include "fit/levels.h"
#include "io/calibration.h"
#include "io/data.h"
#include "io/system/gpu_file.h"
#include "io/system/system_file.h"

namespace podplan::commands {
namespace {

using diagnose::Sample;

// A fit takes time in proportion to its curves and rows, after runs of the same shape are pooled. A sweep has about 30.
constexpr double kMostCurves = 200;
constexpr double kMostCurvesWhenBounded = 20;
constexpr double kMostRows = 20'000;
constexpr double kMostRowsWhenBounded = 2'000;
constexpr double kPoorFit = 0.15;

std::vector<diagnose::Run> UsableRuns(std::vector<diagnose::Run> runs, Value& skipped) {
  std::vector<diagnose::Run> usable;
  for (diagnose::Run& run : runs) {
    if (const auto why = WhyUnfit(run)) {
      skipped.Append(Value::Object({{"run", run.Where()}, {"reason", *why}}));
    } else {
      usable.push_back(std::move(run));
    }
  }
  if (usable.empty()) {
    const std::string others = runs.size() > 1 ? ", and no other run can be used either" : "";
    throw InputError(skipped[0]["run"].text(),
                     "cannot calibrate from this run: " + skipped[0]["reason"].text() + others,
                     "`podplan nccl` explains a run, and `podplan nccl-job` writes a script for the runs needed");
  }
  return usable;
}

// Such runs are used: a slow path may be all that the site has.
void WarnOfSlowPaths(const std::vector<diagnose::Run>& runs, std::vector<std::string>& warnings) {
  for (const diagnose::Run& run : runs) {
    for (const diagnose::Finding& finding : TransportFindings(run)) {
      if (!finding.fault()) continue;
      warnings.push_back(fmt::format("The fit includes a run on a slow path, {}: {}", run.Where(), finding.summary));
      return;
    }
  }
}

void WarnOfHostTime(const std::vector<diagnose::Run>& runs, std::vector<std::string>& warnings) {
  const auto shared = [](const diagnose::Run& run) {
    return run.gpus_per_process > 1 && Curve(run).front().size < MiB(1);
  };
  if (const auto run = std::ranges::find_if(runs, shared); run != runs.end()) {
    warnings.push_back(fmt::format(
        "In {} one process launched for {} GPUs, so its small sizes time the host, and the fitted start-up is "
        "slower than a real job's. Run one process for each GPU (-g 1).",
        run->Where(), run->gpus_per_process));
  }
}

void WarnOfStrays(const std::vector<Sample>& samples, std::vector<std::string>& warnings) {
  std::vector<std::string> strays;
  for (const Sample& sample : samples) strays.insert(strays.end(), sample.strays.begin(), sample.strays.end());
  if (strays.empty()) return;
  warnings.push_back(
      fmt::format("Far from other runs of the same shape, whose median is used: {}. `podplan nccl` compares them.",
                  diagnose::Abridged(strays)));
}

// The GPU that the runs name; empty if none does.
std::string CommonGpu(const std::vector<diagnose::Run>& runs) {
  const diagnose::Run* first = nullptr;
  for (const diagnose::Run& run : runs) {
    if (run.gpu.empty()) continue;
    if (!first) first = &run;
    if (run.gpu == first->gpu ||
        (io::PresetWithGpu(run.gpu) && io::PresetWithGpu(run.gpu) == io::PresetWithGpu(first->gpu))) {
      continue;
    }
    throw InputError(run.Where(),
                     fmt::format("this ran on {}, but {} on {}", Quoted(run.gpu), first->Where(), Quoted(first->gpu)),
                     "Calibrate one kind of cluster at a time");
  }
  return first ? first->gpu : "";
}

hardware::System Guess(const Args& args, const std::vector<diagnose::Run>& runs, const std::string& gpu,
                       std::vector<std::string>& warnings) {
  hardware::System guess = io::WithOverrides(StartingSystem(runs, gpu, args.Find<int>("gpus-per-node"), warnings),
                                             args.List<std::string>("set"));
  if (guess.fabric) throw InputError("--set", "a fabric would replace the fitted rates", "Leave it out");
  if (!guess.gpu_spec) {
    warnings.push_back(fmt::format(
        "{}, so the system has no GPU figures, which scale, serve and train need. Calibrate again from a --system, or "
        "with --set for gpu.name, gpu.memory, gpu.memory_bandwidth and gpu.bf16.",
        gpu.empty() ? "The logs name no GPU" : Quoted(gpu) + " is not a GPU that podplan knows"));
  }
  return guess;
}

hardware::System Start(const Args& args, const Context& context, const std::vector<diagnose::Run>& runs,
                       std::vector<std::string>& warnings) {
  args.Exclude("gpus-per-node", "system");
  const std::string gpu = CommonGpu(runs);
  if (!args.Given("system")) return Guess(args, runs, gpu, warnings);
  hardware::System base = LoadSystem(args, context);
  const auto preset = io::PresetWithGpu(gpu);
  if (preset && base.gpu_spec && io::PresetSystem(*preset).gpu().name != base.gpu().name) {
    warnings.push_back(fmt::format("The logs ran on {}, but the system keeps the GPU figures of {}.", Quoted(gpu),
                                   Quoted(base.gpu().name)));
  }
  base.fabric.reset();  // Its rates are in the levels now, and would otherwise replace the fitted ones.
  return base;
}

void LimitFit(const std::vector<Sample>& samples, const Context& context) {
  const auto limit = [&](double amount, double most, double bounded, std::string_view unit, std::string_view fix) {
    context.LimitWork(amount, bounded, unit, "LOG");
    if (amount <= most) return;
    throw InputError("LOG",
                     fmt::format("{} {} is over the limit of {}", FormatNumber(amount), unit, FormatNumber(most)), fix);
  };
  double rows = 0;
  for (const Sample& sample : samples) rows += static_cast<double>(sample.curve.size());
  limit(static_cast<double>(samples.size()), kMostCurves, kMostCurvesWhenBounded, "pairs of collective and job size",
        "A few job sizes are enough");
  limit(rows, kMostRows, kMostRowsWhenBounded, "distinct rows", "Sweep sizes by a factor (-f 2), not by a step");
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// Adds the size of each row's error to `errors`. Outliers count there too: they did happen.
Value FitJson(const Sample& sample, const hardware::System& system, std::vector<double>& errors) {
  const collective::Communicator ranks(system, sample.group, collective::Library::kNccl,
                                       &io::Calibration("collective"));
  std::vector<diagnose::Point> rows;
  std::ranges::merge(sample.curve, sample.outliers, std::back_inserter(rows), {}, &diagnose::Point::size,
                     &diagnose::Point::size);
  std::vector<double> own;
  const Value points = Value::Array(rows, [&](const diagnose::Point& point) {
    const Seconds fitted = ranks.Price(sample.op, point.size).time();
    const double error = fitted / point.time - 1;
    own.push_back(std::abs(error));
    return Value::Object(
        {{"size_bytes", point.size},
         {"time_s", point.time},
         {"fitted_s", fitted},
         {"error", error},
         {"outlier", std::ranges::binary_search(sample.outliers, point.size, {}, &diagnose::Point::size)}});
  });
  errors.insert(errors.end(), own.begin(), own.end());
  const auto worst = std::ranges::max_element(own);
  return Value::Object({{"collective", collective::kOps[sample.op]},
                        {"ranks", sample.group.ranks},
                        {"nodes", sample.nodes},
                        {"runs", sample.runs},
                        {"outliers", sample.outliers.size()},
                        {"median_error", Median(own)},
                        {"worst_error", *worst},
                        {"worst_size_bytes", rows[worst - own.begin()].size},
                        {"points", points}});
}

Value LevelsJson(const fit::FittedLevels& calibration, const hardware::System& start) {
  Value levels = Value::Array();
  for (std::size_t index = 0; index < start.levels.size(); ++index) {
    const hardware::Level& level = calibration.system.levels[index];
    const fit::LevelEvidence& evidence = calibration.levels[index];
    const auto basis = [](bool fitted) {
      return evidence::kBases[fitted ? evidence::Basis::kCalibrated : evidence::Basis::kExtrapolated];
    };
    levels.Append(Value::Object({{"name", level.name},
                                 {"gpus", level.gpus},
                                 {"latency_s", level.latency},
                                 {"latency_basis", basis(evidence.latency)},
                                 {"bandwidth_bytes_per_s", level.bandwidth},
                                 {"bandwidth_basis", basis(evidence.bandwidth)},
                                 {"start_latency_s", start.levels[index].latency},
                                 {"start_bandwidth_bytes_per_s", start.levels[index].bandwidth}}));
  }
  return levels;
}

void AddLevelGaps(const fit::FittedLevels& calibration, std::vector<std::string>& gaps) {
  const std::vector<hardware::Level>& levels = calibration.system.levels;
  for (std::size_t index = 0; index < levels.size(); ++index) {
    const fit::LevelEvidence& evidence = calibration.levels[index];
    const std::string name = Quoted(levels[index].name);
    if (!evidence.reached && !(evidence.latency && evidence.bandwidth)) {
      const std::string size = index == 0 ? fmt::format("at most {}", levels[0].gpus.value_or(0))
                                          : fmt::format("more than {}", *levels[index - 1].gpus);
      gaps.push_back(fmt::format("Level {}: no run ends on it. Add a run on {} GPUs.", name, size));
      continue;
    }
    if (!evidence.latency) {
      gaps.push_back(fmt::format(
          "The latency of {}: no run's smallest message depends on it. Start a sweep at 8 bytes (-b 8).", name));
    }
    if (calibration.pairs_only && !levels[index].scale_up()) {
      gaps.push_back(
          fmt::format("The bandwidth of {0}, to within a factor of 2: between two {1}s a tree sends half as much "
                      "as a ring. Add an all_gather, or a run on four {1}s.",
                      name, index == 0 ? "node" : levels[index - 1].name));
    } else if (!evidence.bandwidth) {
      gaps.push_back(fmt::format("The bandwidth of {}: it limits no run's largest message. Sweep to 8 GiB (-e 8G){}.",
                                 name, levels[index].scale_up() ? "" : ", and add an all_to_all across it"));
    }
  }
}

// What the logs could not determine, each with the run that would.
std::vector<std::string> Gaps(const fit::FittedLevels& calibration, const std::vector<Sample>& samples) {
  using collective::Op;
  std::vector<std::string> gaps;
  AddLevelGaps(calibration, gaps);
  const auto ran = [&](const std::function<bool(const Sample&)>& test) { return std::ranges::any_of(samples, test); };
  if (!calibration.launch) {
    gaps.emplace_back("The launch overhead: it shows only in small messages inside one node.");
  } else if (!ran([&](const Sample& sample) { return sample.group.ranks != samples.front().group.ranks; })) {
    gaps.emplace_back("How start-up divides between launch and hops: every run has the same number of ranks.");
  }
  std::vector<std::string> missing;
  for (const Op op : {Op::kAllReduce, Op::kAllGather, Op::kAllToAll}) {
    if (!ran([&](const Sample& sample) { return fit::Twin(sample.op) == op; })) {
      missing.emplace_back(collective::kOps[op]);
    }
  }
  if (!missing.empty()) {
    gaps.push_back(fmt::format("{}: not run, so extrapolated from the other collectives.", Join(missing, " and ")));
  }
  return gaps;
}

void Save(const Args& args, const Context& context, const std::vector<diagnose::Run>& runs,
          const hardware::System& system) {
  context.files.Write(
      args.Get<std::string>("save"),
      fmt::format("# Fitted to {} by podplan calibrate. podplan's docs/systems.md explains the keys.\n{}",
                  Counted(static_cast<double>(runs.size()), "run"), io::WriteSystem(system)));
}

Answer RunCalibrate(const Args& args, const Context& context) {
  const std::optional<std::string> path = args.Find<std::string>("save");
  if (path && io::IsSystemPreset(*path)) {
    throw InputError("--save", Quoted(*path) + " is a preset, which --system would take instead",
                     "End the name in .yaml");
  }
  std::vector<std::string> warnings;
  Value skipped = Value::Array();
  const std::vector<diagnose::Run> runs =
      UsableRuns(LoadRuns(args.List<std::string>("logs"), context, warnings), skipped);
  WarnOfSlowPaths(runs, warnings);
  WarnOfHostTime(runs, warnings);
  const hardware::System start = Start(args, context, runs, warnings);
  const std::vector<Sample> samples = SamplesOf(runs, start.gpus_per_node);
  LimitFit(samples, context);
  WarnOfStrays(samples, warnings);
  fit::FittedLevels calibration = FitLevels(SweepsOf(samples), start, io::LevelPriors(), io::Calibration("collective"));
  calibration.system.name = path ? std::filesystem::path(*path).stem().string() : "calibrated";

  std::vector<double> errors;
  const Value fits =
      Value::Array(samples, [&](const Sample& sample) { return FitJson(sample, calibration.system, errors); });
  for (const Value& fit : fits.items()) {
    if (fit["median_error"].number() <= kPoorFit) continue;
    warnings.push_back(
        fmt::format("The fit misses {} by a median of {}. Check that run with `podplan nccl`, and give --system if the "
                    "levels are not those of the hardware.",
                    fit["runs"][0].text(), FormatPercent(fit["median_error"].number())));
  }
  if (path) Save(args, context, runs, calibration.system);
  return {Value::Object({{"base", args.Find<std::string>("system")},
                         {"saved", path},
                         {"runs_used", runs.size()},
                         {"median_error", Median(errors)},
                         {"launch_s", calibration.system.launch},
                         {"levels", LevelsJson(calibration, start)},
                         {"fits", fits},
                         {"skipped", skipped},
                         {"undetermined", Gaps(calibration, samples)}}),
          std::move(warnings)};
}

}  // namespace

std::vector<Command> CalibrateCommands() {
  Option base = SystemOption(false);
  base.help = "A preset or system file to start from; by default a guess from the logs";
  return {{
      .name = "calibrate",
      .summary = "Fit a system file to your own nccl-tests logs",
      .options =
          {{.name = "logs",
            .type = Type::kInput,
            .help = "nccl-tests logs or folders of them; - for standard input",
            .list = true,
            .required = true,
            .positional = true,
            .takes = {FileKind::kNcclLog}},
           base,
           SetOption(),
           {.name = "gpus-per-node",
            .type = Type::kInteger,
            .help = "For logs that do not list their hosts; in place of a system",
            .most = 4096},
           {.name = "save", .type = Type::kOutput, .help = "The system file to write", .suggested = "calibrated.yaml"}},
      .examples = {"podplan calibrate examples/calibrate -o cluster.yaml",
                   "podplan calibrate examples/calibrate --system hgx-h100"},
      .run = RunCalibrate,
      .featured = {"system"},
  }};
}

}  // namespace podplan::commands
