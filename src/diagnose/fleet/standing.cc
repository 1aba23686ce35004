#include "diagnose/fleet/standing.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/statistics.h"

namespace podplan::diagnose {
namespace {

bool Networked(const Duty& duty) { return duty.load == Load::kNetwork || duty.load == Load::kOneNic; }

class Recorder {
 public:
  Recorder(const Examination& examination, const Site& site, int nics, bool networked_before)
      : examination_(examination), map_(examination.parts), site_(site), nics_(nics), nics_tried_(site.hosts()) {
    for (const Part& part : map_.parts) {
      if (part.kind == PartKind::kNic) nics_ = std::max(nics_, ++nics_tried_[part.hosts.front()]);
    }
    for (const Trial& trial : examination.trials.trials) {
      for (const End& end : trial.ends) ran_.insert(end.host);
    }
    network_due_ = site.hosts() > 1 &&
                   (networked_before || !site.wiring().switches.empty() || std::ranges::any_of(map_.duties, Networked));
    for (int index = static_cast<int>(examination.suspects.size()); index-- > 0;) Accuse(index);
  }

  Record RecordOf(int index) const {
    Record record{.part = index};
    std::vector<double> speeds;
    for (const int duty : map_.parts[index].duties) {
      for (const int trial : map_.duties[duty].trials) {
        const Trial& each = examination_.trials.trials[trial];
        ++record.trials;
        if (each.slow) {
          ++record.slow;
        } else {
          speeds.push_back(each.speed);
        }
      }
    }
    if (!speeds.empty()) record.speed = Median(speeds);
    if (const auto found = accused_.find(index); found != accused_.end()) {
      const Suspect& suspect = examination_.suspects[found->second];
      record.suspect = found->second;
      record.standing = suspect.certain ? Standing::kFaulty : Standing::kSuspected;
      if (!suspect.trials.empty()) record.speed = 1 - suspect.loss;
    } else if (record.gap = Untested(index); !record.gap.empty()) {
      record.standing = Standing::kUntested;
    } else if (Hidden(map_.parts[index])) {
      record.standing = Standing::kHidden;
      record.gap = "it ran only with parts that are at fault";
    }
    return record;
  }

 private:
  // Worse suspects come later, and so have the last word.
  void Accuse(int index) {
    const Suspect& suspect = examination_.suspects[index];
    std::vector<int> parts = suspect.alternatives;
    parts.push_back(suspect.part);
    for (const int each : parts) {
      const Part& part = map_.parts[each];
      accused_[each] = index;
      if (part.kind == PartKind::kSwitchRail) accused_[site_.hosts() + *part.at] = index;
      const bool of_hosts = part.kind != PartKind::kPath && !(part.kind == PartKind::kGroup && suspect.uplinks_only);
      for (const int host : of_hosts ? part.hosts : std::vector<int>()) accused_[host] = index;
    }
  }

  template <typename Predicate>
  bool HasDuty(const Part& part, Predicate predicate) const {
    return std::ranges::any_of(part.duties, [&](int duty) { return predicate(map_.duties[duty]); });
  }

  std::string Untested(int index) const {
    const Part& part = map_.parts[index];
    if (part.kind != PartKind::kHost) {
      if (part.duties.empty()) return "no run crossed it";
      const bool has_uplinks = part.kind == PartKind::kSwitch && site_.wiring().switches[*part.at].parent;
      return has_uplinks && !HasDuty(part, [](const Duty& duty) { return duty.onward; }) ? "no run took its uplinks"
                                                                                         : "";
    }
    if (part.duties.empty())
      return ran_.contains(index) ? "there is nothing to compare its runs with" : "it has no run";
    const auto uses_all_nics = [](const Duty& duty) { return duty.load == Load::kNetwork; };
    const auto compared = [&](const Duty& duty) {
      return uses_all_nics(duty) && std::ranges::any_of(duty.trials, [&](int trial) {
               const Test& test = examination_.trials.tests[examination_.trials.trials[trial].test];
               return test.hub != index || test.vouched();
             });
    };
    if (!network_due_ || HasDuty(part, compared)) return "";
    if (HasDuty(part, uses_all_nics)) return "no like run between hosts went without it";
    if (nics_tried_[index] == 0) return "no run used its NICs";
    const int nics = std::max(nics_, static_cast<int>(site_.wiring().LeavesOf(index).size()));
    return nics_tried_[index] < nics ? fmt::format("runs used only {} of its {} NICs", nics_tried_[index], nics) : "";
  }

  // Whether there is a way of loading it in which it never passed.
  bool Hidden(const Part& part) const {
    std::map<std::pair<Load, bool>, bool> passed;
    for (const int index : part.duties) {
      const Duty& duty = map_.duties[index];
      passed[{duty.load, duty.onward}] |=
          std::ranges::any_of(duty.trials, [&](int trial) { return !examination_.trials.trials[trial].slow; });
    }
    return std::ranges::any_of(passed, [](const auto& entry) { return !entry.second; });
  }

  const Examination& examination_;
  const Parts& map_;
  const Site& site_;
  int nics_;
  std::vector<int> nics_tried_;
  std::set<int> ran_;
  bool network_due_ = false;
  std::map<int, int> accused_;  // By part, its suspect.
};

}  // namespace

std::vector<Record> Records(const Examination& examination, const Site& site, const std::vector<bool>& expected,
                            int nics, bool networked_before) {
  const Recorder recorder(examination, site, nics, networked_before);
  std::map<int, int> hosts_in_domain;
  for (const Wiring::Host& host : site.wiring().hosts) ++hosts_in_domain[host.domain.value_or(-1)];
  // Slurm's blocks need not be NVLink domains.
  const bool linked = std::ranges::any_of(examination.trials.trials, [](const Trial& trial) {
    return trial.run != nullptr && trial.run->run.family.linked_hosts;
  });
  std::vector<Record> records;
  for (int index = 0; index < std::ssize(examination.parts.parts); ++index) {
    const Part& part = examination.parts.parts[index];
    const bool listed = part.kind == PartKind::kHost     ? expected[index]
                        : part.kind == PartKind::kDomain ? linked && hosts_in_domain[*part.at] > 1
                                                         : part.kind == PartKind::kSwitch && site.hosts() > 1;
    if (listed) records.push_back(recorder.RecordOf(index));
  }
  return records;
}

}  // namespace podplan::diagnose
