#include "commands/scale/measured_reductions.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/format.h"
#include "base/quantity.h"
#include "base/text.h"
#include "commands/nccl/runs.h"

namespace podplan::commands {
namespace {

using plan::MeasuredReduction;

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
Seconds StartupOnCurve(const std::vector<diagnose::Point>& curve, Seconds time) {
  const Seconds floor = curve.front().time - curve.back().time * (curve.front().size / curve.back().size);
  return std::clamp(floor, Seconds(), time);
}

// Whether `text` begins as "16=32.74us" does.
bool IsTypedTime(std::string_view text) {
  const std::size_t equals = text.find('=');
  return equals != std::string_view::npos && equals > 0 && text.find_first_not_of("0123456789 ") == equals;
}

void TakeTypedTimes(std::string_view list, std::map<int, MeasuredReduction>& found) {
  for (const std::string_view typed : Split(list, ',')) {
    if (!IsTypedTime(typed)) {
      throw InputError("--measured", fmt::format("{} is not a TP size and a time", Quoted(typed)),
                       "Write 16=32.74us, and give logs in a --measured of their own");
    }
    const std::size_t equals = typed.find('=');
    const auto tp = static_cast<int>(ParseInteger(Trim(typed.substr(0, equals)), "--measured", 2, kMostGpus));
    const MeasuredReduction reduction{.time = ParseQuantity<Seconds>(typed.substr(equals + 1), "--measured"),
                                      .source = fmt::format("--measured {}", Trim(typed))};
    if (!found.emplace(tp, reduction).second) throw InputError("--measured", fmt::format("gives TP{} twice", tp));
  }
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
      found.try_emplace(ranks, MeasuredReduction{*time, StartupOnCurve(curve, *time), run.Where(), run.gpu});
  return fresh ? "" : fmt::format("{} already covers {} ranks", taken->second.source, ranks);
}

}  // namespace

std::map<int, MeasuredReduction> LoadMeasuredReductions(const Args& args, const Context& context,
                                                        const hardware::System& system, Bytes size,
                                                        std::vector<std::string>& warnings) {
  std::map<int, MeasuredReduction> found;
  std::vector<std::string> logs;
  for (const std::string& given : args.List<std::string>("measured")) {
    if (IsTypedTime(given) && !context.files.IsFile(given)) {
      TakeTypedTimes(given, found);
    } else {
      logs.push_back(given);
    }
  }
  if (logs.empty()) {
    if (args.Flag("round-up")) throw InputError("--round-up", "has no log to read", "Add --measured LOG");
    return found;
  }
  const std::vector<diagnose::Run> runs = LoadRuns(logs, context, warnings);
  const auto is_all_reduce = [](const diagnose::Run& run) { return run.op() == collective::Op::kAllReduce; };
  if (std::ranges::none_of(runs, [](const diagnose::Run& run) { return WhyUnsound(run).empty(); })) {
    const auto nearest = std::ranges::find_if(runs, is_all_reduce);
    const diagnose::Run& run = nearest == runs.end() ? runs.front() : *nearest;
    throw InputError(run.Where(), "--measured cannot use this run: " + WhyUnsound(run),
                     "Give it the output of all_reduce_perf on the GPUs in question");
  }
  const auto between = args.Flag("round-up") ? diagnose::Between::kNextSizeUp : diagnose::Between::kInterpolate;
  for (const diagnose::Run& run : runs) {
    if (!is_all_reduce(run)) continue;
    std::string why = WhyUnsound(run);
    if (why.empty()) why = Take(run, system, size, between, found);
    if (!why.empty()) warnings.push_back(fmt::format("The run at {} is not used: {}.", run.Where(), why));
  }
  return found;
}

}  // namespace podplan::commands
