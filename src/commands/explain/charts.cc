#include <algorithm>

#include "commands/explain/result.h"
#include "commands/view.h"

namespace podplan::commands {
namespace {

using explain::Metric;

struct Plotted {
  double load = 0;
  explain::Check check;
  std::optional<double> with_cause;
  std::string where;
};

double LoadNumber(const RunWithJob& run) {
  if (const auto* trained = std::get_if<explain::TrainingCase>(&run.job)) return trained->gpus;
  const plan::Aim& aim = std::get<explain::ServingCase>(run.job).question.aim;
  return aim.concurrency ? *aim.concurrency : *aim.requests_per_s;
}

Axis AxisOf(Metric metric, std::string title) {
  return {std::move(title), metric == Metric::kThroughput ? Unit::kPlain : Unit::kSeconds, /*log=*/true};
}

Chart OneRunChart(const Plotted& run, Metric metric) {
  const explain::Check& check = run.check;
  BarChart chart{.y = AxisOf(metric, std::string(ShortTitle(metric))),
                 .categories = {"Measured", "Predicted", "Low end of the range", "High end"},
                 .series = {{std::string(ShortTitle(metric)),
                             {check.measured, check.predicted, check.predicted * check.spread.low,
                              check.predicted * check.spread.high}}}};
  chart.y.log = false;
  if (run.with_cause) {
    chart.categories.emplace_back("With the likeliest cause");
    chart.series.front().values.push_back(*run.with_cause);
  }
  return {fmt::format("{}, measured and predicted", ShortTitle(metric)), chart};
}

// Along the load where each run has its own. Otherwise along the prediction, which makes that a diagonal.
Chart RunsChart(std::vector<Plotted> runs, Metric metric, const std::string& load_title) {
  std::ranges::sort(runs, {}, &Plotted::load);
  const bool by_load = !load_title.empty() && std::ranges::adjacent_find(runs, {}, &Plotted::load) == runs.end();
  if (!by_load) std::ranges::sort(runs, {}, [](const Plotted& run) { return run.check.predicted; });
  LineChart chart{.x = by_load ? Axis{load_title, Unit::kPlain, true} : AxisOf(metric, "Predicted"),
                  .y = AxisOf(metric, std::string(ShortTitle(metric))),
                  .series = {{.name = "Measured", .joined = false},
                             {.name = "Predicted"},
                             {.name = "With the likeliest cause", .dashed = true}}};
  LineChart::Band band{.name = "80% range"};
  for (const Plotted& run : runs) {
    const double x = by_load ? run.load : run.check.predicted;
    chart.series[0].points.push_back({x, run.check.measured, run.where});
    chart.series[1].points.push_back({x, run.check.predicted});
    if (run.with_cause) chart.series[2].points.push_back({x, *run.with_cause});
    band.x.push_back(x);
    band.low.push_back(run.check.predicted * run.check.spread.low);
    band.high.push_back(run.check.predicted * run.check.spread.high);
  }
  if (chart.series.back().points.empty()) chart.series.pop_back();
  chart.band = std::move(band);
  return {fmt::format("{}, measured and predicted", ShortTitle(metric)), chart};
}

// Empty for a sweep that mixes rates and users.
std::string LoadTitle(const ExplainResult& result, const ExplainedSweep& sweep) {
  if (!result.runs[sweep.runs.front()].serves()) return "GPUs";
  const auto rates =
      std::ranges::count_if(sweep.runs, [&](std::size_t run) { return result.runs[run].flags.contains("rate"); });
  return rates == 0 ? "Users" : rates == std::ssize(sweep.runs) ? "Requests a second" : "";
}

}  // namespace

std::vector<Chart> SweepCharts(const ExplainResult& result, const ExplainedSweep& sweep) {
  const explain::Explanation& explanation = sweep.explanation;
  std::vector<Chart> charts;
  for (const Metric metric : {Metric::kTpot, Metric::kTtft, Metric::kThroughput, Metric::kStep}) {
    std::vector<Plotted> plotted;
    for (std::size_t index = 0; index < sweep.runs.size(); ++index) {
      const std::vector<explain::Check>& checks = explanation.runs[index].checks;
      const auto check = std::ranges::find(checks, metric, &explain::Check::metric);
      if (check == checks.end()) continue;
      const RunWithJob& run = result.runs[sweep.runs[index]];
      plotted.push_back(
          {LoadNumber(run), *check,
           explanation.causes.empty() ? std::nullopt : explanation.causes.front().predicted[index][metric],
           run.recorded.Where()});
    }
    if (plotted.size() == 1) charts.push_back(OneRunChart(plotted.front(), metric));
    if (plotted.size() > 1) charts.push_back(RunsChart(std::move(plotted), metric, LoadTitle(result, sweep)));
  }
  return charts;
}

std::optional<Chart> StepChart(const RunWithJob& run, const explain::JudgedRun* judged) {
  const auto* measured = std::get_if<explain::TrainingMeasurement>(&run.recorded.measured);
  if (measured == nullptr || measured->series.size() < 2) return std::nullopt;
  LineChart chart{.x = {"Step"},
                  .y = measured->timed ? Axis{"Time", Unit::kSeconds} : Axis{"Tokens a second for each GPU"},
                  .series = {{.name = "Measured"}}};
  for (const auto& [number, figure] : measured->series) chart.series.front().points.push_back({number, figure});
  if (judged != nullptr && measured->timed) {
    const explain::Check& step = judged->checks.front();
    const std::vector<double> ends = {measured->series.front().number, measured->series.back().number};
    chart.series.push_back(
        {.name = "Predicted", .points = {{ends[0], step.predicted}, {ends[1], step.predicted}}, .dashed = true});
    chart.band = {"80% range", ends, std::vector(2, step.predicted * step.spread.low),
                  std::vector(2, step.predicted * step.spread.high)};
  }
  return Chart{"The logged steps", chart};
}

}  // namespace podplan::commands
