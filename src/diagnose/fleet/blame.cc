#include "diagnose/fleet/blame.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "base/natural_order.h"
#include "base/text.h"
#include "diagnose/fleet/cover.h"
#include "fabric/pieces.h"

namespace podplan::diagnose {
namespace {

constexpr std::size_t kSmallestGroup = 4;
constexpr double kNoiseDeviations = 5;

class Blamer {
 public:
  Blamer(const Trials& trials, const Site& site, Parts& parts)
      : all_(trials), site_(site), map_(parts), cover_(trials.trials.size()) {}

  std::vector<Suspect> Run(const std::vector<LoggedFault>& logged, bool noisy) {
    std::vector<int> order(map_.parts.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int part) { return map_.parts[part].kind; });
    for (const int part : order) OfferIfFailing(part);
    OfferGroups();
    std::map<int, std::vector<LoggedFault>> by_host;
    for (const LoggedFault& fault : logged) by_host[fault.host].push_back(fault);
    for (const auto& [host, faults] : by_host) cover_.Insist(host);
    cover_.Choose(1);
    const std::size_t steady = cover_.chosen().size();
    OfferIslands();
    OfferIntermittent();
    cover_.Choose(2);
    OfferPaths();
    cover_.Choose(1);

    std::vector<Suspect> suspects;
    for (std::size_t at = 0; at < cover_.chosen().size(); ++at) {
      Suspect suspect = SuspectOf(cover_.chosen()[at], /*steady=*/at < steady);
      if (const auto found = by_host.find(suspect.part); found != by_host.end()) {
        suspect.logged = found->second;
        suspect.alternatives.clear();
        suspect.certain = true;
      }
      if (!suspect.logged.empty() || Matters(suspect, noisy)) suspects.push_back(std::move(suspect));
    }
    std::ranges::stable_sort(suspects, std::greater(), &Suspect::loss);
    return suspects;
  }

 private:
  const Test& TestOf(int trial) const { return all_.tests[all_.trials[trial].test]; }

  double TolerancesLost(int trial) const { return (1 - all_.trials[trial].speed) / TestOf(trial).tolerance; }

  // A trial within half the tolerance vouches for every part that it crosses.
  bool Fails(const Duty& duty) const {
    return std::ranges::all_of(duty.trials, [&](int trial) { return TolerancesLost(trial) > 0.5; });
  }

  // So does one within the whole of it, if the part's slow trials lose far too much for one fault to explain both.
  bool OnlyWavers(const Part& part, const Duty& duty) const {
    constexpr double kFarPast = 3;
    const auto wavers = std::ranges::find_if(duty.trials, [&](int trial) { return TolerancesLost(trial) <= 1; });
    if (wavers == duty.trials.end()) return false;
    bool far_too_slow = false;
    for (const int other : part.duties) {
      for (const int trial : map_.duties[other].trials) {
        if (!all_.trials[trial].slow) continue;
        if (1 - all_.trials[trial].speed <= kFarPast * TestOf(*wavers).tolerance) return false;
        far_too_slow = true;
      }
    }
    return far_too_slow;
  }

  std::size_t DistinctEnds(const std::vector<int>& trials, std::size_t enough) const {
    std::set<std::vector<End>> distinct;
    for (auto each = trials.begin(); each != trials.end() && distinct.size() < enough; ++each) {
      distinct.insert(all_.trials[*each].ends);
    }
    return distinct.size();
  }

  // The duties that count against a part. A narrow one that passes alone is not why all the NICs together are slow.
  std::vector<int> FailedDuties(const Part& part) const {
    std::vector<int> failed, passed;
    for (const int duty : part.duties) {
      (Fails(map_.duties[duty]) && !OnlyWavers(part, map_.duties[duty]) ? failed : passed).push_back(duty);
    }
    const auto passes = [&](Load load, bool onward) {
      return std::ranges::any_of(
          passed, [&](int duty) { return map_.duties[duty].load == load && map_.duties[duty].onward == onward; });
    };
    std::erase_if(failed, [&](int index) {
      const Duty& duty = map_.duties[index];
      return part.narrow && duty.load == Load::kNetwork && !FailsAlone(part, duty.onward);
    });
    // One slow trial is not enough against a part that passes others of the same load.
    const auto telling = [&](int index) {
      const Duty& duty = map_.duties[index];
      return DistinctEnds(duty.trials, 2) > 1 || !passes(duty.load, duty.onward) ||
             all_.trials[duty.trials.front()].stopped_host();
    };
    return std::ranges::any_of(failed, telling) || (part.kind == PartKind::kGpu && !failed.empty())
               ? failed
               : std::vector<int>();
  }

  // Whether trials on one NIC leave the part in doubt: they were all slow, or there was none that went this way.
  bool FailsAlone(const Part& part, bool onward) const {
    bool tried = false;
    for (const int index : part.duties) {
      const Duty& duty = map_.duties[index];
      if (duty.load != Load::kOneNic || (duty.onward && !onward)) continue;
      if (Fails(duty)) return true;
      tried = tried || duty.onward == onward;
    }
    return !tried && part.kind == PartKind::kSwitch;
  }

  void Offer(int part, const std::vector<int>& duties) {
    std::vector<Claim> claims;
    claims.reserve(duties.size());
    for (const int duty : duties) claims.push_back(ClaimOn(map_.duties[duty].trials, all_));
    cover_.Offer(part, std::move(claims));
    failed_[part] = duties;
  }

  void OfferIfFailing(int index) {
    const Part& part = map_.parts[index];
    std::vector<int> failed = FailedDuties(part);
    if (part.kind == PartKind::kFleet) {
      std::erase_if(failed, [&](int duty) { return DistinctEnds(map_.duties[duty].trials, 3) < 3; });
    }
    if (!failed.empty()) Offer(index, failed);
  }

  int AddGroup(std::vector<int> hosts, const std::string& rail) {
    std::string name = site_.Names(hosts) + (rail.empty() ? "" : "/" + rail);
    map_.parts.push_back({.kind = PartKind::kGroup, .name = std::move(name), .hosts = std::move(hosts), .rail = rail});
    return static_cast<int>(map_.parts.size()) - 1;
  }

  // Hosts, or the same NIC of several, that are as slow as each other and ran together or stand side by side, likely
  // share something that no topology names.
  void OfferGroups() {
    std::vector<int> by_name(site_.hosts());
    std::iota(by_name.begin(), by_name.end(), 0);
    std::ranges::sort(by_name, NaturalLess, [&](int host) -> std::string_view { return site_.NameOf(host); });
    std::map<std::string, std::map<int, int>> failing;  // By rail, then by host: the part.
    for (const auto& [part, duties] : failed_) {
      const Part& each = map_.parts[part];
      if (each.kind == PartKind::kHost || each.kind == PartKind::kNic) failing[each.rail][each.hosts.front()] = part;
    }
    for (const auto& [rail, part_of] : failing) {
      if (part_of.size() >= kSmallestGroup) OfferGroupsAmong(part_of, by_name, rail);
    }
  }

  void OfferGroupsAmong(const std::map<int, int>& part_of, const std::vector<int>& by_name, const std::string& rail) {
    std::map<int, Claim> claim_of;
    for (const auto& [host, part] : part_of) {
      std::vector<int> trials;
      for (const int duty : failed_[part])
        trials.insert(trials.end(), map_.duties[duty].trials.begin(), map_.duties[duty].trials.end());
      claim_of[host] = ClaimOn(trials, all_);
    }
    fabric::Pieces pieces(site_.hosts());
    const auto join_if_alike = [&](int a, int b) {
      if (!claim_of.contains(a) || !claim_of.contains(b) || site_.wiring().LeavesOf(a) != site_.wiring().LeavesOf(b))
        return;
      if (claim_of[a].level >= claim_of[b].floor && claim_of[b].level >= claim_of[a].floor) pieces.Join(a, b);
    };
    for (std::size_t at = 1; at < by_name.size(); ++at) join_if_alike(by_name[at - 1], by_name[at]);
    for (const auto& [host, claim] : claim_of) {
      for (const int trial : claim.trials) {
        const std::vector<End>& ends = all_.trials[trial].ends;
        if (ends.size() == 2) join_if_alike(ends[0].host, ends[1].host);
      }
    }
    const std::vector<int> piece_of = pieces.Numbered();
    std::map<int, std::vector<int>> groups;
    for (const auto& [host, part] : part_of) groups[piece_of[host]].push_back(host);
    for (const auto& [piece, hosts] : groups) {
      if (hosts.size() < kSmallestGroup) continue;
      std::vector<int> duties;
      for (const int host : hosts)
        duties.insert(duties.end(), failed_[part_of.at(host)].begin(), failed_[part_of.at(host)].end());
      Offer(AddGroup(hosts, rail), duties);
    }
  }

  bool LeftOver(int trial) const { return all_.trials[trial].slow && !cover_.Explained(trial); }

  // Without a topology, hosts that are fast among themselves and slow with all others stand behind the same uplinks.
  void OfferIslands() {
    if (!site_.wiring().switches.empty()) return;
    fabric::Pieces pieces(site_.hosts());
    for (int index = 0; index < std::ssize(all_.trials); ++index) {
      const Trial& trial = all_.trials[index];
      if (trial.slow || TestOf(index).yardstick != Yardstick::kPeers || TestOf(index).kind.load != Load::kNetwork)
        continue;
      for (const End& end : trial.ends) pieces.Join(end.host, trial.ends.front().host);
    }
    const std::vector<int> piece_of = pieces.Numbered();
    std::map<int, std::vector<int>> hosts, leaving;
    for (int host = 0; host < site_.hosts(); ++host) hosts[piece_of[host]].push_back(host);
    for (int trial = 0; trial < std::ssize(all_.trials); ++trial) {
      if (!all_.trials[trial].slow || TestOf(trial).kind.load != Load::kNetwork) continue;
      std::set<int> spanned;
      for (const End& end : all_.trials[trial].ends) spanned.insert(piece_of[end.host]);
      for (const int piece : spanned.size() > 1 ? spanned : std::set<int>()) leaving[piece].push_back(trial);
    }
    const auto size = [](const auto& entry) { return entry.second.size(); };
    const int mainland = hosts.empty() ? 0 : std::ranges::max_element(hosts, {}, size)->first;
    for (const auto& [piece, trials] : leaving) {
      std::vector<int> left = trials;
      std::erase_if(left, [&](int trial) { return !LeftOver(trial); });
      if (piece == mainland || hosts[piece].size() < 2 || DistinctEnds(left, 2) < 2) continue;
      const int part = AddGroup(hosts[piece], "");
      cover_.Offer(part, {ClaimOn(trials, all_)});
      islands_.insert(part);
    }
  }

  // A host that is slow in half of its trials. A switch needs fewer, since routing sends only some over a bad cable.
  void OfferIntermittent() {
    constexpr std::size_t kFewestForSwitch = 4;
    const std::set<int> chosen(cover_.chosen().begin(), cover_.chosen().end());
    std::map<int, std::pair<double, std::vector<int>>> candidates;  // By part: the share, and the trials.
    for (const Duty& duty : map_.duties) {
      const Part& part = map_.parts[duty.part];
      if (chosen.contains(duty.part) || part.kind == PartKind::kFleet ||
          (part.narrow && part.kind != PartKind::kSwitch && duty.load == Load::kNetwork))
        continue;
      std::vector<int> left = duty.trials;
      std::erase_if(left, [&](int trial) { return !LeftOver(trial); });
      if (DistinctEnds(left, 2) < 2) continue;
      const auto passed = std::ranges::count_if(duty.trials, [&](int trial) { return !all_.trials[trial].slow; });
      const double share = static_cast<double>(left.size()) / static_cast<double>(std::ssize(left) + passed);
      const bool routed =
          part.kind == PartKind::kSwitch && (duty.onward || site_.wiring().switches[*part.at].height > 0);
      if (share < 0.5 && !(routed && left.size() >= kFewestForSwitch && OnlyRoutedAreLeft(left.front()))) continue;
      auto& [best_share, trials] = candidates[duty.part];
      best_share = std::max(best_share, share);
      trials.insert(trials.end(), left.begin(), left.end());
    }
    std::vector<std::pair<double, int>> by_share;
    by_share.reserve(candidates.size());
    for (const auto& [part, found] : candidates) by_share.emplace_back(-found.first, part);
    std::ranges::sort(by_share);
    for (const auto& [share, part] : by_share) cover_.Offer(part, {ClaimOn(candidates[part].second, all_)});
  }

  // Whether, of the test that `example` belongs to, the trials under one leaf are all but free of unexplained slowness.
  bool OnlyRoutedAreLeft(int example) {
    const auto [entry, fresh] = only_routed_.try_emplace(all_.trials[example].test);
    if (!fresh) return entry->second;
    std::array<double, 2> left{}, count{};
    for (int index = 0; index < std::ssize(all_.trials); ++index) {
      const Trial& trial = all_.trials[index];
      if (trial.test != entry->first) continue;
      const std::size_t routed = std::ranges::any_of(trial.route, &Hop::onward) ? 1 : 0;
      count[routed] += 1;
      left[routed] += LeftOver(index) ? 1 : 0;
    }
    return entry->second = 4 * left[0] * count[1] <= left[1] * count[0];
  }

  // What is left follows the particular hosts that ran together, unless they passed as often.
  void OfferPaths() {
    std::map<std::vector<End>, std::vector<int>> by_ends;
    for (int trial = 0; trial < std::ssize(all_.trials); ++trial) {
      if (LeftOver(trial)) by_ends[all_.trials[trial].ends].push_back(trial);
    }
    std::map<std::pair<std::vector<End>, std::size_t>, std::size_t> repeats_passed;
    for (const Trial& trial : all_.trials) {
      if (trial.judged && !trial.slow && by_ends.contains(trial.ends)) ++repeats_passed[{trial.ends, trial.test}];
    }
    for (const auto& [ends, trials] : by_ends) {
      if (repeats_passed[{ends, all_.trials[trials.front()].test}] >= trials.size()) continue;
      Part path{.kind = PartKind::kPath};
      std::vector<std::string> names;
      for (const End& end : ends) {
        if (path.hosts.empty() || path.hosts.back() != end.host) path.hosts.push_back(end.host);
        if (ends.size() <= 2) names.push_back(NameOf(end, TestOf(trials.front()).kind.load, site_));
      }
      std::ranges::sort(names, NaturalLess);
      path.name = names.empty() ? site_.Names(path.hosts) : Join(names, "+");
      map_.parts.push_back(std::move(path));
      cover_.Offer(static_cast<int>(map_.parts.size()) - 1, {ClaimOn(trials, all_)});
    }
  }

  // Other parts of the first trial that needs it, since an alternative must cross them all. A part of the suspect's own
  // host is no other answer.
  std::vector<int> AlternativesTo(int index, const std::vector<int>& needing) const {
    std::vector<int> alternatives;
    const Part& part = map_.parts[index];
    for (const int duty : map_.duties_of_trial[needing.front()]) {
      const int other = map_.duties[duty].part;
      const Part& rival = map_.parts[other];
      const bool same_host = !rival.hosts.empty() && std::ranges::count(part.hosts, rival.hosts.front()) > 0 &&
                             (part.kind == PartKind::kGroup || rival.kind != part.kind);
      const bool same_switch = rival.kind == PartKind::kSwitchRail && rival.at == part.at;
      if (!same_host && !same_switch && cover_.CouldReplace(other, index, needing)) alternatives.push_back(other);
    }
    std::ranges::sort(alternatives, {}, [&](int other) { return std::pair(map_.parts[other].kind, other); });
    return alternatives;
  }

  Suspect SuspectOf(int index, bool steady) const {
    const Part& part = map_.parts[index];
    Suspect suspect{.part = index};
    if (!cover_.WasOffered(index)) return suspect;
    suspect.trials = cover_.Showing(index);
    if (suspect.trials.empty()) return suspect;
    std::ranges::stable_sort(suspect.trials, {}, [&](int trial) { return all_.trials[trial].speed; });
    // A slow rail holds back every trial on all the NICs, and so also what counts as good for those.
    std::vector<int> telling = suspect.trials;
    std::erase_if(telling, [&](int trial) { return TestOf(trial).kind.load != Load::kOneNic; });
    if (telling.empty()) telling = suspect.trials;
    suspect.usual = telling[telling.size() / 2];
    suspect.loss = 1 - all_.trials[*suspect.usual].speed;
    const bool path = part.kind == PartKind::kPath;
    suspect.intermittent = !steady && !path && !islands_.contains(index);
    const auto goes_up = [&](int trial) {
      return std::ranges::any_of(all_.trials[trial].route,
                                 [&](const Hop& hop) { return hop.at == part.at && hop.onward; });
    };
    suspect.uplinks_only = islands_.contains(index) ||
                           (part.kind != PartKind::kDomain && part.at && std::ranges::all_of(suspect.trials, goes_up));
    const std::vector<int> needing = cover_.Needing(index);
    if (steady && !path && part.kind != PartKind::kFleet && !needing.empty())
      suspect.alternatives = AlternativesTo(index, needing);
    suspect.certain = suspect.alternatives.empty() && !suspect.intermittent && Corroborated(part, suspect.trials);
    return suspect;
  }

  // Whether the trials could not as well be the fault of the way between their ends, or of a passing disturbance.
  bool Corroborated(const Part& part, const std::vector<int>& trials) const {
    if (part.kind == PartKind::kPath) return trials.size() > 1;
    const auto alone = [&](int trial) { return all_.trials[trial].ends.size() == 1; };
    if (part.kind != PartKind::kGroup) return std::ranges::any_of(trials, alone) || DistinctEnds(trials, 2) > 1;
    // A host with a single partner may be in a group only for that partner's fault.
    return std::ranges::any_of(trials, alone) || DistinctEnds(trials, part.hosts.size()) >= part.hosts.size() ||
           islands_.contains(static_cast<int>(&part - map_.parts.data()));
  }

  bool Matters(const Suspect& suspect, bool noisy) const {
    if (suspect.trials.empty()) return false;
    const Test& test = TestOf(suspect.trials.front());
    return !noisy || suspect.loss * std::sqrt(suspect.trials.size()) >= kNoiseDeviations * test.scatter;
  }

  const Trials& all_;
  const Site& site_;
  Parts& map_;
  Cover cover_;
  std::map<int, std::vector<int>> failed_;  // The duties that each candidate of the first choice fails.
  std::set<int> islands_;
  std::map<std::size_t, bool> only_routed_;
};

}  // namespace

std::vector<Suspect> Blame(const Trials& trials, const Site& site, const std::vector<LoggedFault>& logged, bool noisy,
                           Parts& parts) {
  return Blamer(trials, site, parts).Run(logged, noisy);
}

}  // namespace podplan::diagnose
