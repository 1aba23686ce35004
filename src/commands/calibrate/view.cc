#include "commands/view.h"

#include <algorithm>
#include <cmath>

#include "base/statistics.h"
#include "base/text.h"
#include "commands/calibrate/result.h"
#include "commands/explain/result.h"

namespace podplan::commands {
namespace {

constexpr std::size_t kMostCharted = 6;
constexpr std::size_t kMostSkippedShown = 10;

std::string CalibrateHeadline(const CalibrateResult& result) {
  std::vector<std::string> settled;
  for (std::size_t index = 0; result.links && index < result.links->start.levels.size(); ++index) {
    const hardware::Level& level = result.links->fitted.system.levels[index];
    std::vector<std::string> figures;
    if (result.links->fitted.levels[index].bandwidth) figures.push_back(Format(level.bandwidth));
    if (result.links->fitted.levels[index].latency) figures.push_back(Format(level.latency));
    if (!figures.empty()) settled.push_back(level.name + " " + Join(figures, " and "));
  }
  for (const SiteFit& fit : result.sites) {
    settled.push_back(fmt::format("factors for {} from {} in all, whose error was {} before", fit.site.software,
                                  Counted(static_cast<double>(fit.site.runs.size()), "run"),
                                  FormatPercent(Median(ErrorsOf(fit, &SiteFit::Residual::before)))));
  }
  return fmt::format("Fitted {} to a median error of {}{}{}. {}",
                     Counted(static_cast<double>(result.runs_used()), "run"), FormatPercent(result.median_error()),
                     settled.empty() ? "" : ": ", Join(settled, "; "),
                     result.saved ? fmt::format("Plan with --system {}.", ShellWord(*result.saved))
                                  : "Add -o FILE to keep the result.");
}

Table LevelTable(const LinkFit& links) {
  Table table{.main = true};
  for (std::size_t index = 0; index < links.start.levels.size(); ++index) {
    const hardware::Level& level = links.fitted.system.levels[index];
    const hardware::Level& start = links.start.levels[index];
    const fit::LevelEvidence& settled = links.fitted.levels[index];
    table.AddRow({{"Level", "name", level.name},
                  {"GPUs", "gpus", level.gpus},
                  {"Bandwidth", "bandwidth_bytes_per_s", level.bandwidth},
                  {"Was", "start_bandwidth_bytes_per_s", start.bandwidth},
                  {"Basis", "bandwidth_basis", BasisName(settled.bandwidth)},
                  {"Latency", "latency_s", level.latency},
                  {"Was", "start_latency_s", start.latency},
                  {"Basis", "latency_basis", BasisName(settled.latency)}});
  }
  return table;
}

Table CurveTable(const std::vector<CurveFit>& curves) {
  Table table;
  for (const CurveFit& curve : curves) {
    const diagnose::Sample& sample = curve.sample;
    table.AddRow({{"Collective", "collective", collective::kOps[sample.op]},
                  {"Ranks", "ranks", sample.group.ranks},
                  {"Nodes", "nodes", sample.nodes},
                  {"Runs", "runs", sample.runs.size()},
                  {"Sizes", "points", curve.rows.size()},
                  {"Outliers", "outliers", sample.outliers.size()},
                  {"Median error", "median_error", Percent(Median(curve.Errors()))},
                  {"Worst", "worst_error", Percent(std::abs(curve.Worst().error()))},
                  {"At", "worst_size_bytes", curve.Worst().size}});
  }
  return table;
}

Chart CurveChart(const std::vector<CurveFit>& curves) {
  LineChart chart{.x = {"Size", Unit::kBytes, true}, .y = {"Time", Unit::kSeconds, true}};
  for (const CurveFit& curve : std::span(curves).first(std::min(curves.size(), kMostCharted))) {
    const std::string name =
        fmt::format("{}, {} ranks", collective::kOps[curve.sample.op], FormatNumber(curve.sample.group.ranks));
    LineChart::Series measured{.name = name, .joined = false};
    LineChart::Series fitted{.name = name + ", fitted"};
    for (const CurveFit::Row& row : curve.rows) {
      measured.points.push_back({row.size.value(), row.time.value()});
      fitted.points.push_back({row.size.value(), row.fitted.value()});
    }
    chart.series.push_back(std::move(measured));
    chart.series.push_back(std::move(fitted));
  }
  return {"Measured and fitted time by size", chart};
}

void AddLinks(const LinkFit& links, Document& document) {
  document.Add(LevelTable(links));
  if (const std::optional<Seconds> launch = links.fitted.system.launch)
    document.Add(Facts{{{"Launch overhead", Format(*launch)}}});
  document.Add(Heading{"Residuals"});
  document.Add(CurveTable(links.curves));
  document.Add(CurveChart(links.curves));
  if (!links.undetermined.empty()) {
    document.Add(Heading{"What the logs could not determine"});
    document.Add(Bullets{links.undetermined});
  }
  document.assumptions.insert(
      document.assumptions.end(),
      {"The runs do not settle an extrapolated figure.",
       "Bandwidth is the line rate for one GPU, per direction, that explains the runs; busbw differs from it.",
       "An outlier is over 10% slower than a larger message. It counts in the errors, but is not fitted.",
       "Errors are those on these runs. Jobs larger than the largest run are extrapolated."});
}

Chart SiteChart(const SiteFit& fit) {
  BarChart chart{.y = {"Predicted over measured, less 1", Unit::kPercent},
                 .series = {{.name = "Before"}, {.name = "Fitted"}}};
  constexpr std::size_t kMostBars = 40;
  for (const SiteFit::Residual& residual : std::span(fit.residuals).first(std::min(fit.residuals.size(), kMostBars))) {
    chart.categories.push_back(fmt::format("{}. {}", chart.categories.size() + 1, residual.figure));
    chart.series[0].values.push_back(residual.before / residual.measured - 1);
    chart.series[1].values.push_back(residual.after / residual.measured - 1);
  }
  return {"Errors on the runs of " + fit.site.software, chart};
}

void AddSite(const SiteFit& fit, Document& document) {
  Table factors;
  for (const evidence::SiteFactor& factor : fit.site.factors) {
    factors.AddRow(
        {{"Factor", "factor", factor.name}, {"Time", "value", Times(factor.value)}, {"Of", "meaning", factor.meaning}});
  }
  Facts ranges;
  for (const auto& [figure, range] : fit.site.ranges) {
    ranges.items.emplace_back(
        fmt::format("{} range", ShortTitle(explain::kMetrics.Parse(figure, "--system"))),
        fmt::format("{:+.0f}% to {:+.0f}% near these runs", 100 * (range.low - 1), 100 * (range.high - 1)));
  }
  document.Add(Heading{fit.site.software + " on this site"});
  document.Add(std::move(factors));
  document.Add(std::move(ranges));
  document.Add(SiteChart(fit));

  Table residuals;
  for (const SiteFit::Residual& residual : fit.residuals) {
    const auto cell = [&](double value) {
      return residual.figure == "tokens_per_s" ? Cell(value) : Cell(Seconds(value));
    };
    residuals.AddRow({{"Run", "run", residual.run},
                      {"Figure", "figure", residual.figure},
                      {"Measured", "measured", cell(residual.measured)},
                      {"Before", "before", cell(residual.before)},
                      {"Fitted", "fitted", cell(residual.after)}});
  }
  document.AddDetail(Heading{"The runs of " + fit.site.software});
  document.AddDetail(std::move(residuals));
}

Bullets Skipped(const std::vector<SkippedRun>& runs) {
  Bullets bullets;
  for (const SkippedRun& run : std::span(runs).first(std::min(runs.size(), kMostSkippedShown))) {
    bullets.items.push_back(fmt::format("{}: {}.", run.where, run.reason));
  }
  if (runs.size() > kMostSkippedShown) {
    bullets.items.push_back(fmt::format("{} more, which --json lists.", runs.size() - kMostSkippedShown));
  }
  return bullets;
}

}  // namespace

Document CalibrateView(const CalibrateResult& result) {
  Document document{.answer = CalibrateHeadline(result),
                    .assumptions = {fmt::format("Started from {}.", result.base.value_or("a guess"))}};
  if (result.links) AddLinks(*result.links, document);
  for (const SiteFit& fit : result.sites) AddSite(fit, document);
  if (!result.sites.empty()) {
    document.assumptions.emplace_back(
        "Priors hold the factors near 1, and a few runs cannot tell them all apart: trust the predictions, not each "
        "factor.");
  }
  if (!result.skipped.empty()) {
    document.Add(Heading{"Runs skipped"});
    document.Add(Skipped(result.skipped));
  }
  return document;
}

}  // namespace podplan::commands
