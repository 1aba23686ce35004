#include "diagnose/nccl/fleet.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/format.h"
#include "base/statistics.h"
#include "base/text.h"

namespace podplan::diagnose {
namespace {

constexpr std::size_t kFewestMembers = 3;
constexpr double kBlamingShare = 0.75;  // Of a host's pairs that must be slow for the host to be blamed.

using Kind = std::tuple<int, int, std::string, std::string>;  // Nodes, ranks, GPU and test.

Kind KindOf(const Run& run) { return {static_cast<int>(run.hosts.size()), run.ranks.value_or(0), run.gpu, run.test}; }

// Whether a run that failed early may be of that kind, going by what it got as far as showing.
bool MayBe(const Run& run, const Kind& kind) {
  const auto& [nodes, ranks, gpu, test] = kind;
  return std::ssize(run.hosts) == nodes && run.ranks.value_or(ranks) == ranks && (run.gpu.empty() || run.gpu == gpu) &&
         (run.test.empty() || run.test == test);
}

std::map<Kind, std::vector<std::size_t>> SortIntoKinds(const std::vector<Run>& runs) {
  constexpr int kMostKindsTried = 100;
  std::map<Kind, std::vector<std::size_t>> kinds;
  std::vector<std::size_t> untimed;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const Run& run = runs[index];
    if (run.hosts.empty() || run.hosts.size() > 2 || run.ranks == 1) continue;
    (run.points.empty() || !run.ranks ? untimed : kinds[KindOf(run)]).push_back(index);
  }
  for (const std::size_t index : untimed) {
    auto kind = kinds.lower_bound(KindOf(runs[index]));
    for (int tried = 0; kind != kinds.end() && tried < kMostKindsTried; ++kind, ++tried) {
      if (!MayBe(runs[index], kind->first)) continue;
      kind->second.push_back(index);
      break;
    }
  }
  return kinds;
}

// The largest size that most of the timed runs reach.
std::optional<Bytes> CommonSize(const std::vector<Run>& runs, const std::vector<std::size_t>& indices) {
  std::vector<Bytes> largest;
  for (const std::size_t index : indices) {
    if (!WhyVoid(runs[index])) largest.push_back(std::ranges::max(runs[index].points, {}, &Point::size).size);
  }
  if (largest.empty()) return std::nullopt;
  std::ranges::sort(largest);
  return largest[(largest.size() - 1) / 2];
}

// Empty if the run does not cover the size.
std::optional<double> BusbwNear(const Run& run, Bytes size) {
  const std::vector<Point> curve = SteadyCurve(run);
  if (WhyVoid(run) || !TimeAt(curve, size)) return std::nullopt;
  std::vector<double> rates;
  for (const Bytes each : {size, size / 2, size / 4}) {
    if (const auto time = TimeAt(curve, each)) rates.push_back(run.Busbw(each, *time).value());
  }
  return Median(rates);
}

std::vector<Member> MembersOf(const std::vector<Run>& runs, const std::vector<Diagnosis>& diagnoses,
                              const std::vector<std::size_t>& indices, Bytes size) {
  std::map<std::vector<std::string>, std::pair<std::vector<std::size_t>, std::vector<double>>> by_hosts;
  for (const std::size_t index : indices) {
    const auto busbw = diagnoses[index].verdict() == Verdict::kFailed ? 0 : BusbwNear(runs[index], size);
    if (!busbw) continue;
    std::vector<std::string> hosts = runs[index].hosts;
    std::ranges::sort(hosts);
    by_hosts[hosts].first.push_back(index);
    by_hosts[hosts].second.push_back(*busbw);
  }
  std::vector<Member> members;
  members.reserve(by_hosts.size());
  for (const auto& [hosts, seen] : by_hosts) members.push_back({hosts, seen.first, Bandwidth(Median(seen.second))});
  std::ranges::stable_sort(members, {}, &Member::busbw);
  return members;
}

std::string Pace(const Fleet& fleet, const Member& member) {
  if (member.busbw == Bandwidth(0)) return "failed";
  return fmt::format("ran at {} of the fleet's {}", FormatPercent(member.busbw / fleet.typical), Format(fleet.typical));
}

std::string_view Trouble(const Member& member) { return member.busbw == Bandwidth(0) ? "Failure" : "Slowness"; }

// Explains slow pairs by as few hosts as it can, and the rest by the pair itself.
class PairBlamer {
 public:
  explicit PairBlamer(const Fleet& fleet) : fleet_(fleet), explained_(fleet.members.size()) {
    for (std::size_t index = 0; index < fleet.members.size(); ++index) {
      for (const std::string& host : fleet.members[index].hosts) pairs_[host].push_back(index);
    }
  }

  std::vector<Suspect> Blame() {
    std::vector<std::pair<double, std::string>> hosts;
    for (const auto& [host, pairs] : pairs_) {
      hosts.emplace_back(static_cast<double>(Unexplained(pairs).size()) / static_cast<double>(pairs.size()), host);
    }
    std::ranges::stable_sort(hosts, std::greater(), &std::pair<double, std::string>::first);
    std::vector<Suspect> suspects;
    for (const auto& [share, host] : hosts) {
      if (auto suspect = BlameHost(host)) suspects.push_back(std::move(*suspect));
    }
    std::ranges::stable_sort(suspects, {}, [](const Suspect& suspect) { return suspect.members.back(); });
    for (std::size_t index = 0; index < fleet_.members.size(); ++index) {
      if (fleet_.members[index].slow && !explained_[index]) suspects.push_back(BlamePair(index));
    }
    return suspects;
  }

 private:
  std::vector<std::size_t> Unexplained(std::vector<std::size_t> pairs) const {
    std::erase_if(pairs, [&](std::size_t index) { return !fleet_.members[index].slow || explained_[index]; });
    return pairs;
  }

  // Pairs are listed slowest first, so a host's last is its best.
  bool EverFast(const std::string& host) const { return !fleet_.members[pairs_.at(host).back()].slow; }

  std::optional<Suspect> BlameHost(const std::string& host) {
    const std::vector<std::size_t>& pairs = pairs_.at(host);
    const auto slow = std::ranges::count_if(pairs, [&](std::size_t index) { return fleet_.members[index].slow; });
    const std::vector<std::size_t> fresh = Unexplained(pairs);
    // A partner that is never fast may be the slow one itself, so at least one must be known to be good.
    const bool vouched = std::ranges::any_of(fresh, [&](std::size_t index) {
      const std::vector<std::string>& hosts = fleet_.members[index].hosts;
      return EverFast(hosts[hosts[0] == host ? 1 : 0]);
    });
    if (slow < 2 || !vouched || static_cast<double>(slow) < kBlamingShare * static_cast<double>(pairs.size()))
      return std::nullopt;
    for (const std::size_t index : fresh) explained_[index] = true;
    const Member& best = fleet_.members[fresh.back()];
    const std::string partners = fmt::format("with {} of its {} partners", slow, pairs.size());
    const std::string how = best.busbw == Bandwidth(0)
                                ? "it failed " + partners
                                : fmt::format("it is slow {}, at best {} of the fleet's {}", partners,
                                              FormatPercent(best.busbw / fleet_.typical), Format(fleet_.typical));
    return Suspect{Follows::kHost, {host}, fresh, fmt::format("{} follows the host {}: {}.", Trouble(best), host, how)};
  }

  Suspect BlamePair(std::size_t index) const {
    const Member& pair = fleet_.members[index];
    std::vector<std::string> unproven = pair.hosts;
    std::erase_if(unproven, [&](const std::string& host) { return EverFast(host); });
    const std::string names = Join(pair.hosts, " and ");
    if (unproven.empty()) {
      return {Follows::kPair,
              pair.hosts,
              {index},
              fmt::format("{} follows the pair {}: it {}, and each host is fast with another.", Trouble(pair), names,
                          Pace(fleet_, pair))};
    }
    return {Follows::kUndecided,
            pair.hosts,
            {index},
            fmt::format("The pair {} {}. With no fast run of {}, the logs cannot tell a host from the path.", names,
                        Pace(fleet_, pair), Join(unproven, " or "))};
  }

  const Fleet& fleet_;
  std::map<std::string, std::vector<std::size_t>> pairs_;
  std::vector<bool> explained_;
};

std::vector<Suspect> BlameHosts(const Fleet& fleet) {
  std::vector<Suspect> suspects;
  for (std::size_t index = 0; index < fleet.members.size() && fleet.members[index].slow; ++index) {
    const Member& member = fleet.members[index];
    suspects.push_back({Follows::kHost,
                        member.hosts,
                        {index},
                        fmt::format("The host {} {} by itself.", member.hosts[0], Pace(fleet, member))});
  }
  return suspects;
}

Finding FindingOf(const Fleet& fleet, const Suspect& suspect, const Run& run) {
  Finding finding{.code = "slow_host", .verdict = Verdict::kDegraded, .summary = suspect.summary, .size = fleet.size};
  if (suspect.follows == Follows::kUndecided) {
    finding.code = "slow_outlier";
    finding.causes = {"One of the two hosts.", "The path between them."};
    std::set<std::string> hosts(suspect.hosts.begin(), suspect.hosts.end());
    hosts.insert(fleet.members.back().hosts.begin(), fleet.members.back().hosts.end());
    finding.advice = "Run each of them with the hosts of the fastest pair.";
    finding.command = fmt::format("podplan nccl-job all-pairs --gpus-per-node {} --hosts {}", fleet.ranks / 2,
                                  ShellWord(Join({hosts.begin(), hosts.end()}, ",")));
  } else if (suspect.follows == Follows::kPair) {
    finding.code = "slow_pair";
    finding.causes = {"A routing collision: several of their flows share a link.",
                      "A faulty cable or port between their switches.",
                      "Other traffic on that path while the test ran."};
    finding.advice = "Repeat the pair on a quiet network. If more queue pairs help, it is routing.";
    finding.command = RerunCommand(run, "NCCL_IB_QPS_PER_CONNECTION=4");
  } else if (fleet.nodes == 1) {
    finding.causes = {"A link between its GPUs is down, or a PCIe link came up narrow or slow.",
                      "A GPU is throttled, or busy with another job."};
    finding.advice = "Compare this on that host with a good one.";
    finding.command = run.OnAmd() ? "rocm-smi --showtopo --showclocks --showpids"
                                  : "nvidia-smi nvlink --status && nvidia-smi -q -d PERFORMANCE";
  } else {
    finding.causes = {"One of its NICs or cables is down, slow or making errors.",
                      "It is set up differently: PCIe ACS, GPUDirect RDMA, firmware or driver."};
    finding.advice = "Compare this on that host with a good one.";
    finding.command = "ibstat | grep -E 'State|Rate' && sudo lspci -vvv | grep -E 'ACSCtl|LnkSta:'";
  }
  return finding;
}

bool Lags(const Fleet& fleet, Bandwidth busbw) { return busbw * MarginAgainstRuns(fleet.size) <= fleet.typical; }

void AddFindings(const Fleet& fleet, const std::vector<Run>& runs, std::vector<Diagnosis>& diagnoses) {
  for (const Suspect& suspect : fleet.suspects) {
    for (const std::size_t member : suspect.members) {
      for (const std::size_t index : fleet.members[member].runs) {
        const Run& run = runs[index];
        // A failed run explains itself, and a repeat may have been fast.
        if (diagnoses[index].verdict() == Verdict::kFailed || !Lags(fleet, Bandwidth(*BusbwNear(run, fleet.size)))) {
          continue;
        }
        Finding finding = FindingOf(fleet, suspect, run);
        const std::vector<Point> curve = SteadyCurve(run);
        finding.evidence = {RowEvidence(run, *std::ranges::lower_bound(curve, fleet.size, {}, &Point::size))};
        // First among its equals, since it says where to look.
        diagnoses[index].findings.insert(diagnoses[index].findings.begin(), std::move(finding));
        SortWorstFirst(diagnoses[index].findings);
      }
    }
  }
}

}  // namespace

std::vector<Fleet> JudgeFleets(const std::vector<Run>& runs, std::vector<Diagnosis>& diagnoses) {
  std::vector<Fleet> fleets;
  for (const auto& [kind, indices] : SortIntoKinds(runs)) {
    const auto size = CommonSize(runs, indices);
    if (!size) continue;
    Fleet fleet{std::get<3>(kind), std::get<1>(kind), std::get<0>(kind), *size};
    fleet.members = MembersOf(runs, diagnoses, indices, *size);
    const auto timed = std::ranges::upper_bound(fleet.members, Bandwidth(0), {}, &Member::busbw);
    if (fleet.members.size() < kFewestMembers || timed == fleet.members.end()) continue;
    fleet.typical = timed[(fleet.members.end() - timed) * 3 / 4].busbw;
    for (Member& member : fleet.members) member.slow = Lags(fleet, member.busbw);
    fleet.suspects = fleet.nodes == 1 ? BlameHosts(fleet) : PairBlamer(fleet).Blame();
    AddFindings(fleet, runs, diagnoses);
    fleets.push_back(std::move(fleet));
  }
  return fleets;
}

}  // namespace podplan::diagnose
