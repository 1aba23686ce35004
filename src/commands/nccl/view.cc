#include "commands/nccl/view.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "base/text.h"
#include "diagnose/fleet/wording.h"

namespace podplan::commands {
namespace {

using diagnose::Finding;
using diagnose::Judged;
using diagnose::Verdict;
using JudgedRuns = std::vector<const Judged*>;

constexpr int kMostRowsShown = 20;
constexpr std::size_t kMostRunsExplained = 5;
constexpr std::size_t kMostSuspectsShown = 5;

Verdict VerdictOf(const Judged* judged) { return judged->diagnosis.verdict(); }
bool IsCompared(const Judged* judged) { return judged->diagnosis.comparison.has_value(); }

// "all_reduce on 16 ranks in 2 nodes"
std::string Job(const std::string& test, std::optional<int> ranks, std::optional<int> nodes) {
  std::string job = test.empty() ? "an unnamed test" : test;
  if (ranks) job += " on " + Counted(*ranks, "rank");
  if (nodes) job += " in " + Counted(*nodes, "node");
  return job;
}

std::string RunHeadline(const Judged& judged) {
  constexpr std::string_view kLeads[] = {"Healthy", "Verdict unknown", "Degraded", "Failed"};
  const auto& [run, diagnosis] = judged;
  return fmt::format("{}: {}. {}", kLeads[static_cast<int>(diagnosis.verdict())], Job(run.test, run.ranks, run.nodes),
                     Summary(run, diagnosis));
}

// `runs` are worst first.
std::string NcclHeadline(const JudgedRuns& runs, const diagnose::Review& review) {
  const Judged& worst = *runs.front();
  if (runs.size() == 1) return RunHeadline(worst);
  std::vector<std::string> counts;
  for (const Verdict verdict : {Verdict::kFailed, Verdict::kDegraded, Verdict::kHealthy, Verdict::kUnknown}) {
    const auto count = std::ranges::count(runs, verdict, VerdictOf);
    const std::string_view name = verdict == Verdict::kUnknown ? "with no verdict" : diagnose::kVerdicts[verdict];
    if (count > 0) counts.push_back(fmt::format("{} {}", FormatNumber(static_cast<double>(count)), name));
  }
  std::string tally = fmt::format("{}: {}.", Counted(static_cast<double>(runs.size()), "run"), Join(counts, ", "));
  const diagnose::Assessment& fleet = review.fleet;
  if (!review.rankings.empty() && !fleet.now.suspects.empty()) {
    return tally + " " + Describe(fleet.now.suspects.front(), fleet.now, fleet.site);
  }
  if (VerdictOf(&worst) >= Verdict::kDegraded) {
    return fmt::format("{} {}: {}", tally, worst.run.Where(), Summary(worst.run, worst.diagnosis));
  }
  if (VerdictOf(&worst) == Verdict::kHealthy) return tally;
  return fmt::format("{} No log shows a fault{}{}.", tally,
                     review.rankings.empty() ? "" : " and no host lags the others",
                     std::ranges::any_of(runs, IsCompared) ? "" : "; add --system or --baseline to judge their speed");
}

Table RunTable(const JudgedRuns& runs, int shown) {
  Table table{.main = true, .shown = shown};
  for (const Judged* judged : runs) {
    const diagnose::Run& run = judged->run;
    const auto& [profile, comparison, findings] = judged->diagnosis;
    std::vector<std::string> faults;
    for (const Finding& finding : findings) {
      if (!finding.note()) faults.emplace_back(finding.code);
    }
    const auto largest = std::ranges::max_element(run.points, {}, &diagnose::Point::size);
    table.AddRow({{"Verdict", "verdict", diagnose::kVerdicts[VerdictOf(judged)]},
                  {"Test", "collective", run.test.empty() ? Cell() : run.test},
                  {"Ranks", "ranks", run.ranks},
                  {"Nodes", "nodes", run.nodes},
                  {"Floor", "latency_floor_s", profile ? profile->floor : Cell()},
                  {"Up to", "largest_bytes", run.points.empty() ? Cell() : largest->size},
                  {"busbw", "plateau_bytes_per_s", profile ? profile->plateau : Cell()},
                  {"Of expected", "speed", comparison ? Percent(1 / comparison->top.slowdown()) : Cell()},
                  {"Why", "faults", Join(faults, " ")},
                  {"Log", "log", run.Where()}});
  }
  return table;
}

Table RangeTable(const diagnose::Run& run, const diagnose::Comparison& comparison) {
  Table table;
  for (const diagnose::Range& range : comparison.ranges) {
    const Bytes size = range.measured.size;
    table.AddRow({{"From", "from_bytes", range.from},
                  {"To", "to_bytes", range.to},
                  {"Typical row", "size_bytes", size},
                  {"Time", "time_s", range.measured.time},
                  {"Expected", "expected_s", range.expected},
                  {"busbw", "busbw_bytes_per_s", run.Busbw(size, range.measured.time)},
                  {"Expected", "expected_busbw_bytes_per_s", run.Busbw(size, range.expected)},
                  {"Of expected", "speed", Percent(1 / range.slowdown())}});
  }
  return table;
}

Facts ProfileFacts(const Judged& judged) {
  const diagnose::Run& run = judged.run;
  const diagnose::Profile& profile = *judged.diagnosis.profile;
  Facts facts;
  const auto add = [&](const char* label, auto figure, const char* meaning) {
    facts.items.emplace_back(label, Format(figure) + meaning);
  };
  if (profile.floor) add("Latency floor", *profile.floor, ", which even the smallest message takes");
  if (profile.levelled) {
    add("Plateau", profile.plateau, " busbw");
  } else {
    add("Best so far", profile.plateau, " busbw; the sweep does not show it levelling off");
  }
  if (profile.knee) add("Knee", *profile.knee, ": from about this size, bandwidth matters more than latency");
  add("algbw", profile.plateau / run.bus_factor, ": size / time, the rate that an application sees");
  const bool may_reduce = run.test == "all_reduce" && run.ranks != 2 && !IsCompared(&judged);
  facts.items.emplace_back(
      "busbw", fmt::format("algbw × {}: each rank's traffic on a ring, and the one to hold against a link's rate{}",
                           FormatNumber(run.bus_factor),
                           may_reduce ? ". It can exceed that rate where switches do the sums (NVLS, SHARP)" : ""));
  if (profile.node_rate) {
    add("Each node", *profile.node_rate,
        profile.node_rate < profile.plateau * 0.97
            ? " or more to the other nodes, and as much back; on a ring it would be the whole busbw"
            : " to the other nodes, and as much back");
  }
  return facts;
}

void AddFinding(const Finding& finding, const Judged& judged, Document& document) {
  Facts facts;
  if (finding.summary != Summary(judged.run, judged.diagnosis)) facts.items.emplace_back("Finding", finding.summary);
  for (const auto& [line, text] : finding.evidence) {
    facts.items.emplace_back(line > 0 ? fmt::format("Line {}", line) : "Evidence", text);
  }
  for (std::size_t index = 0; index < finding.causes.size(); ++index) {
    facts.items.emplace_back(finding.causes.size() == 1 ? "Cause" : fmt::format("Cause {}", index + 1),
                             finding.causes[index]);
  }
  if (!finding.advice.empty()) facts.items.emplace_back("Next", finding.advice);
  if (facts.items.empty()) return;
  document.Add(Heading{fmt::format("{} ({})", finding.code, finding.severity())});
  document.Add(std::move(facts));
  if (!finding.command.empty()) document.Add(Code{finding.command});
}

std::string Note(const Finding& finding) {
  std::vector<std::string> lines;
  for (const diagnose::Evidence& evidence : finding.evidence) {
    if (evidence.line > 0) lines.push_back(std::to_string(evidence.line));
  }
  const std::string cited = fmt::format(" See line{} {}.", lines.size() > 1 ? "s" : "", Join(lines, ", "));
  return finding.summary + (lines.empty() ? "" : cited);
}

void AddFaults(const Judged& judged, Document& document) {
  for (const Finding& finding : judged.diagnosis.findings) {
    if (!finding.note()) AddFinding(finding, judged, document);
  }
}

// What the curve says, and the notes.
void AddReading(const Judged& judged, Document& document) {
  if (judged.diagnosis.profile) {
    document.Add(Heading{"What the curve says"});
    document.Add(ProfileFacts(judged));
  }
  Bullets notes;
  for (const Finding& finding : judged.diagnosis.findings) {
    if (!finding.note()) continue;
    if (finding.causes.empty()) {
      notes.items.push_back(Note(finding));
    } else {
      AddFinding(finding, judged, document);
    }
  }
  notes.items.insert(notes.items.end(), judged.run.inferred.begin(), judged.run.inferred.end());
  if (notes.items.empty()) return;
  document.Add(Heading{"Notes"});
  document.Add(std::move(notes));
}

void AddRun(const Judged& judged, Document& document) {
  const auto& [profile, comparison, findings] = judged.diagnosis;
  if (profile) AddRunCharts(judged, document);
  AddFaults(judged, document);
  if (comparison) {
    const diagnose::Expectation& expectation = comparison->expectation;
    document.Add(Heading{fmt::format("Against {} ({})", expectation.name, evidence::kBases[expectation.basis])});
    document.Add(RangeTable(judged.run, *comparison));
  }
  // Beside a fault, the rest can wait.
  Document rest;
  AddReading(judged, rest);
  std::ranges::move(rest.blocks,
                    std::back_inserter(VerdictOf(&judged) >= Verdict::kDegraded ? document.details : document.blocks));
}

Bullets SuspectList(const diagnose::Assessment& fleet) {
  const std::vector<diagnose::Suspect>& suspects = fleet.now.suspects;
  Bullets list;
  for (std::size_t index = 1; index < std::min(suspects.size(), kMostSuspectsShown); ++index) {
    list.items.push_back(Describe(suspects[index], fleet.now, fleet.site));
  }
  if (suspects.size() > kMostSuspectsShown) {
    list.items.push_back(fmt::format("`podplan fleet` lists {} more.", suspects.size() - kMostSuspectsShown));
  }
  return list;
}

void AddRanking(const diagnose::Ranking& ranking, const diagnose::Assessment& fleet, Document& document) {
  const diagnose::Test& test = *ranking.test;
  if (test.kind.hosts <= 2) document.Add(RankingChart(ranking, fleet));
  document.AddDetail(Heading{fmt::format("Ranking of {}, at {}", NameOf(test), Format(test.size))});
  Table table;
  for (const diagnose::Member& member : ranking.members) {
    if (member.slow) table.marked.push_back(table.rows());
    table.AddRow({{"Hosts", "hosts", member.hosts},
                  {"busbw", "busbw_bytes_per_s", member.busbw},
                  {"Of the fleet's", "speed", Percent(member.busbw / test.good)}});
  }
  table.shown = std::min(kMostRowsShown, static_cast<int>(table.marked.size()) + 3);
  document.AddDetail(std::move(table));
}

// All of a few runs. Of many, or of a fleet, the first to show each kind of fault.
JudgedRuns WorthExplaining(const JudgedRuns& runs, bool fleet) {
  if (runs.size() <= kMostRunsExplained && !fleet) return runs;
  JudgedRuns chosen;
  std::set<std::string_view> codes;
  for (const Judged* judged : runs) {
    if (VerdictOf(judged) < Verdict::kDegraded || chosen.size() == kMostRunsExplained) break;
    if (codes.insert(judged->diagnosis.findings.front().code).second) chosen.push_back(judged);
  }
  return chosen;
}

// The worst run's faults are in the report, and the rest in its details.
void AddSeveralRuns(const JudgedRuns& runs, bool fleet, Document& document) {
  const auto timed = [](const Judged* judged) { return judged->diagnosis.profile.has_value(); };
  if (std::ranges::any_of(runs, timed)) document.Add(RunsChart(runs));
  if (VerdictOf(runs.front()) >= Verdict::kDegraded) {
    document.Add(
        Paragraph{fmt::format("The worst run is at {}. --run N explains any one.", runs.front()->run.Where())});
    AddFinding(runs.front()->diagnosis.findings.front(), *runs.front(), document);
  }
  for (const Judged* judged : WorthExplaining(runs, fleet)) {
    Document part;
    part.Add(Heading{"Run at " + judged->run.Where()});
    part.Add(Paragraph{RunHeadline(*judged)});
    (fleet ? AddFaults : AddRun)(*judged, part);
    for (auto* blocks : {&part.blocks, &part.details}) std::ranges::move(*blocks, std::back_inserter(document.details));
  }
}

void AddAssumptions(const JudgedRuns& runs, bool fleet, Document& document) {
  if (const auto compared = std::ranges::find_if(runs, IsCompared); compared != runs.end()) {
    const diagnose::Comparison& comparison = *(*compared)->diagnosis.comparison;
    document.assumptions.push_back(
        fmt::format("{} counts as degraded below {} of the expected speed at its largest sizes.",
                    runs.size() == 1 ? "The run" : (*compared)->run.Where(), FormatPercent(1 / comparison.margin)));
    if (comparison.expectation.basis == evidence::Basis::kExtrapolated) {
      document.assumptions.emplace_back(
          "No measurement backs the model at this size of job or on this system; a --baseline is firmer.");
    }
  }
  if (fleet) {
    document.assumptions.emplace_back(
        "A fleet's speed is that of its fastest sizeable cluster of runs. A fault that every host shares shows only "
        "against --system or --baseline.");
  }
}

}  // namespace

Document NcclView(const diagnose::Review& review, const std::vector<std::string>& presets) {
  const JudgedRuns runs = review.WorstFirst();
  const bool fleet = !review.rankings.empty();
  Document document{.answer = NcclHeadline(runs, review)};
  if (fleet && review.fleet.now.suspects.size() > 1) document.Add(SuspectList(review.fleet));
  for (const diagnose::Ranking& each : review.rankings) AddRanking(each, review.fleet, document);
  document.Add(RunTable(runs, fleet ? kMostRowsShown / 2 : kMostRowsShown));
  if (runs.size() == 1) {
    AddRun(*runs.front(), document);
  } else {
    AddSeveralRuns(runs, fleet, document);
  }
  if (std::ranges::count(runs, Verdict::kUnknown, VerdictOf) > 0 && !presets.empty()) {
    document.Add(Paragraph{fmt::format("Presets with this GPU, for --system: {}.", Join(presets, ", "))});
  }
  AddAssumptions(runs, fleet, document);
  return document;
}

}  // namespace podplan::commands
