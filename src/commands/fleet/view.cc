#include "commands/fleet/view.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/natural_order.h"
#include "base/text.h"
#include "commands/fleet/inputs.h"
#include "diagnose/fleet/wording.h"
#include "fabric/name_list.h"
#include "io/nccl/knowledge.h"

namespace podplan::commands {
namespace {

using diagnose::Acceptance;
using diagnose::Assessment;
using diagnose::Examination;
using diagnose::PartKind;
using diagnose::Suspect;

// So that the short report fits a screen.
constexpr int kMostSuspectRows = 8;
constexpr int kMostOtherRows = 4;
constexpr std::size_t kMostBullets = 3;
constexpr std::size_t kMostSuspectsInFull = 100;
constexpr std::size_t kMostRunsCited = 8;
constexpr int kMostPartRows = 300;

std::string Scope(const Assessment& assessment) {
  int hosts = 0;
  int switches = 0;
  for (const diagnose::Record& record : assessment.now.records) {
    const diagnose::Part& part = assessment.now.parts.parts[record.part];
    hosts += part.kind == PartKind::kHost ? 1 : 0;
    if (part.kind != PartKind::kSwitch) continue;
    const diagnose::Wiring::Switch& at = assessment.site.wiring().switches[*part.at];
    switches += at.tier == "links" || at.tier == "block" ? 0 : at.members;
  }
  return fmt::format("{}{} in {}", Counted(hosts, "host"),
                     switches > 0 ? " and " + Counted(switches, "switch", "switches") : "",
                     Counted(static_cast<double>(assessment.now.trials.trials.size()), "run"));
}

std::string FleetHeadline(const Assessment& assessment) {
  const Examination& now = assessment.now;
  const std::string scope = Scope(assessment);
  const Acceptance verdict = assessment.verdict();
  if (verdict == Acceptance::kHealthy) return fmt::format("Healthy: every part passed, of {}.", scope);
  if (verdict == Acceptance::kUnknown && !assessment.baseline.runs.empty()) {
    return fmt::format(
        "No part lags the others, of {}. A fault that all share would not show in tests that the baseline lacks.",
        scope);
  }
  if (verdict == Acceptance::kUnknown) {
    return fmt::format("No part lags the others, of {}. A fault that all share would show only against {}.", scope,
                       std::ranges::any_of(now.trials.tests, [](const auto& test) { return test.expected.has_value(); })
                           ? "a --baseline"
                           : "--system or --baseline");
  }
  if (verdict == Acceptance::kIncomplete) {
    const auto untested = std::ranges::count(now.records, diagnose::Standing::kUntested, &diagnose::Record::standing);
    if (untested == 0) return "Incomplete: no run could be placed on its hosts.";
    return fmt::format("Incomplete: no fault shows, but {} untested, of {}.",
                       Counted(static_cast<double>(untested), "part is", "parts are"), scope);
  }
  const std::string lead = verdict == Acceptance::kFailed ? "Failed" : "Degraded";
  if (!now.suspects.empty()) {
    return fmt::format("{}: {} at fault, of {}. {}", lead,
                       Counted(static_cast<double>(now.suspects.size()), "part is", "parts are"), scope,
                       Describe(now.suspects.front(), now, assessment.site));
  }
  const std::vector<const diagnose::Test*> shortfalls = assessment.Shortfalls();
  return fmt::format(
      "{}: no one part is at fault, of {}. {}", lead, scope,
      shortfalls.empty() ? assessment.findings.front().finding->summary : DescribeShortfall(*shortfalls.front()));
}

// The first few go in the report, and all of them in its details if there are more.
void AddList(const std::string& heading, std::vector<std::string> items, Document& document) {
  if (items.empty()) return;
  if (items.size() > kMostBullets) {
    document.AddDetail(Heading{heading + ", in full"});
    document.AddDetail(Bullets{items});
    const std::size_t more = items.size() - kMostBullets;
    items.resize(kMostBullets);
    items.push_back(fmt::format("And {} more.", more));
  }
  document.Add(Heading{heading});
  document.Add(Bullets{std::move(items)});
}

std::map<std::string, std::string_view> DriftByName(const Assessment& assessment) {
  std::map<std::string, std::string_view> drifts;
  for (const diagnose::Change& change : assessment.changes.value_or(std::vector<diagnose::Change>())) {
    drifts[change.name] = diagnose::kDrifts[change.drift];
  }
  return drifts;
}

Cell UnlessEmpty(std::string_view text) { return text.empty() ? Cell() : text; }

Table SuspectTable(const Assessment& assessment) {
  auto drifts = DriftByName(assessment);
  Table table{.shown = kMostSuspectRows};
  for (const Suspect& suspect : assessment.now.suspects) {
    const diagnose::Part& part = assessment.now.PartOf(suspect);
    const std::string name = NameOf(suspect, assessment.now);
    table.AddRow({{"Part", "part", name},
                  {"Kind", "kind", suspect.uplinks_only ? "uplinks" : diagnose::kPartKinds[part.kind]},
                  {"Under", "under", UnlessEmpty(LeavesAbove(part, assessment.site))},
                  {"Loss", "loss", suspect.trials.empty() ? Cell() : Percent(suspect.loss)},
                  {"Runs", "runs", suspect.trials.size()},
                  {"Sure", "certain", suspect.certain},
                  {"Change", "change", UnlessEmpty(drifts[name])},
                  {"Evidence", "evidence", EvidenceFor(suspect, assessment.now, 1)}});
  }
  table.DropEmptyColumns();
  return table;
}

// The suspects whose row in the table does not say it all.
std::vector<std::string> OpenQuestions(const Assessment& assessment) {
  std::vector<std::string> sentences;
  for (const Suspect& suspect : assessment.now.suspects) {
    const bool in_headline = &suspect == assessment.now.suspects.data();
    if (!in_headline && (!suspect.certain || !suspect.logged.empty()))
      sentences.push_back(Describe(suspect, assessment.now, assessment.site));
  }
  return sentences;
}

std::vector<std::string> Gaps(const Assessment& assessment) {
  std::map<std::string, std::vector<std::string>> by_gap;
  for (const diagnose::Record& record : assessment.now.records) {
    if (!record.gap.empty()) by_gap[record.gap].push_back(assessment.now.parts.parts[record.part].name);
  }
  std::vector<std::string> gaps;
  for (auto& [gap, names] : by_gap) {
    std::ranges::sort(names, NaturalLess);
    gaps.push_back(fmt::format("{}: {}.", fabric::CompressNames(names), gap));
  }
  return gaps;
}

std::vector<std::string> WholeFleet(const Assessment& assessment) {
  std::vector<std::string> sentences;
  for (const diagnose::Test* test : assessment.Shortfalls()) sentences.push_back(DescribeShortfall(*test));
  if (assessment.now.suspects.empty() && !sentences.empty())
    sentences.erase(sentences.begin());  // The headline has it.
  return sentences;
}

std::vector<std::string> LogSentences(const Assessment& assessment) {
  std::vector<std::string> sentences;
  for (const auto& [first, finding, runs] : assessment.findings) {
    sentences.push_back(fmt::format("{} in {}, such as {}: {}", finding->code, Counted(runs, "run"), first->run.Where(),
                                    finding->summary));
  }
  return sentences;
}

// Those that the table of suspects does not have.
std::vector<std::string> OtherChanges(const Assessment& assessment) {
  std::map<diagnose::Drift, std::vector<std::string>> names;
  for (const diagnose::Change& change : assessment.changes.value_or(std::vector<diagnose::Change>())) {
    if (!change.loss) names[change.drift].push_back(change.name);
  }
  std::vector<std::string> sentences;
  for (const auto& [drift, parts] : names) {
    const std::string_view lead = drift == diagnose::Drift::kMended ? "Mended"
                                  : drift == diagnose::Drift::kNew  ? "New"
                                                                    : "At fault before, and not cleared since";
    sentences.push_back(fmt::format("{}: {}.", lead, Join(parts, ", ")));
  }
  return sentences;
}

Table TestTable(const FleetResult& result, std::optional<int> shown) {
  std::vector<diagnose::Test> tests = result.assessment.now.trials.tests;
  std::ranges::stable_sort(tests, std::greater(), &diagnose::Test::runs);
  const std::string expected = "Expected" + (result.system ? " of " + *result.system : "");
  Table table{.shown = shown};
  for (const diagnose::Test& test : tests) {
    const bool timed = test.typical > Bandwidth(0);
    table.AddRow(
        {{"Test", "test", NameOf(test)},
         {"Runs", "runs", test.runs},
         {"Held to", "yardstick",
          test.yardstick == diagnose::Yardstick::kNone ? "nothing" : diagnose::kYardsticks[test.yardstick]},
         {"Typical", "typical_bytes_per_s", timed ? test.typical : Cell()},
         {expected, "expected_bytes_per_s", test.expected},
         {"Baseline", "baseline_bytes_per_s", test.before},
         {"Tolerance", "tolerance", test.yardstick == diagnose::Yardstick::kNone ? Cell() : Percent(test.tolerance)}});
  }
  table.DropEmptyColumns();
  return table;
}

void AddEvidence(const Suspect& suspect, const Assessment& assessment, Document& document) {
  const Examination& now = assessment.now;
  const diagnose::Finding finding = FindingOf(suspect, now, assessment.site, io::NcclTroubleshooting());
  Facts facts{{{NameOf(suspect, now), finding.summary}}};
  for (const diagnose::LoggedFault& fault : suspect.logged) facts.items.emplace_back("Log", fault.where);
  if (!finding.causes.empty()) facts.items.emplace_back("Likely causes", Join(finding.causes, " "));
  if (!finding.advice.empty()) facts.items.emplace_back("Next", finding.advice);
  if (!finding.command.empty()) facts.items.emplace_back("Command", finding.command);
  document.AddDetail(std::move(facts));
  Table runs{.shown = kMostRunsCited};
  for (const int index : suspect.trials) {
    const diagnose::Trial& trial = now.trials.trials[index];
    const diagnose::Test& test = now.trials.tests[trial.test];
    runs.AddRow({{"Test", "test", NameOf(test)},
                 {"Measured", "rate_bytes_per_s", trial.failed() ? Cell("failed") : trial.rate},
                 {"Good", "good_bytes_per_s", test.good > Bandwidth(0) ? test.good : Cell()},
                 {"Log", "log", trial.where}});
  }
  if (runs.rows() > 0) document.AddDetail(std::move(runs));
}

// One row for each suspect, then for every other host, switch and domain, worst first. This is the CSV.
Table PartTable(const Assessment& assessment) {
  const Examination& now = assessment.now;
  auto drifts = DriftByName(assessment);
  Table table{.main = true, .shown = kMostPartRows};
  const auto add = [&](const diagnose::Part& part, const std::string& name, const diagnose::Record& record,
                       const Suspect* suspect) {
    const diagnose::Trial* usual = suspect != nullptr && suspect->usual ? &now.trials.trials[*suspect->usual] : nullptr;
    const diagnose::Test* test = usual != nullptr ? &now.trials.tests[usual->test] : nullptr;
    table.AddRow(
        {{"Part", "part", name},
         {"Kind", "kind", diagnose::kPartKinds[part.kind]},
         {"Under", "under", UnlessEmpty(LeavesAbove(part, assessment.site))},
         {"Standing", "standing", diagnose::kStandings[record.standing]},
         {"Speed", "speed", Percent(record.speed)},
         {"Slow runs", "slow_runs", record.slow},
         {"Change", "change", UnlessEmpty(drifts[name])},
         {"Test", "test", test != nullptr ? NameOf(*test) : Cell()},
         {"Measured", "rate_bytes_per_s", usual != nullptr ? usual->rate : Cell()},
         {"Good", "good_bytes_per_s", test != nullptr ? test->good : Cell()},
         {"Why", "why", suspect != nullptr ? Describe(*suspect, now, assessment.site) : UnlessEmpty(record.gap)},
         {"Evidence", "evidence", suspect != nullptr ? EvidenceFor(*suspect, now, kMostBullets) : Cell()}});
  };
  std::set<int> listed;
  for (const Suspect& suspect : now.suspects) {
    const diagnose::Record record{
        .standing = suspect.certain ? diagnose::Standing::kFaulty : diagnose::Standing::kSuspected,
        .slow = static_cast<int>(suspect.trials.size()),
        .speed = suspect.trials.empty() ? std::nullopt : std::optional(1 - suspect.loss)};
    add(now.PartOf(suspect), NameOf(suspect, now), record, &suspect);
    if (suspect.alternatives.empty()) listed.insert(suspect.part);
  }
  std::vector<diagnose::Record> records = now.records;
  std::ranges::stable_sort(records, NaturalLess,
                           [&](const auto& record) -> std::string_view { return now.parts.parts[record.part].name; });
  std::ranges::stable_sort(
      records, {}, [&](const auto& record) { return std::pair(record.standing, now.parts.parts[record.part].kind); });
  for (diagnose::Record& record : records) {
    if (record.suspect) record.gap = "see " + NameOf(now.suspects[*record.suspect], now);
    if (!listed.contains(record.part))
      add(now.parts.parts[record.part], now.parts.parts[record.part].name, record, nullptr);
  }
  return table;
}

void AddFollowUp(const FleetResult& result, Document& document) {
  if (!result.follow_up) return;
  if (result.saved) {
    document.Add(
        Paragraph{fmt::format("Wrote a script that settles what is open, with {}:", WhatItMakes(*result.follow_up))});
    document.Add(Code{StartCommand(result.launcher, *result.saved)});
  } else {
    document.Add(Paragraph{fmt::format("--follow-up FILE writes a script that settles what is open, with {}.",
                                       WhatItMakes(*result.follow_up))});
  }
}

void AddDetails(const FleetResult& result, Document& document) {
  const Assessment& assessment = result.assessment;
  const std::vector<Suspect>& suspects = assessment.now.suspects;
  if (!suspects.empty()) document.AddDetail(Heading{"The evidence"});
  for (std::size_t at = 0; at < std::min(suspects.size(), kMostSuspectsInFull); ++at)
    AddEvidence(suspects[at], assessment, document);
  if (std::ssize(assessment.now.trials.tests) > kMostOtherRows) {
    document.AddDetail(Heading{"Every test"});
    document.AddDetail(TestTable(result, std::nullopt));
  }
  if (Table switches = SwitchTable(assessment); switches.rows() > 0) {
    document.AddDetail(Heading{"By switch"});
    document.AddDetail(std::move(switches));
  }
  document.AddDetail(Heading{"Every part"});
  document.AddDetail(PartTable(assessment));
  document.assumptions = {
      "A run goes at the pace of the slowest part that it crosses. A part is at fault if every run of one kind that "
      "crosses it is slow.",
      "A test's typical rate is that of its fastest sizeable cluster of runs."};
  const auto on_several_leaves = [](const diagnose::Part& part) {
    return part.kind == PartKind::kSwitch && part.narrow;
  };
  if (std::ranges::any_of(assessment.now.parts.parts, on_several_leaves)) {
    document.assumptions.emplace_back(
        "A host's NICs, in the order of their names in the topology, belong to its GPUs in turn.");
  }
}

}  // namespace

std::vector<std::string> EvidenceFor(const Suspect& suspect, const Examination& examination, std::size_t most) {
  std::vector<std::string> places;
  for (const diagnose::LoggedFault& fault : suspect.logged) places.push_back(fault.where);
  if (suspect.usual) places.push_back(examination.trials.trials[*suspect.usual].where);
  for (const int trial : suspect.trials) {
    if (places.size() < most && trial != suspect.usual) places.push_back(examination.trials.trials[trial].where);
  }
  places.resize(std::min(places.size(), most));
  return places;
}

Document FleetView(const FleetResult& result) {
  const Assessment& assessment = result.assessment;
  Document document{.answer = FleetHeadline(assessment)};
  if (!assessment.now.suspects.empty()) document.Add(SuspectTable(assessment));
  AddList("More about these", OpenQuestions(assessment), document);
  AddList("The whole fleet", WholeFleet(assessment), document);
  AddList("Since the baseline", OtherChanges(assessment), document);
  AddList("Not passed", Gaps(assessment), document);
  AddList("In single logs", LogSentences(assessment), document);
  if (!assessment.now.trials.tests.empty()) {
    document.Add(FleetMap(assessment));
    document.Add(Heading{"What was tested"});
    document.Add(TestTable(result, kMostOtherRows));
  }
  AddFollowUp(result, document);
  AddDetails(result, document);
  return document;
}

}  // namespace podplan::commands
