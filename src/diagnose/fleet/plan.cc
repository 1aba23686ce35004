#include "diagnose/fleet/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "base/error.h"

namespace podplan::diagnose {
namespace {

using Runs = std::vector<PlannedRun>;
using HostSets = std::vector<std::vector<int>>;

constexpr int kMostHostsInAllPairs = 1024;

void Append(Runs& runs, const Runs& more) { runs.insert(runs.end(), more.begin(), more.end()); }

std::vector<int> FirstHosts(int count) {
  std::vector<int> hosts(count);
  std::iota(hosts.begin(), hosts.end(), 0);
  return hosts;
}

// A round-robin tournament: all but one rotate, and the one left over meets the last, if their count is even.
std::vector<std::vector<std::pair<int, int>>> Tournament(int count) {
  const int turning = count % 2 == 1 ? count : count - 1;
  std::vector<std::vector<std::pair<int, int>>> rounds(count > 1 ? turning : 0);
  for (int round = 0; round < std::ssize(rounds); ++round) {
    if (turning < count) rounds[round].emplace_back(round, turning);
    for (int step = 1; 2 * step < turning; ++step) {
      rounds[round].emplace_back((round + step) % turning, (round + turning - step) % turning);
    }
  }
  return rounds;
}

class Planner {
 public:
  Planner(const Site& site, HostShape shape) : site_(site), shape_(shape), near_(Neighbourhoods(site)) {}

  void Calibration() {
    for (const int nodes : {1, 2, 4}) {
      if (nodes < site_.hosts() && nodes * shape_.gpus > 1) plan_.Schedule({{RunKind::kAllReduce, FirstHosts(nodes)}});
    }
    // A ring and a direct exchange load the links in other ways than the tree that all_reduce may use.
    for (const RunKind kind : {RunKind::kAllReduce, RunKind::kAllGather, RunKind::kAllToAll}) Everything(kind);
  }

  void Everything(RunKind kind) { plan_.Schedule({{kind, FirstHosts(site_.hosts())}}); }

  void EachAlone() {
    Runs runs;
    for (int host = 0; host < site_.hosts() && shape_.gpus > 1; ++host) runs.push_back({RunKind::kAllReduce, {host}});
    plan_.Schedule(runs);
  }

  // Each host with two neighbours. Hosts that have too few pair up with the next set of them.
  void Near(RunKind kind) {
    Runs runs;
    std::vector<int> ring;
    for (const std::vector<int>& hosts : near_) {
      ring.insert(ring.end(), hosts.begin(), hosts.end());
      if (ring.size() >= 2) Append(runs, RingOfPairs(kind, std::exchange(ring, {})));
    }
    if (!ring.empty() && near_.size() > 1) runs.push_back({kind, {near_.front().front(), ring.front()}});
    plan_.Schedule(runs);
  }

  void Domains() {
    std::map<int, std::vector<int>> members;
    for (int host = 0; host < site_.hosts(); ++host) {
      if (const auto domain = site_.wiring().hosts[host].domain) members[*domain].push_back(host);
    }
    Runs runs;
    for (const auto& [domain, hosts] : members) Append(runs, RingOfPairs(RunKind::kAllReduce, hosts));
    plan_.Schedule(runs);
  }

  // All the hosts of a leaf at once, which fills its uplinks. Each leaf meets the next on either side and, to reach the
  // top of the tree, the farthest. Without a topology, hosts meet those half the fleet away.
  void Far(RunKind kind, bool farthest) {
    const auto count = static_cast<int>(near_.size());
    if (site_.wiring().switches.empty() && site_.hosts() >= 4) {
      const std::vector<int> all = FirstHosts(site_.hosts());
      const auto middle = all.begin() + site_.hosts() / 2;
      plan_.Schedule(SideBySide(kind, {all.begin(), middle}, {middle, all.end()}));
    }
    TestPlan of_sets;
    of_sets.Schedule(RingOfPairs(kind, FirstHosts(count)));
    if (farthest && count >= 4) {
      Runs opposite;
      for (int set = 0; set < count / 2; ++set) opposite.push_back({kind, {set, set + count / 2}});
      of_sets.Schedule(opposite);
    }
    for (const Runs& round : of_sets.rounds) {
      Runs runs;
      for (const PlannedRun& sets : round) Append(runs, SideBySide(kind, near_[sets.hosts[0]], near_[sets.hosts[1]]));
      plan_.Schedule(runs);
    }
  }

  // Each rail may have its own leaves, whatever the topology says, and a slow run on all of them does not say which.
  // With only one set of hosts, no run that stays on its rail takes the uplinks at all.
  void UplinksOfRails() {
    if (near_.size() > 1) {
      Far(RunKind::kRails, /*farthest=*/false);
    } else if (site_.wiring().LeavesOf(0).size() > 1 && site_.wiring().switches.front().parent) {
      plan_.Schedule(RingOfPairs(RunKind::kCrossedRails, near_.front()));
    }
  }

  void AllPairs() {
    HostSets sets = near_;
    if (near_.size() > 1) {
      Near(RunKind::kRing);
    } else if (site_.hosts() > kMostHostsInAllPairs) {
      throw InputError("--hosts", fmt::format("all-pairs takes at most {} hosts under one leaf", kMostHostsInAllPairs),
                       "Give a --topology, or use the purpose 'fleet', which tests every part in a few rounds");
    } else {
      sets.clear();
      for (int host = 0; host < site_.hosts(); ++host) sets.push_back({host});
    }
    for (const auto& round : Tournament(static_cast<int>(sets.size()))) {
      Runs runs;
      for (const auto& [one, other] : round) Append(runs, SideBySide(RunKind::kRing, sets[one], sets[other]));
      plan_.Schedule(runs);
    }
  }

  void Fleet() {
    EachAlone();
    Domains();
    Near(RunKind::kRing);
    if (shape_.nics > 1) Near(RunKind::kRails);
    Far(RunKind::kRing, /*farthest=*/true);
    if (shape_.nics > 1) UplinksOfRails();
    if (site_.hosts() > 2) Everything(RunKind::kRing);
  }

  TestPlan Finish() { return std::move(plan_); }

 private:
  const Site& site_;
  HostShape shape_;
  HostSets near_;
  TestPlan plan_;
};

}  // namespace

void TestPlan::Schedule(const std::vector<PlannedRun>& runs) {
  const std::size_t first = rounds.size();
  std::vector<std::set<int>> busy;
  for (const PlannedRun& run : runs) {
    const auto free = [&](const std::set<int>& taken) {
      return std::ranges::none_of(run.hosts, [&](int host) { return taken.contains(host); });
    };
    const auto round = static_cast<std::size_t>(std::ranges::find_if(busy, free) - busy.begin());
    if (round == busy.size()) {
      busy.emplace_back();
      rounds.emplace_back();
    }
    busy[round].insert(run.hosts.begin(), run.hosts.end());
    rounds[first + round].push_back(run);
  }
}

std::vector<PlannedRun> RingOfPairs(RunKind kind, const std::vector<int>& hosts) {
  std::vector<PlannedRun> runs;
  const std::size_t pairs = hosts.size() > 2 ? hosts.size() : hosts.size() / 2;
  for (std::size_t at = 0; at < pairs; ++at) runs.push_back({kind, {hosts[at], hosts[(at + 1) % hosts.size()]}});
  return runs;
}

std::vector<PlannedRun> SideBySide(RunKind kind, const std::vector<int>& one, const std::vector<int>& other) {
  std::vector<PlannedRun> runs;
  for (std::size_t at = 0; at < std::min(one.size(), other.size()); ++at) runs.push_back({kind, {one[at], other[at]}});
  return runs;
}

std::vector<std::vector<int>> Neighbourhoods(const Site& site) {
  std::map<std::vector<int>, std::vector<int>> by_leaves;
  for (int host = 0; host < site.hosts(); ++host) by_leaves[site.wiring().LeavesOf(host)].push_back(host);
  HostSets sets;
  sets.reserve(by_leaves.size());
  for (auto& [leaves, hosts] : by_leaves) sets.push_back(std::move(hosts));
  return sets;
}

TestPlan PlanTests(Purpose purpose, const Site& site, HostShape shape) {
  Planner planner(site, shape);
  switch (purpose) {
    case Purpose::kFleet:
      planner.Fleet();
      break;
    case Purpose::kCalibrate:
      planner.Calibration();
      break;
    case Purpose::kHosts:
      planner.EachAlone();
      break;
    case Purpose::kPairs:
      planner.Near(RunKind::kRing);
      if (!site.wiring().switches.empty()) planner.Far(RunKind::kRing, /*farthest=*/true);
      break;
    case Purpose::kAllPairs:
      planner.AllPairs();
      break;
  }
  return planner.Finish();
}

}  // namespace podplan::diagnose
