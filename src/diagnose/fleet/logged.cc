#include "diagnose/fleet/logged.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/format.h"

namespace podplan::diagnose {
namespace {

// Hosts should list the same NICs if they have the same GPUs and were given the same choice of NICs.
using NicPeers = std::pair<std::string_view, std::string_view>;

NicPeers NicPeersOf(const Run& run) {
  const auto chosen = run.clues.settings.find("NCCL_IB_HCA");
  return {run.gpu, chosen == run.clues.settings.end() ? std::string_view() : chosen->second.text};
}

// The list that most hosts have; of two as common, the longer.
std::map<NicPeers, std::vector<std::string>> UsualNics(const Pile& pile) {
  std::map<NicPeers, std::map<std::vector<std::string>, std::set<std::string_view>>> hosts_with;
  for (const auto& [run, diagnosis] : pile.runs) {
    for (const auto& [host, clues] : run.clues.by_host) {
      if (!clues.nics.empty()) hosts_with[NicPeersOf(run)][clues.nics].insert(host);
    }
  }
  std::map<NicPeers, std::vector<std::string>> usual;
  for (const auto& [peers, lists] : hosts_with) {
    const auto rank = [](const auto& entry) { return std::pair(entry.second.size(), entry.first.size()); };
    usual[peers] = std::ranges::max_element(lists, {}, rank)->first;
  }
  return usual;
}

std::string MissingNics(const std::vector<std::string>& own, const std::vector<std::string>& usual) {
  std::vector<std::string> missing = usual;
  std::erase_if(missing, [&](const std::string& name) { return std::ranges::count(own, name) > 0; });
  const std::string counts =
      fmt::format("lists {} where other hosts list {}", Counted(static_cast<double>(own.size()), "NIC"), usual.size());
  return missing.size() + own.size() == usual.size() ? fmt::format("{}, without {}", counts, Abridged(missing))
                                                     : counts;
}

}  // namespace

std::vector<LoggedFault> LoggedFaults(const Pile& pile, const Site& site, int nics) {
  const auto usual_nics = UsualNics(pile);
  const bool some_direct = std::ranges::any_of(
      pile.runs, [](const Judged& each) { return static_cast<bool>(each.run.clues[Clue::kViaGdr]); });
  std::map<std::pair<int, bool>, LoggedFault> faults;
  for (const auto& [run, diagnosis] : pile.runs) {
    const auto staged = [](const Finding& finding) { return finding.code == "gpudirect_off" && finding.fault(); };
    for (const auto& [name, clues] : run.clues.by_host) {
      const auto host = site.Find(name);
      if (!host) continue;
      const std::size_t own = clues.nics.size();
      if (own > 0 && own < usual_nics.at(NicPeersOf(run)).size() && (nics == 0 || std::ssize(clues.nics) < nics)) {
        faults.try_emplace({*host, false}, LoggedFault{*host, MissingNics(clues.nics, usual_nics.at(NicPeersOf(run))),
                                                       fmt::format("{}:{}", run.file, clues.nics_line)});
      }
      if (some_direct && clues.gpudirect == false && std::ranges::any_of(diagnosis.findings, staged)) {
        faults.try_emplace({*host, true}, LoggedFault{*host, "has GPUDirect RDMA off", run.Where()});
      }
    }
  }
  std::vector<LoggedFault> listed;
  listed.reserve(faults.size());
  for (auto& [key, fault] : faults) listed.push_back(std::move(fault));
  return listed;
}

std::vector<Digest> Digests(const Pile& pile, const Trials& trials) {
  std::vector<bool> timed_as_trial(pile.runs.size());
  for (const Trial& trial : trials.trials) {
    if (trial.run != nullptr && trial.judged) timed_as_trial[trial.run - pile.runs.data()] = true;
  }
  std::map<std::tuple<std::string_view, Verdict, const KnownError*>, Digest> by_kind;
  for (const Judged& judged : pile.runs) {
    for (const Finding& finding : judged.diagnosis.findings) {
      const bool telling = !finding.note() || finding.code == "uneven_nics" || finding.code == "warning";
      const bool said =
          timed_as_trial[&judged - pile.runs.data()] && (IsAboutSpeed(finding) || finding.code == "not_compared");
      if (!telling || said) continue;
      ++by_kind.try_emplace({finding.code, finding.verdict, finding.error}, Digest{&judged, &finding})
            .first->second.runs;
    }
  }
  std::vector<Digest> digests;
  digests.reserve(by_kind.size());
  for (const auto& [kind, digest] : by_kind) digests.push_back(digest);
  std::ranges::stable_sort(digests, std::greater(),
                           [](const Digest& each) { return std::pair(each.finding->verdict, each.runs); });
  return digests;
}

}  // namespace podplan::diagnose
