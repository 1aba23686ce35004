#include "diagnose/fleet/follow_up.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

namespace podplan::diagnose {
namespace {

class FollowUp {
 public:
  FollowUp(const Assessment& assessment, HostShape shape)
      : site_(assessment.site), now_(assessment.now), shape_(shape), set_of_(site_.hosts()) {
    std::set<int> passed;
    for (const Record& record : now_.records) {
      if (record.standing == Standing::kPassed) passed.insert(record.part);
      if (record.part < site_.hosts()) present_.insert(record.part);
    }
    for (std::vector<int> hosts : Neighbourhoods(site_)) {
      std::erase_if(hosts, [&](int host) { return !present_.contains(host); });
      if (hosts.empty()) continue;
      for (const int host : hosts) set_of_[host] = static_cast<int>(sets_.size());
      HostSet& set = sets_.emplace_back(HostSet{hosts, hosts});
      std::erase_if(set.good, [&](int host) { return !passed.contains(host); });
      const std::vector<int> leaves = site_.wiring().LeavesOf(hosts.front());
      set.sound = std::ranges::all_of(leaves, [&](int leaf) { return passed.contains(site_.hosts() + leaf); });
      if (set.sound) good_.insert(good_.end(), set.good.begin(), set.good.end());
    }
  }

  TestPlan Plan() {
    for (const Record& record : now_.records) {
      const Part& part = now_.parts.parts[record.part];
      if (record.standing == Standing::kPassed || (record.suspect && IsSettled(now_.suspects[*record.suspect])))
        continue;
      // The hosts behind a switch that is at fault can be cleared only once it is mended.
      if (part.kind == PartKind::kHost && (record.standing != Standing::kHidden || !BehindFault(record.part))) {
        TryHost(record.part);
      }
      if (part.kind == PartKind::kSwitch && (record.standing != Standing::kHidden || !AllBehindFault(*part.at)))
        TrySwitch(*part.at);
      if (part.kind == PartKind::kDomain) TryDomain(*part.at);
    }
    for (const Suspect& suspect : now_.suspects) {
      if (now_.PartOf(suspect).kind == PartKind::kPath && !suspect.certain)
        Repeat(now_.trials.trials[suspect.trials.front()]);
    }
    AddControls();
    TestPlan plan;
    std::vector<PlannedRun> runs;
    for (const auto& [kind, hosts] : runs_) runs.push_back({kind, hosts});
    plan.Schedule(runs);
    return plan;
  }

 private:
  struct HostSet {
    std::vector<int> hosts;
    std::vector<int> good;
    bool sound = true;  // Its leaves passed.
    std::size_t turn = 0;
  };

  // A host is worth more runs until it has been tried one NIC at a time, unless it is slow even by itself.
  bool IsSettled(const Suspect& suspect) const {
    const Part& part = now_.PartOf(suspect);
    if (!suspect.certain) return false;
    if (part.kind != PartKind::kHost || shape_.nics < 2 || !suspect.logged.empty() || suspect.loss == 1) return true;
    const auto load_of = [&](int trial) { return now_.trials.tests[now_.trials.trials[trial].test].kind.load; };
    return std::ranges::any_of(part.duties, [&](int duty) { return now_.parts.duties[duty].load == Load::kOneNic; }) ||
           std::ranges::any_of(suspect.trials, [&](int trial) { return load_of(trial) != Load::kNetwork; });
  }

  bool IsFaulty(int at) const {
    const auto record = std::ranges::lower_bound(now_.records, site_.hosts() + at, {}, &Record::part);
    return record != now_.records.end() && record->standing == Standing::kFaulty &&
           !now_.suspects[*record->suspect].uplinks_only;
  }

  bool BehindFault(int host) const {
    return std::ranges::any_of(site_.wiring().LeavesOf(host), [&](int leaf) { return IsFaulty(leaf); });
  }

  bool IsUnder(int at, const HostSet& set) const {
    return std::ranges::any_of(site_.wiring().LeavesOf(set.hosts.front()), [&](int leaf) {
      std::optional<int> above = leaf;
      while (above && above != at) above = site_.wiring().switches[*above].parent;
      return above.has_value();
    });
  }

  bool AllBehindFault(int at) const {
    return std::ranges::all_of(sets_,
                               [&](const HostSet& set) { return !IsUnder(at, set) || BehindFault(set.hosts.front()); });
  }

  // A neighbour that passed, or failing that any host that did, or failing that any other.
  std::optional<int> PartnerFor(int host) {
    HostSet& set = sets_[set_of_[host]];
    for (const std::vector<int>* pool : {&set.good, &good_, &set.hosts}) {
      const std::size_t fewest = pool == &set.good && good_.size() > 1 ? 2 : 1;
      if (pool->size() < fewest + (pool == &set.hosts ? 1 : 0)) continue;
      std::size_t& turn = pool == &good_ ? turn_ : set.turn;
      const int partner = (*pool)[turn++ % pool->size()];
      return partner != host ? partner : (*pool)[turn++ % pool->size()];
    }
    return std::nullopt;
  }

  void Add(RunKind kind, std::vector<int> hosts) {
    std::ranges::sort(hosts);
    if (kind != RunKind::kRails || shape_.nics > 1) runs_.emplace(kind, std::move(hosts));
  }

  void TryHost(int host) {
    if (shape_.gpus > 1) Add(RunKind::kAllReduce, {host});
    for (int partners = 0; partners < 2; ++partners) {
      const auto partner = PartnerFor(host);
      if (!partner) return;
      Add(RunKind::kRing, {host, *partner});
      Add(RunKind::kRails, {host, *partner});
    }
  }

  // Its hosts with each other, and with those of two other leaves that are as sound as can be had.
  void TrySwitch(int at) {
    const auto usable = [](const HostSet& set) { return set.good.empty() ? set.hosts : set.good; };
    std::vector<std::size_t> others(sets_.size());
    std::iota(others.begin(), others.end(), 0);
    const bool leaf = site_.wiring().switches[at].height == 0;
    for (std::size_t own = 0; own < sets_.size(); ++own) {
      if (!IsUnder(at, sets_[own]) || !tried_sets_.insert(own).second) continue;
      const std::vector<int> hosts = usable(sets_[own]);
      std::ranges::sort(others, {}, [&](std::size_t other) {
        return std::tuple(other == own, !sets_[other].sound, (other + sets_.size() - own) % sets_.size());
      });
      for (const RunKind kind : {RunKind::kRing, RunKind::kRails}) {
        for (const PlannedRun& run : leaf ? RingOfPairs(kind, hosts) : std::vector<PlannedRun>()) Add(kind, run.hosts);
        for (std::size_t rank = 0; rank < std::min<std::size_t>(2, sets_.size() - 1); ++rank) {
          for (const PlannedRun& run : SideBySide(kind, hosts, usable(sets_[others[rank]]))) Add(kind, run.hosts);
        }
      }
      const bool rails_only = sets_.size() == 1 && site_.wiring().switches.front().parent && shape_.nics > 1;
      for (const PlannedRun& run : rails_only ? RingOfPairs(RunKind::kCrossedRails, hosts) : std::vector<PlannedRun>())
        Add(run.kind, run.hosts);
    }
  }

  void TryDomain(int domain) {
    std::vector<int> hosts;
    std::ranges::copy_if(present_, std::back_inserter(hosts),
                         [&](int host) { return site_.wiring().hosts[host].domain == domain; });
    for (const PlannedRun& run : RingOfPairs(RunKind::kAllReduce, hosts)) Add(run.kind, run.hosts);
  }

  void Repeat(const Trial& trial) {
    const Load load = now_.trials.tests[trial.test].kind.load;
    std::vector<int> hosts;
    for (const End& end : trial.ends) hosts.push_back(end.host);
    if (trial.run == nullptr) return;
    Add(load == Load::kOneNic ? RunKind::kRails : load == Load::kNetwork ? RunKind::kRing : RunKind::kAllReduce, hosts);
  }

  // The earlier runs may have been of another kind, so each kind gets good runs of its own to be compared with.
  void AddControls() {
    constexpr std::size_t kFewest = 3;
    std::map<std::pair<RunKind, std::size_t>, std::size_t> counts;
    for (const auto& [kind, hosts] : runs_) ++counts[{kind, hosts.size()}];
    for (const auto& [shape, count] : counts) {
      const auto& [kind, size] = shape;
      if (size > 2 || (size == 2 && kind == RunKind::kAllReduce)) continue;
      const std::size_t wanted = std::max(kFewest, count / 3);
      for (std::size_t control = 0; control < wanted && (control + 1) * size <= good_.size(); ++control) {
        const auto end = good_.end() - static_cast<std::ptrdiff_t>(control * size);
        Add(kind, {end - static_cast<std::ptrdiff_t>(size), end});
      }
    }
  }

  const Site& site_;
  const Examination& now_;
  HostShape shape_;
  std::set<int> present_;  // The hosts that should be tested.
  std::vector<HostSet> sets_;
  std::vector<int> set_of_;
  std::vector<int> good_;  // Those that passed, under leaves that passed.
  std::size_t turn_ = 0;
  std::set<std::size_t> tried_sets_;
  std::set<std::pair<RunKind, std::vector<int>>> runs_;
};

}  // namespace

TestPlan PlanFollowUp(const Assessment& assessment, HostShape shape) { return FollowUp(assessment, shape).Plan(); }

}  // namespace podplan::diagnose
