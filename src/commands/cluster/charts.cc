#include <algorithm>

#include "commands/cluster/cluster.h"
#include "commands/view.h"

namespace podplan::commands {
namespace {

LineChart::Point PointOf(const plan::Cluster& cluster) {
  const plan::Purchase& purchase = cluster.purchase;
  return {purchase.cost, cluster.yield.throughput,
          fmt::format("{} × {}, {}", FormatNumber(purchase.gpus), purchase.machine.Name(), purchase.NetworkName())};
}

Chart FrontChart(const plan::ClusterQuestion& question, const plan::ClusterAnswer& answer) {
  LineChart chart{.x = {"Cost"}, .y = {ThroughputTitle(question)}, .series = {{"The front"}}};
  for (const plan::FrontPoint& point : answer.front) chart.series.front().points.push_back(PointOf(point.cluster));
  for (const plan::ClusterOption& option : answer.options) {
    chart.series.push_back({.name = option.purchase.machine.Name(), .points = {PointOf(option)}, .joined = false});
  }
  chart.marks = {PointOf(answer.options.front())};
  chart.marks.front().label = "the choice";
  return {"Throughput against cost", std::move(chart)};
}

// Each option's cost or, where nothing has a price, its power, by part.
Chart PartsChart(const plan::ClusterQuestion& question, const plan::ClusterAnswer& answer) {
  const bool priced = question.offers.front().gpu_price.has_value();
  BarChart chart{.y = {priced ? "Cost" : "kW of IT equipment"}};
  for (const plan::ClusterOption& option : answer.options) {
    for (const plan::PartLine& line : option.purchase.parts) {
      if (priced && !line.cost) continue;
      auto series = std::ranges::find(chart.series, line.part, &BarChart::Series::name);
      if (series == chart.series.end())
        series = chart.series.insert(series, {line.part, std::vector<double>(answer.options.size()), "parts"});
      series->values[chart.categories.size()] = priced ? line.cost.value_or(0) : line.watts / Watts(1000);
    }
    chart.categories.push_back(option.purchase.machine.Name());
  }
  if (question.limits.budget) chart.limit = {"Budget", *question.limits.budget};
  return {priced ? "Cost by part" : "Power by part", std::move(chart)};
}

Chart DomainChart(const plan::ClusterQuestion& question, const plan::ClusterAnswer& answer) {
  BarChart chart{.y = {ThroughputTitle(question)}, .series = {{ThroughputTitle(question)}}};
  for (const plan::DomainStep& step : answer.domains) {
    chart.categories.push_back(std::to_string(step.domain));
    chart.series.front().values.push_back(step.throughput);
  }
  return {"Throughput by scale-up domain", std::move(chart)};
}

}  // namespace

std::string ThroughputTitle(const plan::ClusterQuestion& question) {
  return question.jobs.size() == 1 ? "Tokens/s" : "Mean tokens/s";
}

void AddClusterCharts(Document& document, const plan::ClusterQuestion& question, const plan::ClusterAnswer& answer) {
  if (answer.front.size() > 1) document.Add(FrontChart(question, answer));
  document.Add(PartsChart(question, answer));
  if (answer.domains.size() > 1) document.Add(DomainChart(question, answer));
}

}  // namespace podplan::commands
