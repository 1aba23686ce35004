#include "commands/fleet/view.h"
#include "diagnose/fleet/wording.h"
#include "io/nccl/knowledge.h"

namespace podplan::commands {
namespace {

using diagnose::Assessment;

Value TextUnlessEmpty(const std::string& text) { return text.empty() ? Value() : text; }

Value TrialJson(const diagnose::Trial& trial, const Assessment& assessment) {
  const diagnose::Test& test = assessment.now.trials.tests[trial.test];
  return Value::Object({{"log", trial.where},
                        {"test", NameOf(test)},
                        {"speed", trial.speed},
                        {"rate_bytes_per_s", trial.rate},
                        {"good_bytes_per_s", test.good}});
}

Value SuspectJson(const diagnose::Suspect& suspect, const Assessment& assessment) {
  const diagnose::Examination& now = assessment.now;
  const diagnose::Part& part = now.PartOf(suspect);
  const diagnose::Finding finding = FindingOf(suspect, now, assessment.site, io::NcclTroubleshooting());
  std::vector<std::string> candidates = {part.name};
  for (const int other : suspect.alternatives) candidates.push_back(now.parts.parts[other].name);
  const auto logged = [](const diagnose::LoggedFault& fault) {
    return Value::Object({{"log", fault.where}, {"text", fault.text}});
  };
  Value json =
      Value::Object({{"name", NameOf(suspect, now)},
                     {"kind", diagnose::kPartKinds[part.kind]},
                     {"loss", suspect.loss},
                     {"certain", suspect.certain},
                     {"candidates", candidates},
                     {"uplinks_only", suspect.uplinks_only},
                     {"intermittent", suspect.intermittent},
                     {"hosts", Value::Array(part.hosts, [&](int host) { return assessment.site.NameOf(host); })},
                     {"summary", finding.summary},
                     {"causes", finding.causes},
                     {"advice", TextUnlessEmpty(finding.advice)},
                     {"command", TextUnlessEmpty(finding.command)},
                     {"logged", Value::Array(suspect.logged, logged)}});
  json.Add("runs",
           Value::Array(suspect.trials, [&](int trial) { return TrialJson(now.trials.trials[trial], assessment); }));
  return json;
}

Value TestJson(const diagnose::Test& test) {
  return Value::Object({{"name", NameOf(test)},
                        {"runs", test.runs},
                        {"size_bytes", test.size > Bytes(0) ? test.size : Value()},
                        {"yardstick", diagnose::kYardsticks[test.yardstick]},
                        {"typical_bytes_per_s", test.typical},
                        {"expected_bytes_per_s", test.expected},
                        {"baseline_bytes_per_s", test.before},
                        {"scatter", test.scatter},
                        {"tolerance", test.tolerance}});
}

Value RecordJson(const diagnose::Record& record, const Assessment& assessment) {
  const diagnose::Part& part = assessment.now.parts.parts[record.part];
  return Value::Object({{"name", part.name},
                        {"kind", diagnose::kPartKinds[part.kind]},
                        {"standing", diagnose::kStandings[record.standing]},
                        {"speed", record.speed},
                        {"runs", record.trials},
                        {"slow_runs", record.slow},
                        {"gap", TextUnlessEmpty(record.gap)}});
}

Value DigestJson(const diagnose::Digest& digest) {
  return Value::Object({{"code", digest.finding->code},
                        {"severity", digest.finding->severity()},
                        {"runs", digest.runs},
                        {"summary", digest.finding->summary},
                        {"log", digest.first->run.Where()}});
}

Value ChangeJson(const diagnose::Change& change) {
  return Value::Object({{"name", change.name},
                        {"change", diagnose::kDrifts[change.drift]},
                        {"loss_before", change.loss_before},
                        {"loss", change.loss}});
}

Value ShortfallJson(const diagnose::Test* test) {
  return Value::Object({{"test", NameOf(*test)},
                        {"against", test->shifted() ? "baseline" : "system"},
                        {"loss", 1 - test->typical / (test->shifted() ? *test->before : *test->expected)},
                        {"summary", DescribeShortfall(*test)}});
}

}  // namespace

void AddScriptJson(const diagnose::JobScript& script, const std::optional<std::string>& saved, Value& json) {
  json.Add("nodes", script.nodes);
  json.Add("runs", script.runs);
  json.Add("rounds", script.rounds);
  json.Add("duration_s", script.expected);
  json.Add("longest_s", script.longest);
  json.Add("script", script.text);
  json.Add("saved", saved);
}

Value FleetJson(const FleetResult& result) {
  const Assessment& assessment = result.assessment;
  const diagnose::Examination& now = assessment.now;
  Value json = Value::Object({{"verdict", diagnose::kAcceptances[assessment.verdict()]},
                              {"system", result.system},
                              {"runs", now.trials.trials.size()}});
  json.Add("suspects",
           Value::Array(now.suspects, [&](const auto& suspect) { return SuspectJson(suspect, assessment); }));
  json.Add("shortfalls", Value::Array(assessment.Shortfalls(), ShortfallJson));
  Value untested = Value::Array();
  for (const diagnose::Record& record : now.records) {
    if (!record.gap.empty()) untested.Append(RecordJson(record, assessment));
  }
  json.Add("untested", std::move(untested));
  json.Add("findings", Value::Array(assessment.findings, DigestJson));
  json.Add("changes", assessment.changes ? Value::Array(*assessment.changes, ChangeJson) : Value());
  json.Add("tests", Value::Array(now.trials.tests, TestJson));
  json.Add("parts", Value::Array(now.records, [&](const auto& record) { return RecordJson(record, assessment); }));
  Value follow_up;
  if (result.follow_up) AddScriptJson(*result.follow_up, result.saved, follow_up = Value::Object());
  json.Add("follow_up", std::move(follow_up));
  return json;
}

}  // namespace podplan::commands
