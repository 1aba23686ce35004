#include "diagnose/fleet/assessment.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/format.h"
#include "diagnose/fleet/wording.h"

namespace podplan::diagnose {
namespace {

std::vector<bool> HostsIn(const Trials& trials, const Site& site) {
  std::vector<bool> present(site.hosts());
  for (const Trial& trial : trials.trials) {
    for (const End& end : trial.ends) present[end.host] = true;
  }
  return present;
}

// A baseline may also be good runs from somewhere else, whose hosts are not missed.
bool MostlyTheSame(const std::vector<bool>& now, const std::vector<bool>& earlier) {
  std::ptrdiff_t shared = 0;
  for (std::size_t host = 0; host < now.size(); ++host) shared += now[host] && earlier[host] ? 1 : 0;
  return shared > 0 && 2 * shared >= std::min(std::ranges::count(now, true), std::ranges::count(earlier, true));
}

Examination Examine(Trials trials, const Pile& pile, const Site& site, const std::vector<bool>& expected,
                    const FleetQuestion& question, bool networked_before = false) {
  const int nics = question.system != nullptr ? question.system->nics_per_node : 0;
  Examination examination{.trials = std::move(trials)};
  examination.parts = MapParts(examination.trials, site);
  examination.suspects =
      Blame(examination.trials, site, LoggedFaults(pile, site, nics), /*noisy=*/!question.tolerance, examination.parts);
  examination.records = Records(examination, site, expected, nics, networked_before);
  return examination;
}

// Whether all of a test's runs could be slow unnoticed. Peers are enough where another test vouches for the same links.
bool Doubted(const Test& test, const std::vector<Test>& tests) {
  if (test.vouched()) return false;
  if (test.expected) return test.against_system == Verdict::kUnknown;
  if (test.kind.load == Load::kCopy || test.kind.load == Load::kOneNic) return false;
  return test.yardstick == Yardstick::kNone || std::ranges::none_of(tests, [&](const Test& other) {
           return other.kind.load == test.kind.load && other.vouched();
         });
}

// Peers are held to the pace of the fastest sizeable cluster of runs, which is a slow one if nearly all are slow.
void WarnOfFastFew(const Trials& trials, std::vector<std::string>& warnings) {
  constexpr double kFarFaster = 1.25;
  std::vector<int> faster(trials.tests.size());
  for (const Trial& trial : trials.trials) faster[trial.test] += trial.speed > kFarFaster ? 1 : 0;
  for (std::size_t index = 0; index < faster.size(); ++index) {
    const Test& test = trials.tests[index];
    if (faster[index] == 0 || test.yardstick != Yardstick::kPeers || test.kind.load == Load::kCopy || test.vouched())
      continue;
    warnings.push_back(
        fmt::format("{} of {} went over {} faster than the rest. If the hosts are alike, the rest are slow.",
                    Counted(faster[index], "run"), NameOf(test), FormatPercent(kFarFaster - 1)));
  }
}

void AddWarnings(const std::vector<bool>& tested, Assessment& assessment) {
  const Site& site = assessment.site;
  const Trials& trials = assessment.now.trials;
  std::vector<int> strangers;
  for (int host = 0; host < site.hosts() && site.wired(); ++host) {
    if (tested[host] && !site.IsWired(host)) strangers.push_back(host);
  }
  if (!strangers.empty()) {
    assessment.warnings.push_back(
        fmt::format("The topology lacks {}, so their switches are unknown.", site.Names(strangers)));
  }
  if (trials.unplaced > 0) {
    assessment.warnings.push_back(fmt::format(
        "{} not name its hosts, and so cannot show a part. Name them in the file's name, as in gpu01+gpu02.log.",
        Counted(trials.unplaced, "run does", "runs do")));
  }
  for (const Test& test : trials.tests) {
    constexpr double kDeviations = 3;
    if (test.yardstick != Yardstick::kPeers || kDeviations * test.scatter <= test.tolerance) continue;
    assessment.warnings.push_back(
        fmt::format("Good runs of {} scatter by {}, so a loss near the tolerance of {} may be chance.", NameOf(test),
                    FormatPercent(test.scatter), FormatPercent(test.tolerance)));
  }
  std::set<int> explained;
  for (const Suspect& suspect : assessment.now.suspects) explained.insert(suspect.trials.begin(), suspect.trials.end());
  std::vector<std::string> chance;
  for (int index = 0; index < std::ssize(trials.trials); ++index) {
    if (trials.trials[index].slow && !explained.contains(index)) chance.push_back(trials.trials[index].where);
  }
  if (!chance.empty()) {
    assessment.warnings.push_back(
        fmt::format("{} put down to chance, as within the scatter or not repeated: {}.",
                    Counted(static_cast<double>(chance.size()), "slow run is", "slow runs are"), Abridged(chance)));
  }
  const auto has_before = [](const Test& test) { return test.before.has_value(); };
  const bool has_baseline = !assessment.baseline.runs.empty() || !assessment.baseline.probes.empty();
  if (has_baseline && std::ranges::none_of(trials.tests, has_before)) {
    assessment.warnings.emplace_back(
        "The baseline has none of the same tests, so a shift of the whole fleet would not show.");
  } else if (has_baseline) {
    std::vector<std::string> lacking;
    for (const Test& test : trials.tests) {
      if (Doubted(test, trials.tests)) lacking.push_back(NameOf(test));
    }
    if (!lacking.empty()) {
      assessment.warnings.push_back(
          fmt::format("The baseline lacks {}, so a shift there would not show.", Abridged(lacking)));
    }
  }
  WarnOfFastFew(trials, assessment.warnings);
}

}  // namespace

std::vector<const Test*> Assessment::Shortfalls() const {
  std::vector<const Test*> shortfalls;
  for (const Test& test : now.trials.tests) {
    const bool short_of_system = test.yardstick == Yardstick::kPeers && test.against_system == Verdict::kDegraded;
    if (test.shifted() || short_of_system) shortfalls.push_back(&test);
  }
  return shortfalls;
}

Acceptance Assessment::verdict() const {
  const Verdict logged = findings.empty() ? Verdict::kHealthy : findings.front().finding->verdict;
  if (logged == Verdict::kFailed || (!now.suspects.empty() && now.suspects.front().loss == 1))
    return Acceptance::kFailed;
  if (logged == Verdict::kDegraded || !now.suspects.empty() || !Shortfalls().empty()) return Acceptance::kDegraded;
  const auto untested = [](const Record& record) { return record.standing == Standing::kUntested; };
  if (now.records.empty() || std::ranges::any_of(now.records, untested)) return Acceptance::kIncomplete;
  const std::vector<Test>& tests = now.trials.tests;
  const auto doubted = [&](const Test& test) { return Doubted(test, tests); };
  return std::ranges::any_of(tests, &Test::vouched) && std::ranges::none_of(tests, doubted) ? Acceptance::kHealthy
                                                                                            : Acceptance::kUnknown;
}

Pile JudgeEach(LinkTests tests, const Reference& reference, const Troubleshooting& troubleshooting,
               const Progress& progress) {
  Pile pile{.probes = std::move(tests.probes)};
  pile.runs.reserve(tests.runs.size());
  for (Run& run : tests.runs) {
    if (progress)
      progress("Judging runs", static_cast<double>(pile.runs.size()) / static_cast<double>(tests.runs.size()));
    Diagnosis diagnosis = Diagnose(run, reference, troubleshooting);
    pile.runs.push_back({std::move(run), std::move(diagnosis)});
  }
  return pile;
}

Assessment Assess(FleetQuestion question) {
  Assessment assessment;
  assessment.pile = std::move(question.pile);
  assessment.baseline = std::move(question.baseline);
  Site& site = assessment.site = Site(std::move(question.wiring));
  for (const std::string& host : question.hosts) site.Add(host);
  const int listed = site.hosts();
  auto [now, earlier] = MakeTrials(assessment.pile, assessment.baseline, question.system, question.tolerance, site);

  const std::vector<bool> tested = HostsIn(now, site);
  const std::vector<bool> tested_before = HostsIn(earlier, site);
  const bool same_fleet = MostlyTheSame(tested, tested_before);
  std::vector<bool> expected(site.hosts());
  for (int host = 0; host < site.hosts(); ++host) {
    expected[host] = host < listed || tested[host] || (same_fleet && tested_before[host] && question.hosts.empty());
  }
  const bool networked_before = same_fleet && std::ranges::any_of(earlier.tests, [](const Test& test) {
                                  return test.kind.load == Load::kNetwork;
                                });
  assessment.now = Examine(std::move(now), assessment.pile, site, expected, question, networked_before);
  assessment.findings = Digests(assessment.pile, assessment.now.trials);
  if (same_fleet) {
    assessment.changes =
        Changes(Examine(std::move(earlier), assessment.baseline, site, tested_before, question), assessment.now, site);
  }
  AddWarnings(tested, assessment);
  return assessment;
}

}  // namespace podplan::diagnose
