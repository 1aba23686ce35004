#include "diagnose/fleet/parts.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace podplan::diagnose {
namespace {

std::string LabelOf(const End& end, Load load) {
  return !end.nic.empty() ? end.nic : (load == Load::kCopy ? "gpu" : "nic") + std::to_string(end.gpu.value_or(0));
}

// "rail3" for each host's "nic3", and "rail mlx5_3" for each host's "mlx5_3".
std::string RailName(const End& end) {
  return end.nic.empty() ? "rail" + std::to_string(end.gpu.value_or(0)) : "rail " + end.nic;
}

class Mapper {
 public:
  Mapper(const Trials& trials, const Site& site) : trials_(trials), site_(site) {
    const Wiring& wiring = site.wiring();
    for (int host = 0; host < site.hosts(); ++host) AddPart({PartKind::kHost, site.NameOf(host), {host}});
    for (int at = 0; at < std::ssize(wiring.switches); ++at) {
      AddPart({.kind = PartKind::kSwitch, .name = wiring.switches[at].name, .at = at});
    }
    for (int host = 0; host < site.hosts(); ++host) {
      const std::vector<int> leaves = wiring.LeavesOf(host);
      for (const int leaf : leaves) map_.parts[SwitchPart(leaf)].narrow |= leaves.size() > 1;
    }
    first_domain_ = static_cast<int>(map_.parts.size());
    for (int at = 0; at < std::ssize(wiring.domains); ++at) {
      AddPart({.kind = PartKind::kDomain, .name = wiring.domains[at], .at = at});
    }
    fleet_ = AddPart({PartKind::kFleet, "the whole fleet"});
    map_.duties_of_trial.resize(trials.trials.size());
    // A fault shows alike on two hosts and on twenty, but may not in another collective or algorithm. A run that
    // only the system judges, with its wider margin, must not vouch for a part that its peers show to be slow.
    std::map<std::tuple<Load, std::string, bool, bool>, int> families;
    for (const Test& test : trials.tests) {
      const std::tuple key(test.kind.load, test.kind.name, test.kind.rings, test.yardstick == Yardstick::kSystem);
      family_of_test_.push_back(families.emplace(key, families.size()).first->second);
    }
  }

  Parts Map() {
    // Trials on one NIC go first, since they bring to light the narrow parts that the others also cross.
    for (const bool one_nic : {true, false}) {
      for (trial_ = 0; trial_ < std::ssize(trials_.trials); ++trial_) {
        if (trial().judged && (test().kind.load == Load::kOneNic) == one_nic) CrossAll();
      }
    }
    return std::move(map_);
  }

 private:
  const Trial& trial() const { return trials_.trials[trial_]; }
  const Test& test() const { return trials_.tests[trial().test]; }
  int SwitchPart(int at) const { return site_.hosts() + at; }

  int AddPart(Part part) {
    map_.parts.push_back(std::move(part));
    return static_cast<int>(map_.parts.size()) - 1;
  }

  // The part of `whole` that has this name, made if it is new.
  int Inner(int whole, Part part) {
    const auto [entry, fresh] = inner_.try_emplace({whole, part.name});
    if (fresh) entry->second = AddPart(std::move(part));
    return entry->second;
  }

  void Cross(int part, bool onward = false) {
    const auto [entry, fresh] = duties_.try_emplace({part, family_of_test_[trial().test], onward}, map_.duties.size());
    if (fresh) {
      map_.parts[part].duties.push_back(entry->second);
      map_.duties.push_back({part, test().kind.load, onward});
    }
    std::vector<int>& trials = map_.duties[entry->second].trials;
    if (!trials.empty() && trials.back() == trial_) return;
    trials.push_back(trial_);
    map_.duties_of_trial[trial_].push_back(entry->second);
  }

  // A trial on every NIC also crosses each NIC and rail that is known of `whole`.
  void CrossWithInner(int whole, bool onward = false) {
    Cross(whole, onward);
    if (test().kind.load != Load::kNetwork) return;
    for (auto each = inner_.lower_bound({whole, ""}); each != inner_.end() && each->first.first == whole; ++each) {
      if (map_.parts[each->second].narrow) Cross(each->second, onward);
    }
  }

  void CrossAll() {
    const Load load = test().kind.load;
    const std::vector<End>& ends = trial().ends;
    CrossWithInner(fleet_);
    for (const End& end : ends) {
      CrossWithInner(end.host);
      if ((load != Load::kOneNic && load != Load::kCopy) || trial().stopped_host()) continue;
      const bool nic = load == Load::kOneNic;
      const std::string label = nic ? LabelOf(end, load) : "";
      Cross(Inner(end.host,
                  {nic ? PartKind::kNic : PartKind::kGpu, NameOf(end, load, site_), {end.host}, {}, label, {}, nic}));
      if (nic) Cross(Inner(fleet_, {.kind = PartKind::kRail, .name = RailName(end), .rail = label, .narrow = true}));
    }
    if (const auto domain = load == Load::kDomain ? site_.DomainOf(ends) : std::nullopt) Cross(first_domain_ + *domain);
    for (const Hop& hop : trial().route) {
      const int part = SwitchPart(hop.at);
      CrossWithInner(part, hop.onward);
      // Slurm's file often has one leaf where each rail has a switch of its own.
      const Wiring::Switch& at = site_.wiring().switches[hop.at];
      if (load != Load::kOneNic || at.height > 0 || !at.parent || map_.parts[part].narrow) continue;
      const End& end = ends.front();
      Cross(
          Inner(part, {PartKind::kSwitchRail, at.name + "/" + RailName(end), {}, hop.at, LabelOf(end, load), {}, true}),
          hop.onward);
    }
  }

  const Trials& trials_;
  const Site& site_;
  Parts map_;
  int first_domain_ = 0;
  int fleet_ = 0;
  int trial_ = 0;
  std::vector<int> family_of_test_;
  std::map<std::pair<int, std::string>, int> inner_;
  std::map<std::tuple<int, int, bool>, int> duties_;
};

}  // namespace

std::string NameOf(const End& end, Load load, const Site& site) {
  const bool whole = (load != Load::kOneNic && load != Load::kCopy) || (load == Load::kCopy && !end.gpu);
  return whole ? site.NameOf(end.host) : site.NameOf(end.host) + "/" + LabelOf(end, load);
}

Parts MapParts(const Trials& trials, const Site& site) { return Mapper(trials, site).Map(); }

}  // namespace podplan::diagnose
