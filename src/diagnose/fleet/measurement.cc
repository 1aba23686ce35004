#include "diagnose/fleet/measurement.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace podplan::diagnose {
namespace {

// Uplinks within this of the ports below them are not oversubscribed by design: one may merely be missing.
constexpr double kLeastTaper = 1.2;

std::string PlaceIn(const std::string& file, Line line) { return line > 0 ? file + ":" + std::to_string(line) : file; }

// A run that measured nothing for a fault of its launch says nothing about the parts.
bool TestsParts(const Judged& judged) {
  if (judged.run.ranks == 1 || judged.run.clues[Clue::kSecondCopy]) return false;
  return judged.diagnosis.verdict() == Verdict::kFailed || !WhyVoid(judged.run);
}

// The one NIC that each host was given, if each was.
std::vector<std::string> PinnedNics(const Run& run) {
  std::vector<std::string> nics;
  for (const std::string& host : run.hosts) {
    const auto found = run.clues.by_host.find(host);
    if (found == run.clues.by_host.end() || found->second.nics.size() != 1) return {};
    nics.push_back(found->second.nics.front());
  }
  return nics;
}

class Measurer {
 public:
  Measurer(const Pile& pile, const hardware::System* system, Site& site) : system_(system), site_(site) {
    int& gpus = result_.gpus_per_host;
    gpus = site.wiring().gpus_per_host.value_or(system != nullptr ? system->gpus_per_node : 1);
    for (const auto& [run, diagnosis] : pile.runs) {
      if (run.ranks && run.nodes) gpus = std::max(gpus, *run.ranks * run.groups / *run.nodes);
      for (const std::string& host : run.hosts) site.Add(host);
      for (std::size_t at = 0; at < run.seats.size(); ++at) {
        gpus = std::max(gpus, run.seats[at].device + 1);
        if (run.seats[at].device == 0) first_buses_[site.Add(run.hosts[at])].insert(run.seats[at].bus);
      }
    }
    for (auto& [host, buses] : first_buses_) {
      buses.erase("");
      gpus = std::max(gpus, static_cast<int>(buses.size()));
    }
  }

  void AddRun(const Judged& judged) {
    if (!TestsParts(judged)) return;
    const Run& run = judged.run;
    Measurement measured{.kind = {.name = run.test, .gpu = run.gpu, .ranks = run.ranks.value_or(0)},
                         .trial = {.ends = EndsOf(run), .run = &judged, .where = run.Where()}};
    if (measured.trial.ends.empty()) {
      ++result_.unplaced;
      return;
    }
    measured.kind.rings = run.OnlyRings();
    measured.kind.load = LoadOf(run, measured.trial.ends);
    if (judged.diagnosis.verdict() != Verdict::kFailed) {
      measured.size = std::ranges::max(run.points, {}, &Point::size).size;
    }
    Add(std::move(measured));
  }

  // Server and client each print the test, and their addresses tell which logs belong together.
  void AddProbes(const std::vector<Probes>& probes) {
    std::vector<std::vector<int>> hosts;
    std::map<std::string_view, std::set<End>> by_address;
    for (const Probes& each : probes) {
      hosts.push_back(HostsOf(each));
      for (const NicTest& test : each.nics) by_address[test.address].insert({hosts.back().front(), {}, test.device});
    }
    for (std::size_t at = 0; at < probes.size(); ++at) {
      for (const NicTest& test : probes[at].nics) {
        std::set<End> ends = {{hosts[at].front(), {}, test.device}};
        if (const std::set<End>& peer = by_address[test.peer_address]; peer.size() == 1 && !test.peer_address.empty()) {
          ends.insert(*peer.begin());
        } else if (hosts[at].size() == 2) {
          ends.insert({hosts[at].back(), {}, test.device});
        }
        AddNicTest(probes[at], test, {ends.begin(), ends.end()});
      }
      for (const CopyTest& test : probes[at].copies) AddCopies(probes[at], hosts[at].front(), test);
    }
  }

  Measurements Finish() { return std::move(result_); }

 private:
  std::vector<int> HostsOf(const Probes& probes) {
    if (!probes.host.empty()) return {site_.Add(probes.host)};
    std::vector<int> known = site_.HostsInPath(probes.file);
    if (!known.empty()) return known;
    return site_.GuessHostsFromPath(probes.file, probes.nics.empty() ? "" : probes.nics.front().device);
  }

  // hccl_test never names its hosts, and an abridged log may not.
  std::vector<int> HostsOf(const Run& run) {
    std::vector<int> hosts;
    for (const std::string& name : run.hosts) hosts.push_back(site_.Add(name));
    if (!hosts.empty()) return hosts;
    hosts = site_.HostsInPath(run.file);
    if (hosts.empty() && run.OnAscend()) hosts = site_.GuessHostsFromPath(run.file, "");
    return !run.nodes || *run.nodes == std::ssize(hosts) ? hosts : std::vector<int>();
  }

  // Under CUDA_VISIBLE_DEVICES every GPU is device 0, and only the order of their buses numbers them.
  int GpuAt(int host, const Seat& seat) {
    const std::set<std::string>& buses = first_buses_[host];
    const bool masked = seat.device == 0 && buses.contains(seat.bus);
    return masked ? static_cast<int>(std::distance(buses.begin(), buses.find(seat.bus))) : seat.device;
  }

  std::vector<End> EndsOf(const Run& run) {
    const std::vector<int> hosts = HostsOf(run);
    const std::vector<std::string> nics = hosts.size() > 1 ? PinnedNics(run) : std::vector<std::string>();
    std::set<End> ends;
    for (std::size_t at = 0; at < hosts.size(); ++at) {
      End end{hosts[at]};
      if (!nics.empty()) {
        end.nic = nics[at];
      } else if (!run.seats.empty() && result_.gpus_per_host > 1) {
        end.gpu = GpuAt(end.host, run.seats[at]);
      }
      ends.insert(std::move(end));
    }
    return {ends.begin(), ends.end()};
  }

  Load LoadOf(const Run& run, const std::vector<End>& ends) const {
    if (ends.size() == 1) return Load::kInside;
    const bool may_link = run.family.linked_hosts || run.gpu.empty();
    const bool in_one_domain =
        site_.wiring().domains.empty()
            ? run.clues[Clue::kViaMultiNodeNvlink] && !run.clues[Clue::kViaGdr] && !run.clues[Clue::kViaStagedNet]
            : may_link && site_.DomainOf(ends);
    if (in_one_domain && !run.clues.IsSet("NCCL_MNNVL_ENABLE=0")) return Load::kDomain;
    return ends.front().narrow() ? Load::kOneNic : Load::kNetwork;
  }

  void AddNicTest(const Probes& probes, const NicTest& test, std::vector<End> ends) {
    Measurement measured{.kind = {.name = test.test, .load = Load::kOneNic, .ports = test.ports},
                         .trial = {.ends = std::move(ends)}};
    if (test.stop) {
      measured.trial.stop = &*test.stop;
      measured.trial.where = PlaceIn(probes.file, test.stop->line);
    } else {
      measured.size = test.rows.rbegin()->first;
      measured.probes = &probes;
      measured.nic = &test;
    }
    Add(std::move(measured));
  }

  // nvbandwidth's JSON may list the GPUs of the first host only. The others are taken to have as many.
  End GpuOfProcess(const std::vector<CopyProcess>& launch, int process) {
    if (process < std::ssize(launch)) return {site_.Add(launch[process].host), launch[process].gpu};
    const auto each = static_cast<int>(std::ranges::count(launch, launch.front().host, &CopyProcess::host));
    return {site_.Add(fmt::format("peer {} of {}", process / each, launch.front().host)), process % each};
  }

  void AddCopies(const Probes& probes, int host, const CopyTest& test) {
    const Test::Kind kind{.name = test.test, .gpu = probes.gpu, .load = Load::kCopy};
    const auto end_of = [&](int index) {
      return test.launch ? GpuOfProcess(probes.launches[*test.launch], index) : End{host, index};
    };
    for (const CopyTest::Cell& cell : test.cells) {
      std::vector<End> ends = {end_of(cell.gpu)};
      if (cell.peer) ends.push_back(end_of(*cell.peer));
      std::ranges::sort(ends);
      Add({kind, {.ends = std::move(ends), .where = PlaceIn(probes.file, cell.line), .rate = cell.rate}});
    }
    if (!test.stop) return;
    std::set<End> hosts = {{end_of(0).host}};
    for (int at = 1; test.launch && at < std::ssize(probes.launches[*test.launch]); ++at)
      hosts.insert({end_of(at).host});
    Add({kind,
         {.ends = {hosts.begin(), hosts.end()}, .stop = &*test.stop, .where = PlaceIn(probes.file, test.stop->line)}});
  }

  void Add(Measurement measured) {
    Test::Kind& kind = measured.kind;
    const std::vector<End>& ends = measured.trial.ends;
    if (measured.trial.run != nullptr) kind.hosts = static_cast<int>(ends.size());
    const bool networked = kind.load == Load::kNetwork || kind.load == Load::kOneNic;
    if (networked && ends.front().host != ends.back().host) {
      measured.trial.route = site_.RouteOf(ends, result_.gpus_per_host);
    }
    for (const Hop& hop : measured.trial.route) {
      if (!hop.onward) continue;
      const double designed = system_ != nullptr ? system_->levels.back().oversubscription : 1;
      const double taper = std::max(site_.wiring().switches[hop.at].taper, designed);
      if (taper >= kLeastTaper) kind.taper = std::max(kind.taper, taper);
    }
    result_.all.push_back(std::move(measured));
  }

  const hardware::System* system_;
  Site& site_;
  Measurements result_;
  std::map<int, std::set<std::string>> first_buses_;  // For each host, the buses that its logs call device 0.
};

}  // namespace

bool Measurement::RateNicAt(Bytes common) {
  const auto row = nic->rows.find(common);
  if (row == nic->rows.end()) return false;
  trial.rate = row->second.rate;
  trial.where = PlaceIn(probes->file, row->second.line);
  return true;
}

Measurements Measure(const Pile& pile, const hardware::System* system, Site& site) {
  Measurer measurer(pile, system, site);
  for (const Judged& judged : pile.runs) measurer.AddRun(judged);
  measurer.AddProbes(pile.probes);
  return measurer.Finish();
}

}  // namespace podplan::diagnose
