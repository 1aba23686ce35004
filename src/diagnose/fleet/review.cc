#include "diagnose/fleet/review.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/natural_order.h"
#include "base/statistics.h"
#include "diagnose/fleet/wording.h"

namespace podplan::diagnose {
namespace {

void RequireSomeComparison(const std::vector<Judged>& runs, const Reference& reference) {
  const auto settled = [](const Judged& each) {
    return each.diagnosis.comparison || each.diagnosis.verdict() > Verdict::kUnknown;
  };
  const auto timed = std::ranges::find_if(runs, [](const Judged& each) { return !WhyVoid(each.run); });
  if (timed == runs.end() || std::ranges::any_of(runs, settled)) return;
  const std::string obstacle = reference.For(timed->run).obstacle;
  if (obstacle.empty()) return;
  throw InputError(reference.has_system() ? "--system" : "--baseline", "cannot be compared with " + timed->run.Where(),
                   obstacle);
}

std::vector<Ranking> RankingsOf(const Assessment& fleet) {
  const Trials& trials = fleet.now.trials;
  std::vector<Ranking> rankings(trials.tests.size());
  std::map<std::pair<std::size_t, std::vector<End>>, std::vector<const Trial*>> by_member;
  for (const Trial& trial : trials.trials) by_member[{trial.test, trial.ends}].push_back(&trial);
  for (const auto& [key, alike] : by_member) {
    const Test& test = trials.tests[key.first];
    Member member;
    for (const End& end : key.second) member.hosts.push_back(fleet.site.NameOf(end.host));
    std::ranges::sort(member.hosts, NaturalLess);
    std::vector<Bandwidth> rates;
    for (const Trial* trial : alike) {
      member.runs.push_back(trial->run - fleet.pile.runs.data());
      rates.push_back(trial->rate);
    }
    member.busbw = Median(rates);
    member.slow = member.busbw < test.good * (1 - test.tolerance);
    rankings[key.first].test = &test;
    rankings[key.first].members.push_back(std::move(member));
  }
  for (const Suspect& suspect : fleet.now.suspects) {
    for (const int trial : suspect.trials) {
      std::vector<const Suspect*>& shown = rankings[trials.trials[trial].test].suspects;
      if (shown.empty() || shown.back() != &suspect) shown.push_back(&suspect);
    }
  }
  std::erase_if(rankings, [](const Ranking& ranking) { return ranking.test->yardstick != Yardstick::kPeers; });
  for (Ranking& ranking : rankings) std::ranges::stable_sort(ranking.members, {}, &Member::busbw);
  return rankings;
}

// First among its equals, since it says where to look.
void AddFinding(const Trial& trial, const Test& test, Finding finding, Assessment& fleet) {
  auto& [run, diagnosis] = fleet.pile.runs[trial.run - fleet.pile.runs.data()];
  const std::vector<Point> curve = SteadyCurve(run);
  const auto row = std::ranges::lower_bound(curve, test.size, {}, &Point::size);
  if (row != curve.end()) finding.evidence = {RowEvidence(run, *row)};
  finding.size = test.size;
  diagnosis.findings.insert(diagnosis.findings.begin(), std::move(finding));
  SortWorstFirst(diagnosis.findings);
}

// A failed run explains itself.
void AddFleetFindings(const Troubleshooting& troubleshooting, Assessment& fleet) {
  const Trials& trials = fleet.now.trials;
  fleet.findings.clear();  // They point into the lists that grow here.
  for (const Trial& trial : trials.trials) {
    const Test& test = trials.tests[trial.test];
    if (!test.shifted() || trial.run->diagnosis.verdict() >= Verdict::kDegraded) continue;
    AddFinding(trial, test, {.code = "slow_fleet", .verdict = Verdict::kDegraded, .summary = DescribeShortfall(test)},
               fleet);
  }
  std::map<int, Finding> of_logged_host;
  for (const Suspect& suspect : fleet.now.suspects) {
    Finding finding = FindingOf(suspect, fleet.now, fleet.site, troubleshooting);
    finding.verdict = Verdict::kDegraded;
    if (suspect.trials.empty()) of_logged_host[suspect.part] = finding;
    for (const int index : suspect.trials) {
      const Trial& trial = trials.trials[index];
      const Test& test = trials.tests[trial.test];
      if (!trial.failed() && test.yardstick == Yardstick::kPeers) AddFinding(trial, test, finding, fleet);
    }
  }
  for (const Trial& trial : trials.trials) {
    const Test& test = trials.tests[trial.test];
    for (const End& end : trial.ends) {
      const auto found = of_logged_host.find(end.host);
      if (found != of_logged_host.end() && test.yardstick == Yardstick::kPeers)
        AddFinding(trial, test, found->second, fleet);
    }
  }
}

}  // namespace

std::vector<std::string> HostsOf(const Suspect& suspect, const Assessment& fleet) {
  std::vector<int> parts = suspect.alternatives;
  parts.push_back(suspect.part);
  std::set<std::string, bool (*)(std::string_view, std::string_view)> names(NaturalLess);
  for (const int part : parts) {
    for (const int host : fleet.now.parts.parts[part].hosts) names.insert(fleet.site.NameOf(host));
  }
  return {names.begin(), names.end()};
}

Verdict Review::verdict() const {
  Verdict worst = Verdict::kHealthy;
  for (const Judged& each : runs()) worst = std::max(worst, each.diagnosis.verdict());
  return worst;
}

std::vector<const Judged*> Review::WorstFirst() const {
  std::vector<const Judged*> sorted;
  sorted.reserve(runs().size());
  for (const Judged& each : runs()) sorted.push_back(&each);
  std::ranges::stable_sort(sorted, std::greater(), [](const Judged* each) {
    const Verdict verdict = each->diagnosis.verdict();
    const auto& comparison = each->diagnosis.comparison;
    return std::pair(verdict, verdict == Verdict::kDegraded && comparison ? comparison->top.slowdown() : 0);
  });
  return sorted;
}

Review ReviewRuns(std::vector<Run> runs, std::vector<Run> baselines, const hardware::System* system,
                  const Reference& reference, const Troubleshooting& troubleshooting, const Progress& progress) {
  Review review{Assess({.pile = JudgeEach({std::move(runs)}, reference, troubleshooting, progress),
                        .baseline = JudgeEach({std::move(baselines)}, reference, troubleshooting, progress),
                        .system = system})};
  review.rankings = RankingsOf(review.fleet);
  AddFleetFindings(troubleshooting, review.fleet);
  RequireSomeComparison(review.runs(), reference);
  return review;
}

}  // namespace podplan::diagnose
