#include <cmath>

#include "base/statistics.h"
#include "commands/calibrate/result.h"

namespace podplan::commands {
namespace {

Value CurveJson(const CurveFit& curve) {
  const auto row_json = [](const CurveFit::Row& row) {
    return Value::Object({{"size_bytes", row.size},
                          {"time_s", row.time},
                          {"fitted_s", row.fitted},
                          {"error", row.error()},
                          {"outlier", row.outlier}});
  };
  const diagnose::Sample& sample = curve.sample;
  return Value::Object({{"collective", collective::kOps[sample.op]},
                        {"ranks", sample.group.ranks},
                        {"nodes", sample.nodes},
                        {"runs", sample.runs},
                        {"outliers", sample.outliers.size()},
                        {"median_error", Median(curve.Errors())},
                        {"worst_error", std::abs(curve.Worst().error())},
                        {"worst_size_bytes", curve.Worst().size},
                        {"points", Value::Array(curve.rows, row_json)}});
}

Value LevelsJson(const LinkFit& links) {
  Value levels = Value::Array();
  for (std::size_t index = 0; index < links.start.levels.size(); ++index) {
    const hardware::Level& level = links.fitted.system.levels[index];
    const fit::LevelEvidence& settled = links.fitted.levels[index];
    levels.Append(Value::Object({{"name", level.name},
                                 {"gpus", level.gpus},
                                 {"latency_s", level.latency},
                                 {"latency_basis", BasisName(settled.latency)},
                                 {"bandwidth_bytes_per_s", level.bandwidth},
                                 {"bandwidth_basis", BasisName(settled.bandwidth)},
                                 {"start_latency_s", links.start.levels[index].latency},
                                 {"start_bandwidth_bytes_per_s", links.start.levels[index].bandwidth}}));
  }
  return levels;
}

Value SiteJson(const SiteFit& fit) {
  Value factors = Value::Object();
  for (const evidence::SiteFactor& factor : fit.site.factors) factors.Add(factor.name, factor.value);
  Value ranges = Value::Object();
  for (const auto& [figure, range] : fit.site.ranges)
    ranges.Add(figure, Value::Object({{"low", range.low}, {"high", range.high}}));
  const auto residual_json = [](const SiteFit::Residual& residual) {
    return Value::Object({{"run", residual.run},
                          {"figure", residual.figure},
                          {"measured", residual.measured},
                          {"before", residual.before},
                          {"fitted", residual.after}});
  };
  return Value::Object({{"software", fit.site.software},
                        {"runs", fit.site.runs.size()},
                        {"factors", factors},
                        {"ranges", ranges},
                        {"median_error_before", Median(ErrorsOf(fit, &SiteFit::Residual::before))},
                        {"median_error", Median(ErrorsOf(fit, &SiteFit::Residual::after))},
                        {"stopped", fit::kStops[fit.stop]},
                        {"residuals", Value::Array(fit.residuals, residual_json)}});
}

}  // namespace

Value CalibrateJson(const CalibrateResult& result) {
  const std::optional<LinkFit>& links = result.links;
  const auto skipped_json = [](const SkippedRun& run) {
    return Value::Object({{"run", run.where}, {"reason", run.reason}});
  };
  return Value::Object({{"base", result.base},
                        {"saved", result.saved},
                        {"runs_used", result.runs_used()},
                        {"median_error", result.median_error()},
                        {"launch_s", links ? links->fitted.system.launch : std::nullopt},
                        {"levels", links ? LevelsJson(*links) : Value::Array()},
                        {"fits", links ? Value::Array(links->curves, CurveJson) : Value::Array()},
                        {"sites", Value::Array(result.sites, SiteJson)},
                        {"skipped", Value::Array(result.skipped, skipped_json)},
                        {"undetermined", links ? Value(links->undetermined) : Value::Array()}});
}

}  // namespace podplan::commands
