#include "commands/nccl/view.h"

namespace podplan::commands {
namespace {

Value TextOrNull(const std::string& text) { return text.empty() ? Value() : text; }
Value LineOrNull(diagnose::Line line) { return line > 0 ? line : Value(); }

Value FindingJson(const diagnose::Finding& finding) {
  const auto evidence = [](const diagnose::Evidence& each) {
    return Value::Object({{"line", LineOrNull(each.line)}, {"text", each.text}});
  };
  return Value::Object({{"code", finding.code},
                        {"severity", finding.severity()},
                        {"summary", finding.summary},
                        {"size_bytes", finding.size},
                        {"evidence", Value::Array(finding.evidence, evidence)},
                        {"causes", finding.causes},
                        {"advice", TextOrNull(finding.advice)},
                        {"command", TextOrNull(finding.command)}});
}

Value PointJson(const diagnose::Run& run, const diagnose::Point& point,
                const std::optional<diagnose::Comparison>& comparison) {
  Value json = Value::Object({{"line", LineOrNull(point.line)},
                              {"size_bytes", point.size},
                              {"time_s", point.time},
                              {"in_place_time_s", point.in_place_time},
                              {"busbw_bytes_per_s", run.Busbw(point.size, point.time)}});
  if (comparison && point.size > Bytes(0)) json.Add("expected_s", comparison->expectation.time(point.size));
  return json;
}

Value RangeJson(const diagnose::Run& run, const diagnose::Range& range) {
  const Bytes size = range.measured.size;
  return Value::Object({{"name", range.name},
                        {"from_bytes", range.from},
                        {"to_bytes", range.to},
                        {"size_bytes", size},
                        {"time_s", range.measured.time},
                        {"expected_s", range.expected},
                        {"busbw_bytes_per_s", run.Busbw(size, range.measured.time)},
                        {"expected_busbw_bytes_per_s", run.Busbw(size, range.expected)},
                        {"speed", 1 / range.slowdown()}});
}

Value ComparisonJson(const diagnose::Run& run, const diagnose::Comparison& comparison) {
  const diagnose::Expectation& expectation = comparison.expectation;
  return Value::Object(
      {{"name", expectation.name},
       {"collective", TextOrNull(expectation.test)},
       {"basis", evidence::kBases[expectation.basis]},
       {"range_low", expectation.spread.low},
       {"range_high", expectation.spread.high},
       {"speed", 1 / comparison.top.slowdown()},
       {"least_healthy_speed", 1 / comparison.margin},
       {"ranges", Value::Array(comparison.ranges, [&](const auto& range) { return RangeJson(run, range); })}});
}

Value ProfileJson(const diagnose::Profile& profile) {
  return Value::Object({{"basis", evidence::kBases[evidence::Basis::kMeasured]},
                        {"latency_floor_s", profile.floor},
                        {"plateau_bytes_per_s", profile.plateau},
                        {"levelled", profile.levelled},
                        {"knee_bytes", profile.knee},
                        {"node_bytes_per_s", profile.node_rate}});
}

Value RunJson(const diagnose::Judged& judged) {
  const auto& [run, diagnosis] = judged;
  Value json = Value::Object({{"file", run.file},
                              {"line", LineOrNull(run.line)},
                              {"collective", TextOrNull(run.test)},
                              {"ranks", run.ranks},
                              {"nodes", run.nodes},
                              {"hosts", run.hosts},
                              {"gpu", TextOrNull(run.gpu)},
                              {"library", TextOrNull(run.library)},
                              {"network", TextOrNull(run.clues.network)},
                              {"inferred", run.inferred},
                              {"verdict", diagnose::kVerdicts[diagnosis.verdict()]},
                              {"summary", Summary(run, diagnosis)},
                              {"bus_factor", run.bus_factor}});
  json.Add("profile", diagnosis.profile ? ProfileJson(*diagnosis.profile) : Value());
  json.Add("comparison", diagnosis.comparison ? ComparisonJson(run, *diagnosis.comparison) : Value());
  json.Add("findings", Value::Array(diagnosis.findings, FindingJson));
  json.Add("points",
           Value::Array(run.points, [&](const auto& point) { return PointJson(run, point, diagnosis.comparison); }));
  return json;
}

Value FleetJson(const diagnose::Fleet& fleet) {
  const auto member = [&](const diagnose::Member& each) {
    return Value::Object({{"hosts", each.hosts},
                          {"busbw_bytes_per_s", each.busbw},
                          {"speed", each.busbw / fleet.typical},
                          {"slow", each.slow},
                          {"runs", each.runs}});
  };
  const auto suspect = [](const diagnose::Suspect& each) {
    return Value::Object(
        {{"follows", diagnose::kFollows[each.follows]}, {"hosts", each.hosts}, {"summary", each.summary}});
  };
  Value json = Value::Object({{"collective", TextOrNull(fleet.test)},
                              {"ranks", fleet.ranks},
                              {"nodes", fleet.nodes},
                              {"basis", evidence::kBases[evidence::Basis::kMeasured]},
                              {"size_bytes", fleet.size},
                              {"typical_bytes_per_s", fleet.typical},
                              {"suspects", Value::Array(fleet.suspects, suspect)}});
  json.Add("members", Value::Array(fleet.members, member));
  return json;
}

}  // namespace

Value NcclJson(const diagnose::Review& review, const std::vector<std::string>& presets) {
  Value json = Value::Object({{"verdict", diagnose::kVerdicts[review.verdict()]}, {"suggested_systems", presets}});
  json.Add("fleets", Value::Array(review.fleets, FleetJson));
  json.Add("runs", Value::Array(review.runs, RunJson));
  return json;
}

}  // namespace podplan::commands
