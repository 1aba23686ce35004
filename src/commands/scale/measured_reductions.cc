#include "commands/scale/measured_reductions.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/format.h"
#include "commands/nccl/runs.h"

namespace podplan::commands {
namespace {

// As a clause; empty if it is a sound all-reduce on several ranks.
std::string WhyUnsound(const diagnose::Run& run) {
  if (run.op() != collective::Op::kAllReduce) {
    return run.test.empty() ? "the log does not show that it is all_reduce" : "it is " + run.test + ", not all_reduce";
  }
  if (const auto why = diagnose::WhyVoid(run)) return *why;
  if (!run.ranks || *run.ranks < 2) return "the log does not show several ranks";
  return diagnose::Curve(run).empty() ? "it has no timed rows" : "";
}

// The start-up is what the smallest size takes beyond its bytes at the rate of the largest.
collective::Cost CostOnCurve(const std::vector<diagnose::Point>& curve, Seconds time) {
  const Seconds floor = curve.front().time - curve.back().time * (curve.front().size / curve.back().size);
  const Seconds startup = std::clamp(floor, Seconds(), time);
  return {.algorithm = "measured", .startup = startup, .transfer = time - startup};
}

// Adds a sound run to `found`, or says in a clause why not.
std::string Take(const diagnose::Run& run, const hardware::System& system, Bytes size, diagnose::Between between,
                 std::map<int, MeasuredReduction>& found) {
  const int ranks = *run.ranks;
  if (run.nodes && *run.nodes != system.Nodes(ranks)) {
    return fmt::format("its {} ranks are on {}, but TP{} takes {} of {}", ranks, Counted(*run.nodes, "node"), ranks,
                       Counted(system.Nodes(ranks), "node"), system.name);
  }
  const std::vector<diagnose::Point> curve = diagnose::Curve(run);
  const std::optional<Seconds> time = diagnose::TimeAt(curve, size, between);
  if (!time) {
    return fmt::format("its sizes, {} to {}, do not reach the {} that each reduction sends", Format(curve.front().size),
                       Format(curve.back().size), Format(size));
  }
  const auto [taken, fresh] =
      found.try_emplace(ranks, MeasuredReduction{CostOnCurve(curve, *time), run.Where(), run.gpu});
  return fresh ? "" : fmt::format("{} already covers {} ranks", taken->second.source, ranks);
}

}  // namespace

std::map<int, MeasuredReduction> LoadMeasuredReductions(const Args& args, const Context& context,
                                                        const hardware::System& system, Bytes size,
                                                        std::vector<std::string>& warnings) {
  if (!args.Given("measured")) {
    if (args.Flag("round-up")) throw InputError("--round-up", "has no log to read", "Add --measured LOG");
    return {};
  }
  const std::vector<diagnose::Run> runs = LoadRuns(args.List<std::string>("measured"), context, warnings);
  const auto is_all_reduce = [](const diagnose::Run& run) { return run.op() == collective::Op::kAllReduce; };
  if (std::ranges::none_of(runs, [](const diagnose::Run& run) { return WhyUnsound(run).empty(); })) {
    const auto nearest = std::ranges::find_if(runs, is_all_reduce);
    const diagnose::Run& run = nearest == runs.end() ? runs.front() : *nearest;
    throw InputError(run.Where(), "--measured cannot use this run: " + WhyUnsound(run),
                     "Give it the output of all_reduce_perf on the GPUs in question");
  }
  const auto between = args.Flag("round-up") ? diagnose::Between::kNextSizeUp : diagnose::Between::kInterpolate;
  std::map<int, MeasuredReduction> found;
  for (const diagnose::Run& run : runs) {
    if (!is_all_reduce(run)) continue;
    std::string why = WhyUnsound(run);
    if (why.empty()) why = Take(run, system, size, between, found);
    if (!why.empty()) warnings.push_back(fmt::format("The run at {} is not used: {}.", run.Where(), why));
  }
  return found;
}

}  // namespace podplan::commands
