#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/format.h"
#include "base/text.h"
#include "commands/json_views.h"
#include "commands/nccl/charts.h"
#include "diagnose/nccl/finding.h"

namespace podplan::commands {
namespace {

using diagnose::Verdict;

constexpr int kMostRowsShown = 20;
constexpr std::size_t kMostRunsExplained = 5;
constexpr std::size_t kMostSuspectsShown = 10;

Verdict VerdictOf(const Value& run) { return diagnose::kVerdicts.Parse(run["verdict"].text(), "verdict"); }

std::string Place(const Value& run) {
  return run["file"].text() + (run["line"].is_null() ? "" : fmt::format(":{}", run["line"].integer()));
}

// "all_reduce on 16 ranks over 2 nodes", of a run or a fleet.
std::string Job(const Value& run) {
  std::string job = run["collective"].is_null() ? "an unnamed test" : run["collective"].text();
  if (!run["ranks"].is_null()) job += " on " + Counted(run["ranks"].number(), "rank");
  if (!run["nodes"].is_null()) job += " in " + Counted(run["nodes"].number(), "node");
  return job;
}

std::string RunHeadline(const Value& run) {
  constexpr std::string_view kLeads[] = {"Healthy", "Verdict unknown", "Degraded", "Failed"};
  return fmt::format("{}: {}. {}", kLeads[static_cast<int>(VerdictOf(run))], Job(run), run["summary"].text());
}

// `runs` are worst first.
std::string NcclHeadline(const std::vector<const Value*>& runs, const Value& fleets) {
  if (runs.size() == 1) return RunHeadline(*runs.front());
  std::vector<std::string> counts;
  for (const Verdict verdict : {Verdict::kFailed, Verdict::kDegraded, Verdict::kHealthy, Verdict::kUnknown}) {
    const auto count = std::ranges::count(runs, verdict, [](const Value* run) { return VerdictOf(*run); });
    const std::string_view name = verdict == Verdict::kUnknown ? "with no verdict" : diagnose::kVerdicts[verdict];
    if (count > 0) counts.push_back(fmt::format("{} {}", FormatNumber(static_cast<double>(count)), name));
  }
  std::string tally = fmt::format("{}: {}.", Counted(static_cast<double>(runs.size()), "run"), Join(counts, ", "));
  for (const Value& fleet : fleets.items()) {
    if (!fleet["suspects"].items().empty()) return tally + " " + fleet["suspects"][0]["summary"].text();
  }
  const Value& worst = *runs.front();
  if (VerdictOf(worst) >= Verdict::kDegraded)
    return fmt::format("{} {}: {}", tally, Place(worst), worst["summary"].text());
  if (VerdictOf(worst) == Verdict::kHealthy) return tally;
  const bool compared = std::ranges::any_of(runs, [](const Value* run) { return !(*run)["comparison"].is_null(); });
  return fmt::format("{} No log shows a fault{}{}.", tally,
                     fleets.items().empty() ? "" : " and no host lags the others",
                     compared ? "" : "; add --system or --baseline to judge their speed");
}

JsonTable RunTable(const std::vector<const Value*>& runs, int shown) {
  const auto row = [](const Value* each) {
    const Value& run = *each;
    std::vector<std::string> faults;
    for (const Value& finding : run["findings"].items()) {
      if (finding["severity"] != "note") faults.push_back(finding["code"].text());
    }
    Value largest;
    for (const Value& point : run["points"].items()) {
      if (largest.is_null() || point["size_bytes"].number() > largest.number()) largest = point["size_bytes"];
    }
    return Value::Object({{"log", Place(run)},
                          {"largest_bytes", largest},
                          {"collective", run["collective"]},
                          {"ranks", run["ranks"]},
                          {"nodes", run["nodes"]},
                          {"latency_floor_s", run["profile"]["latency_floor_s"]},
                          {"plateau_bytes_per_s", run["profile"]["plateau_bytes_per_s"]},
                          {"speed", run["comparison"]["speed"]},
                          {"verdict", run["verdict"]},
                          {"faults", Join(faults, " ")}});
  };
  return {.columns = {{"Verdict", "verdict"},
                      {"Test", "collective"},
                      {"Ranks", "ranks"},
                      {"Nodes", "nodes"},
                      {"Floor", "latency_floor_s"},
                      {"Up to", "largest_bytes"},
                      {"busbw", "plateau_bytes_per_s"},
                      {"Of expected", "speed", Style::kPercent},
                      {"Why", "faults"},
                      {"Log", "log"}},
          .rows = Value::Array(runs, row),
          .main = true,
          .shown = shown};
}

Facts ProfileFacts(const Value& run) {
  const Value& profile = run["profile"];
  Facts facts;
  const auto add = [&](const char* label, const char* key, std::string_view meaning) {
    if (!profile[key].is_null()) facts.items.emplace_back(label, ShowAt(profile, key) + std::string(meaning));
  };
  add("Latency floor", "latency_floor_s", ", which even the smallest message takes");
  if (profile["levelled"].flag()) {
    add("Plateau", "plateau_bytes_per_s", " busbw");
  } else {
    add("Best so far", "plateau_bytes_per_s", " busbw; the sweep does not show it levelling off");
  }
  add("Knee", "knee_bytes", ": from about this size, bandwidth matters more than latency");
  const double factor = run["bus_factor"].number();
  const Bandwidth busbw = profile["plateau_bytes_per_s"].bandwidth();
  facts.items.emplace_back("algbw", Format(busbw / factor) + ": size / time, the rate that an application sees");
  facts.items.emplace_back(
      "busbw", fmt::format("algbw × {}: each rank's traffic on a ring, and the one to hold against a link's rate{}",
                           FormatNumber(factor),
                           run["collective"] == "all_reduce" && run["ranks"] != 2 && run["comparison"].is_null()
                               ? ". It can exceed that rate where switches do the sums (NVLS, SHARP)"
                               : ""));
  const Value& node = profile["node_bytes_per_s"];
  add("Each node", "node_bytes_per_s",
      node.is_number() && node.bandwidth() < busbw * 0.97
          ? " or more to the other nodes, and as much back; on a ring it would be the whole busbw"
          : " to the other nodes, and as much back");
  return facts;
}

void AddFinding(const Value& finding, const Value& run, Document& document) {
  Facts facts;
  if (finding["summary"] != run["summary"]) facts.items.emplace_back("Finding", finding["summary"].text());
  for (const Value& evidence : finding["evidence"].items()) {
    facts.items.emplace_back(
        evidence["line"].is_null() ? "Evidence" : fmt::format("Line {}", evidence["line"].integer()),
        evidence["text"].text());
  }
  const std::vector<Value>& causes = finding["causes"].items();
  for (std::size_t index = 0; index < causes.size(); ++index) {
    facts.items.emplace_back(causes.size() == 1 ? "Cause" : fmt::format("Cause {}", index + 1), causes[index].text());
  }
  if (!finding["advice"].is_null()) facts.items.emplace_back("Next", finding["advice"].text());
  if (facts.items.empty()) return;
  document.Add(Heading{fmt::format("{} ({})", finding["code"].text(), finding["severity"].text())});
  document.Add(std::move(facts));
  if (!finding["command"].is_null()) document.Add(Code{finding["command"].text()});
}

std::string Note(const Value& finding) {
  std::vector<std::string> lines;
  for (const Value& evidence : finding["evidence"].items()) {
    if (!evidence["line"].is_null()) lines.push_back(std::to_string(evidence["line"].integer()));
  }
  const std::string cited = fmt::format(" See line{} {}.", lines.size() > 1 ? "s" : "", Join(lines, ", "));
  return finding["summary"].text() + (lines.empty() ? "" : cited);
}

void AddFaults(const Value& run, Document& document) {
  for (const Value& finding : run["findings"].items()) {
    if (finding["severity"] != "note") AddFinding(finding, run, document);
  }
}

void AddRun(const Value& run, Document& document) {
  const bool timed = !run["profile"].is_null();
  if (timed) AddRunCharts(run, document);
  AddFaults(run, document);
  if (const Value& comparison = run["comparison"]; !comparison.is_null()) {
    document.Add(Heading{fmt::format("Against {} ({})", ShowAt(comparison, "name"), ShowAt(comparison, "basis"))});
    document.Add(JsonTable{{{"From", "from_bytes"},
                            {"To", "to_bytes"},
                            {"Typical row", "size_bytes"},
                            {"Time", "time_s"},
                            {"Expected", "expected_s"},
                            {"busbw", "busbw_bytes_per_s"},
                            {"Expected", "expected_busbw_bytes_per_s"},
                            {"Of expected", "speed", Style::kPercent}},
                           comparison["ranges"]});
  }
  if (timed) {
    document.Add(Heading{"What the curve says"});
    document.Add(ProfileFacts(run));
  }
  Bullets notes;
  for (const Value& finding : run["findings"].items()) {
    if (finding["severity"] != "note") continue;
    if (finding["causes"].items().empty()) {
      notes.items.push_back(Note(finding));
    } else {
      AddFinding(finding, run, document);
    }
  }
  for (const Value& sentence : run["inferred"].items()) notes.items.push_back(sentence.text());
  if (notes.items.empty()) return;
  document.Add(Heading{"Notes"});
  document.Add(std::move(notes));
}

void AddFleet(const Value& fleet, Document& document) {
  const std::vector<Value>& suspects = fleet["suspects"].items();
  const auto members = static_cast<double>(fleet["members"].items().size());
  document.Add(Heading{fmt::format("Fleet of {}: {}, at {}", Counted(members, fleet["nodes"] == 1 ? "host" : "pair"),
                                   Job(fleet), ShowAt(fleet, "size_bytes"))});
  Bullets summaries;
  for (std::size_t index = 0; index < std::min(suspects.size(), kMostSuspectsShown); ++index) {
    summaries.items.push_back(suspects[index]["summary"].text());
  }
  if (suspects.size() > kMostSuspectsShown) {
    summaries.items.push_back(fmt::format("--json has {} more.", suspects.size() - kMostSuspectsShown));
  }
  if (suspects.empty())
    summaries.items.push_back(fmt::format("None lags the fleet's {}.", ShowAt(fleet, "typical_bytes_per_s")));
  document.Add(std::move(summaries));
  document.Add(FleetChart(fleet));
  JsonTable table{
      .columns = {{"Hosts", "hosts"}, {"busbw", "busbw_bytes_per_s"}, {"Of the fleet's", "speed", Style::kPercent}},
      .rows = fleet["members"]};
  for (int row = 0; fleet["members"][static_cast<std::size_t>(row)]["slow"] == true; ++row) table.marked.push_back(row);
  table.shown = std::min(kMostRowsShown, static_cast<int>(table.marked.size()) + 3);
  document.Add(std::move(table));
}

// All of a few runs. Of many, or of a fleet, the first to show each kind of fault.
std::vector<const Value*> WorthExplaining(const std::vector<const Value*>& runs, bool fleet) {
  if (runs.size() <= kMostRunsExplained && !fleet) return runs;
  std::vector<const Value*> chosen;
  std::set<std::string> codes;
  for (const Value* run : runs) {
    if (VerdictOf(*run) < Verdict::kDegraded || chosen.size() == kMostRunsExplained) break;
    if (codes.insert((*run)["findings"][0]["code"].text()).second) chosen.push_back(run);
  }
  return chosen;
}

void AddAssumptions(const std::vector<const Value*>& runs, bool fleet, Document& document) {
  const auto compared = std::ranges::find_if(runs, [](const Value* run) { return !(*run)["comparison"].is_null(); });
  if (compared != runs.end()) {
    const Value& comparison = (**compared)["comparison"];
    document.assumptions.push_back(fmt::format(
        "{} counts as degraded below {} of the expected speed at its largest sizes.",
        runs.size() == 1 ? "The run" : Place(**compared), ShowAt(comparison, "least_healthy_speed", Style::kPercent)));
    if (comparison["basis"] == "extrapolated") {
      document.assumptions.emplace_back(
          "No measurement backs the model at this size of job or on this system; a --baseline is firmer.");
    }
  }
  if (fleet) {
    document.assumptions.emplace_back(
        "A fleet's speed is its upper quartile. A fault that every host shares shows only "
        "against --system or --baseline.");
  }
}

// By verdict; faults of one verdict, slowest first; the rest as they came.
std::vector<const Value*> WorstFirst(const Value& runs) {
  using Badness = std::pair<Verdict, double>;
  std::vector<std::pair<Badness, const Value*>> ranked;
  for (const Value& run : runs.items()) {
    const Verdict verdict = VerdictOf(run);
    const Value& speed = run["comparison"]["speed"];
    ranked.push_back({{verdict, verdict == Verdict::kDegraded && speed.is_number() ? 1 / speed.number() : 0}, &run});
  }
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<Badness, const Value*>::first);
  std::vector<const Value*> sorted(ranked.size());
  std::ranges::transform(ranked, sorted.begin(), &std::pair<Badness, const Value*>::second);
  return sorted;
}

Document NcclView(const Value& result) {
  const std::vector<const Value*> runs = WorstFirst(result["runs"]);
  const std::vector<Value>& fleets = result["fleets"].items();
  Document document{.answer = NcclHeadline(runs, result["fleets"])};
  for (const Value& fleet : fleets) AddFleet(fleet, document);
  if (!fleets.empty()) document.Add(Heading{"Runs, worst first"});
  document.Add(RunTable(runs, fleets.empty() ? kMostRowsShown : kMostRowsShown / 2));
  if (runs.size() > kMostRunsExplained && fleets.empty()) {
    document.Add(
        Paragraph{"Of so many runs, only the first with each fault is explained here; --json explains them all."});
  }
  for (const Value* run : WorthExplaining(runs, !fleets.empty())) {
    if (runs.size() > 1) {
      document.Add(Heading{"Run at " + Place(*run)});
      document.Add(Paragraph{RunHeadline(*run)});
    }
    (fleets.empty() ? AddRun : AddFaults)(*run, document);
  }
  const bool unjudged =
      std::ranges::any_of(runs, [](const Value* run) { return VerdictOf(*run) == Verdict::kUnknown; });
  if (unjudged && !result["suggested_systems"].items().empty()) {
    document.Add(
        Paragraph{fmt::format("Presets with this GPU, for --system: {}.", ShowAt(result, "suggested_systems"))});
  }
  AddAssumptions(runs, !fleets.empty(), document);
  return document;
}

Document JobView(const Value& result) {
  const std::string runs =
      fmt::format("{} in {} on {}", Counted(result["runs"].number(), "run"),
                  Counted(result["rounds"].number(), "round"), Counted(result["nodes"].number(), "node"));
  const std::string_view shell = result["launcher"] == "slurm" ? "sbatch" : "bash";
  Document document;
  if (result["saved"].is_null()) {
    document.answer = fmt::format("This script makes {}. Save it, and start it with {}.", runs, shell);
    document.file = result["script"].text();
    document.Add(Code{*document.file});
  } else {
    document.answer =
        fmt::format("Wrote a script that makes {}. It ends by printing the command that reads its logs.", runs);
    document.Add(Code{fmt::format("{} {}", shell, ShellWord(result["saved"].text()))});
  }
  document.assumptions.emplace_back(
      "nccl-tests or rccl-tests is built with MPI, and is at the same path on every host.");
  return document;
}

}  // namespace

std::vector<CommandView> NcclViews() { return {{"nccl", NcclView}, {"nccl-job", JobView}}; }

}  // namespace podplan::commands
