#include "commands/serve_replay/result.h"
#include "commands/view.h"

namespace podplan::commands {
namespace {

const Axis kTraceTime{"Time into the trace", Unit::kSeconds};

template <typename Figure>
LineChart::Series OverStretches(std::string name, const serving::ReplayScore& score, Figure figure) {
  LineChart::Series series{.name = std::move(name), .stepped = true};
  for (const serving::Stretch& stretch : score.stretches) {
    if (const std::optional<double> value = figure(stretch)) series.points.push_back({stretch.start.value(), *value});
  }
  return series;
}

template <typename T>
LineChart::Series OverSamples(std::string name, const serving::ReplayScore& score, T serving::Sample::*figure) {
  std::vector<LineChart::Point> points;
  for (const serving::Sample& sample : score.samples)
    points.push_back({sample.time.value(), static_cast<double>(sample.*figure)});
  return {.name = std::move(name), .points = report::Thinned(std::move(points), 400)};
}

Chart LatencyChart(const std::string& title, const serving::ReplayScore& score, Seconds serving::Stretch::*worst,
                   const serving::LatencyTarget& target) {
  LineChart chart{.x = kTraceTime, .y = {title, Unit::kSeconds}};
  chart.series.push_back(OverStretches("Slowest request", score, [&](const serving::Stretch& one) {
    return one.requests_per_s > 0 ? std::optional((one.*worst).value()) : std::nullopt;
  }));
  if (const std::optional<Seconds> limit = target.each()) {
    chart.series.push_back({.name = target.p99 ? "Target for the p99" : "Target for the mean",
                            .points = {{0, limit->value()}, {score.stretches.back().start.value(), limit->value()}},
                            .dashed = true});
  }
  return {title + ", by when requests arrived", chart};
}

}  // namespace

std::vector<Chart> TraceCharts(const serving::ReplayScore& score, const serving::ReplayTargets& targets) {
  if (score.stretches.size() < 2) return {};
  const auto rate = [](const serving::Stretch& stretch) { return stretch.requests_per_s; };
  return {
      {"Arrivals",
       LineChart{.x = kTraceTime, .y = {"Requests a second"}, .series = {OverStretches("Arrivals", score, rate)}}},
      LatencyChart("Time to first token", score, &serving::Stretch::worst_ttft, targets.ttft),
      LatencyChart("Time per output token", score, &serving::Stretch::worst_tpot, targets.tpot),
      {"Requests under way", LineChart{.x = kTraceTime,
                                       .y = {"Requests"},
                                       .series = {OverSamples("Running", score, &serving::Sample::running),
                                                  OverSamples("Waiting", score, &serving::Sample::waiting)}}},
      {"KV held by running requests", LineChart{.x = kTraceTime,
                                                .y = {"Share of the cache", Unit::kPercent},
                                                .series = {OverSamples("In use", score, &serving::Sample::kv_share)}}}};
}

}  // namespace podplan::commands
