#include <fmt/core.h>

#include "base/format.h"
#include "base/text.h"
#include "commands/json_views.h"

namespace podplan::commands {
namespace {

constexpr std::size_t kMostCharted = 6;
constexpr std::size_t kMostSkippedShown = 10;

std::string CalibrateHeadline(const Value& result) {
  std::vector<std::string> settled;
  for (const Value& level : result["levels"].items()) {
    std::vector<std::string> figures;
    if (level["bandwidth_basis"] == "calibrated") figures.push_back(ShowAt(level, "bandwidth_bytes_per_s"));
    if (level["latency_basis"] == "calibrated") figures.push_back(ShowAt(level, "latency_s"));
    if (!figures.empty()) settled.push_back(ShowAt(level, "name") + " " + Join(figures, " and "));
  }
  return fmt::format("Fitted {} to a median error of {}{}{}. {}", Counted(result["runs_used"].number(), "run"),
                     ShowAt(result, "median_error", Style::kPercent), settled.empty() ? "" : ": ", Join(settled, "; "),
                     result["saved"].is_null()
                         ? "Add -o FILE to keep the result."
                         : fmt::format("Plan with --system {}.", ShellWord(result["saved"].text())));
}

JsonTable LevelTable(const Value& levels) {
  return {.columns = {{"Level", "name"},
                      {"GPUs", "gpus"},
                      {"Bandwidth", "bandwidth_bytes_per_s"},
                      {"Was", "start_bandwidth_bytes_per_s"},
                      {"Basis", "bandwidth_basis"},
                      {"Latency", "latency_s"},
                      {"Was", "start_latency_s"},
                      {"Basis", "latency_basis"}},
          .rows = levels,
          .main = true};
}

JsonTable ResidualTable(const Value& fits) {
  const Value rows = Value::Array(fits.items(), [](Value fit) {
    for (const char* key : {"runs", "points"}) fit.Set(key, fit[key].items().size());
    return fit;
  });
  return {.columns = {{"Collective", "collective"},
                      {"Ranks", "ranks"},
                      {"Nodes", "nodes"},
                      {"Runs", "runs"},
                      {"Sizes", "points"},
                      {"Outliers", "outliers"},
                      {"Median error", "median_error", Style::kPercent},
                      {"Worst", "worst_error", Style::kPercent},
                      {"At", "worst_size_bytes"}},
          .rows = rows};
}

Chart FitChart(const Value& fits) {
  LineChart chart{.x = {"Size", Unit::kBytes, true}, .y = {"Time", Unit::kSeconds, true}};
  for (std::size_t index = 0; index < std::min(fits.items().size(), kMostCharted); ++index) {
    const Value& fit = fits[index];
    const std::string name = fmt::format("{}, {} ranks", ShowAt(fit, "collective"), ShowAt(fit, "ranks"));
    LineChart::Series measured{.name = name, .joined = false};
    LineChart::Series fitted{.name = name + ", fitted"};
    for (const Value& point : fit["points"].items()) {
      measured.points.push_back({point["size_bytes"].number(), point["time_s"].number()});
      fitted.points.push_back({point["size_bytes"].number(), point["fitted_s"].number()});
    }
    chart.series.push_back(std::move(measured));
    chart.series.push_back(std::move(fitted));
  }
  return {"Measured and fitted time by size", chart};
}

Bullets Skipped(const std::vector<Value>& runs) {
  Bullets bullets;
  for (std::size_t index = 0; index < std::min(runs.size(), kMostSkippedShown); ++index) {
    bullets.items.push_back(fmt::format("{}: {}.", runs[index]["run"].text(), runs[index]["reason"].text()));
  }
  if (runs.size() > kMostSkippedShown) {
    bullets.items.push_back(fmt::format("{} more, which --json lists.", runs.size() - kMostSkippedShown));
  }
  return bullets;
}

Document CalibrateView(const Value& result) {
  Document document{.answer = CalibrateHeadline(result)};
  document.Add(LevelTable(result["levels"]));
  if (!result["launch_s"].is_null()) document.Add(Facts{{{"Launch overhead", ShowAt(result, "launch_s")}}});
  document.Add(Heading{"Residuals"});
  document.Add(ResidualTable(result["fits"]));
  document.Add(FitChart(result["fits"]));
  if (!result["skipped"].items().empty()) {
    document.Add(Heading{"Runs skipped"});
    document.Add(Skipped(result["skipped"].items()));
  }
  if (!result["undetermined"].items().empty()) {
    Bullets gaps;
    for (const Value& gap : result["undetermined"].items()) gaps.items.push_back(gap.text());
    document.Add(Heading{"What the logs could not determine"});
    document.Add(std::move(gaps));
  }
  document.assumptions = {
      fmt::format("Started from {}; the runs do not settle an extrapolated figure.",
                  result["base"].is_null() ? "a guess" : result["base"].text()),
      "Bandwidth is the line rate for one GPU, per direction, that explains the runs; busbw differs from it.",
      "An outlier is over 10% slower than a larger message. It counts in the errors, but is not fitted.",
      "Errors are those on these runs. Jobs larger than the largest run are extrapolated."};
  return document;
}

}  // namespace

std::vector<CommandView> CalibrateViews() { return {{"calibrate", CalibrateView}}; }

}  // namespace podplan::commands
