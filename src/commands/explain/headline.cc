// The words of `explain`.
#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "commands/explain/result.h"
#include "commands/view.h"

namespace podplan::commands {
namespace {

using explain::Check;
using explain::Metric;
using explain::Pace;

std::string_view Subject(Metric metric) {
  constexpr std::array<std::string_view, explain::kMetrics.names.size()> kSubjects = {
      "the time per output token", "the time to first token", "throughput",
      "the median step",           "the mean step",           "memory"};
  return kSubjects[static_cast<std::size_t>(metric)];
}

// "12% over", "3.1 times", "40% under".
std::string AgainstPrediction(const Check& check) {
  const double ratio = check.measured / check.predicted;
  if (ratio >= 2) return fmt::format("{:.1f} times", ratio);
  const double percent = std::round(100 * std::abs(ratio - 1));
  return percent == 0 ? "level with" : fmt::format("{:.0f}% {}", percent, ratio > 1 ? "over" : "under");
}

std::string OfOneRun(const Check& check) {
  const auto show = [&](double value) { return ShowFigure(check.metric, value); };
  return fmt::format("{} is {}, {} the predicted {} (range {} to {})", Subject(check.metric), show(check.measured),
                     AgainstPrediction(check), show(check.predicted), show(check.predicted * check.spread.low),
                     show(check.predicted * check.spread.high));
}

std::string OfAllRuns(const Check& check, std::size_t runs) {
  return fmt::format("over {} runs, {} is on average {} the prediction (range {:+.0f}% to {:+.0f}%)", runs,
                     Subject(check.metric), AgainstPrediction(check), 100 * (check.spread.low - 1),
                     100 * (check.spread.high - 1));
}

std::string MeasuredOnly(const RunWithJob& run) {
  std::vector<std::string> figures;
  if (const auto* served = std::get_if<explain::ServingMeasurement>(&run.recorded.measured)) {
    if (served->tpot.mean) figures.push_back(Format(*served->tpot.mean) + " an output token");
    if (served->ttft.mean) figures.push_back(Format(*served->ttft.mean) + " to the first");
    if (served->tokens_per_s) figures.push_back(ShowFigure(Metric::kThroughput, *served->tokens_per_s));
    if (figures.empty()) figures.push_back(Format(*served->tpot.median) + " an output token, at the median");
  } else {
    const auto& trained = std::get<explain::TrainingMeasurement>(run.recorded.measured);
    if (trained.step) figures.push_back(Format(*trained.step) + " a step");
    if (trained.gpu_tokens_per_s)
      figures.push_back(ShowFigure(Metric::kThroughput, *trained.gpu_tokens_per_s) + " for each GPU");
  }
  return Join(figures, ", ");
}

}  // namespace

std::string LoadOf(const RunWithJob& run) {
  const auto flag = [&](const char* name) { return run.flags.contains(name) ? run.flags.at(name) : ""; };
  const auto counted = [](const std::string& count, std::string_view noun) {
    return count.empty() ? "" : fmt::format("{} {}{}", count, noun, count == "1" ? "" : "s");
  };
  if (!run.serves()) return counted(flag("gpus"), "GPU");
  return flag("rate").empty() ? counted(flag("concurrency"), "user") : flag("rate") + " req/s";
}

std::string_view ShortTitle(Metric metric) {
  constexpr std::array<std::string_view, explain::kMetrics.names.size()> kTitles = {"TPOT", "TTFT",      "Tokens/s",
                                                                                    "Step", "Mean step", "Memory"};
  return kTitles[static_cast<std::size_t>(metric)];
}

std::string ShowFigure(Metric metric, double value) {
  if (metric == Metric::kThroughput) return FormatNumber(value) + " tokens/s";
  return metric == Metric::kMemory ? Format(Bytes(value)) : Format(Seconds(value));
}

std::string SweepHeadline(const ExplainResult& result, const ExplainedSweep& sweep) {
  const explain::Explanation& explanation = sweep.explanation;
  const std::string_view verdict = explanation.pace == Pace::kExpected ? "As expected"
                                   : explanation.pace == Pace::kSlower ? "Slower than expected"
                                                                       : "Faster than expected";
  std::string figure =
      explanation.telling ? OfOneRun(explanation.headline) : OfAllRuns(explanation.headline, sweep.runs.size());
  if (explanation.telling && sweep.runs.size() > 1) {
    figure = fmt::format("at {}, {}", LoadOf(result.runs[sweep.runs[*explanation.telling]]), figure);
  }
  std::string headline = fmt::format("{}: {}.", verdict, figure);
  if (explanation.pace == Pace::kExpected) return headline;
  if (explanation.causes.empty()) return headline + " None of the causes that podplan tests fits the figures.";
  constexpr double kClearLead = 0.7;
  const explain::Cause& first = explanation.causes.front();
  const std::string_view lead =
      first.likelihood >= kClearLead ? "The figures fit" : "Several causes fit, the likeliest being";
  return fmt::format("{} {} {}.{}", headline, lead, first.finding,
                     first.catches_all ? " Slower software would look alike." : "");
}

std::string ExplainHeadline(const ExplainResult& result) {
  if (result.sweeps.size() == 1) return SweepHeadline(result, result.sweeps.front());
  if (!result.sweeps.empty()) {
    const auto slow = std::ranges::count_if(
        result.sweeps, [](const ExplainedSweep& sweep) { return sweep.explanation.pace == Pace::kSlower; });
    const ExplainedSweep& first = result.sweeps.front();
    return fmt::format("{} of {} deployments {} slow. At {}: {}", slow, result.sweeps.size(), slow == 1 ? "is" : "are",
                       result.runs[first.runs.front()].recorded.Where(), SweepHeadline(result, first));
  }
  const RunWithJob& run = result.runs.front();
  const std::string measured =
      result.runs.size() == 1 ? "Measured " + MeasuredOnly(run) : fmt::format("Read {} runs", result.runs.size());
  if (run.missing.empty()) return fmt::format("{}, which podplan cannot predict: {}", measured, run.obstacle);
  return fmt::format("{}. To set that against a prediction, add {}.", measured, Join(run.missing, ", "));
}

}  // namespace podplan::commands
