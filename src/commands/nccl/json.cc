#include "commands/nccl/view.h"
#include "diagnose/fleet/wording.h"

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
       {"range_low", expectation.spreads.At(comparison.top.to).low},
       {"range_high", expectation.spreads.At(comparison.top.to).high},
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

Value RunJson(const diagnose::Judged& judged, bool with_points) {
  const diagnose::Run& run = judged.run;
  const diagnose::Diagnosis& diagnosis = judged.diagnosis;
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
  const auto point = [&](const diagnose::Point& each) { return PointJson(run, each, diagnosis.comparison); };
  json.Add("points", with_points ? Value::Array(run.points, point) : Value::Array());
  return json;
}

std::string_view Follows(const diagnose::Suspect& suspect, const diagnose::Part& part) {
  using diagnose::PartKind;
  if (part.kind == PartKind::kPath) return "pair";
  if (!suspect.certain) return "undecided";
  return part.kind == PartKind::kNic || part.kind == PartKind::kGpu ? "host" : diagnose::kPartKinds[part.kind];
}

Value RankingJson(const diagnose::Ranking& ranking, const diagnose::Assessment& fleet) {
  const diagnose::Test& test = *ranking.test;
  const auto member = [&](const diagnose::Member& each) {
    return Value::Object({{"hosts", each.hosts},
                          {"busbw_bytes_per_s", each.busbw},
                          {"speed", each.busbw / test.good},
                          {"slow", each.slow},
                          {"runs", each.runs}});
  };
  const auto suspect = [&](const diagnose::Suspect* each) {
    return Value::Object({{"follows", Follows(*each, fleet.now.PartOf(*each))},
                          {"hosts", HostsOf(*each, fleet)},
                          {"summary", Describe(*each, fleet.now, fleet.site)}});
  };
  Value json = Value::Object({{"collective", TextOrNull(test.kind.name)},
                              {"ranks", test.kind.ranks},
                              {"nodes", test.kind.hosts},
                              {"basis", evidence::kBases[evidence::Basis::kMeasured]},
                              {"size_bytes", test.size},
                              {"typical_bytes_per_s", test.good},
                              {"suspects", Value::Array(ranking.suspects, suspect)}});
  json.Add("members", Value::Array(ranking.members, member));
  return json;
}

}  // namespace

Value NcclJson(const diagnose::Review& review, const std::vector<std::string>& presets) {
  Value json = Value::Object({{"verdict", diagnose::kVerdicts[review.verdict()]}, {"suggested_systems", presets}});
  json.Add("fleets",
           Value::Array(review.rankings, [&](const auto& ranking) { return RankingJson(ranking, review.fleet); }));
  // Rows are most of the memory that an answer takes.
  constexpr std::size_t kMostRowsListed = 500'000;
  std::size_t rows = 0;
  for (const diagnose::Judged& each : review.runs()) rows += each.run.points.size();
  json.Add("points_listed", rows <= kMostRowsListed);
  json.Add("runs",
           Value::Array(review.runs(), [&](const auto& each) { return RunJson(each, rows <= kMostRowsListed); }));
  return json;
}

}  // namespace podplan::commands
