#include "commands/calibrate/links.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/format.h"
#include "base/statistics.h"
#include "base/text.h"
#include "collective/communicator.h"
#include "commands/calibrate/starting_system.h"
#include "commands/inputs.h"
#include "diagnose/fleet/faulty_runs.h"
#include "diagnose/nccl/log_findings.h"
#include "io/calibration.h"
#include "io/data.h"
#include "io/nccl/knowledge.h"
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

std::vector<diagnose::Run> WithoutFaulty(std::vector<diagnose::Run> runs, const hardware::System* system,
                                         std::vector<SkippedRun>& skipped) {
  const std::vector<std::string> faults =
      FaultsOf(runs, system, io::Calibration("collective"), io::NcclTroubleshooting());
  std::vector<diagnose::Run> sound;
  for (std::size_t at = 0; at < runs.size(); ++at) {
    if (faults[at].empty()) {
      sound.push_back(std::move(runs[at]));
    } else {
      skipped.push_back({runs[at].Where(), faults[at] + " (--keep-faulty learns from it all the same)"});
    }
  }
  return sound;
}

// With --keep-faulty: a slow path may be all that the site has.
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

CurveFit FitOf(const Sample& sample, const hardware::System& system) {
  const collective::Communicator ranks(system, sample.group, collective::Library::kNccl,
                                       &io::Calibration("collective"));
  CurveFit curve{sample};
  for (const bool outlier : {false, true}) {
    for (const diagnose::Point& point : outlier ? sample.outliers : sample.curve) {
      curve.rows.push_back({point.size, point.time, ranks.Price(sample.op, point.size).time(), outlier});
    }
  }
  std::ranges::sort(curve.rows, {}, &CurveFit::Row::size);
  return curve;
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

}  // namespace

std::vector<double> CurveFit::Errors() const {
  std::vector<double> errors;
  errors.reserve(rows.size());
  for (const Row& row : rows) errors.push_back(std::abs(row.error()));
  return errors;
}

const CurveFit::Row& CurveFit::Worst() const {
  return *std::ranges::max_element(rows, {}, [](const Row& row) { return std::abs(row.error()); });
}

std::vector<diagnose::Run> UsableLinkRuns(const Args& args, const Context& context, std::vector<diagnose::Run> runs,
                                          std::vector<SkippedRun>& skipped) {
  std::vector<diagnose::Run> usable;
  for (diagnose::Run& run : runs) {
    if (const auto why = WhyUnfit(run)) {
      skipped.push_back({run.Where(), *why});
    } else {
      usable.push_back(std::move(run));
    }
  }
  if (!args.Flag("keep-faulty")) {
    const std::vector<hardware::System> systems =
        args.Given("system") ? LoadSystems(args, context) : std::vector<hardware::System>();
    usable = WithoutFaulty(std::move(usable), systems.empty() ? nullptr : systems.data(), skipped);
  }
  if (usable.empty()) {
    const std::string others = runs.size() > 1 ? ", and no other run can be used either" : "";
    throw InputError(skipped.front().where, "cannot calibrate from this run: " + skipped.front().reason + others,
                     "`podplan nccl` explains a run, and `podplan nccl-job` writes a script for the runs needed");
  }
  return usable;
}

hardware::System StartFromLinkRuns(const Args& args, const Context& context, const std::vector<diagnose::Run>& runs,
                                   std::vector<std::string>& warnings) {
  const std::string gpu = CommonGpu(runs);
  if (!args.Given("system")) return Guess(args, runs, gpu, warnings);
  hardware::System base = LoadSystem(args, context);
  const auto preset = io::PresetWithGpu(gpu);
  if (preset && base.gpu_spec && io::PresetSystem(*preset).gpu().name != base.gpu().name) {
    warnings.push_back(fmt::format("The logs ran on {}, but the system keeps the GPU figures of {}.", Quoted(gpu),
                                   Quoted(base.gpu().name)));
  }
  return base;
}

LinkFit FitLinks(const std::vector<diagnose::Run>& runs, hardware::System start, const Context& context,
                 std::vector<std::string>& warnings) {
  WarnOfSlowPaths(runs, warnings);
  WarnOfHostTime(runs, warnings);
  start.fabric.reset();  // Its rates are in the levels now, and would otherwise replace the fitted ones.
  const std::vector<Sample> samples = SamplesOf(runs, start.gpus_per_node);
  LimitFit(samples, context);
  WarnOfStrays(samples, warnings);
  LinkFit links{runs.size(), start,
                FitLevels(SweepsOf(samples), start, io::LevelPriors(), io::Calibration("collective"))};
  for (const Sample& sample : samples) {
    const double error = Median(links.curves.emplace_back(FitOf(sample, links.fitted.system)).Errors());
    if (error <= kPoorFit) continue;
    warnings.push_back(
        fmt::format("The fit misses {} by a median of {}. Check that run with `podplan nccl`, and give --system if the "
                    "levels are not those of the hardware.",
                    sample.runs.front(), FormatPercent(error)));
  }
  links.undetermined = Gaps(links.fitted, samples);
  return links;
}

}  // namespace podplan::commands
