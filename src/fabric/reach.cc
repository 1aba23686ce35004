#include "fabric/reach.h"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "base/statistics.h"
#include "fabric/cuts.h"

namespace podplan::fabric {
namespace {

// Follows the nodes' NICs up through the partitions. Where GPUs share no NIC, each GPU is one.
class Climb {
 public:
  Climb(const Graph& graph, const Partition& nics) : graph_(graph), stranded_(graph.hosts.size()) {
    std::vector<bool> seen(nics.parts.size());
    for (int host = 0; host < std::ssize(graph.hosts); ++host) {
      const Host& node = graph.hosts[host];
      for (int gpu = node.first_gpu; gpu < node.first_gpu + node.gpus; ++gpu) {
        if (seen[nics.part_of[gpu]]) continue;
        seen[nics.part_of[gpu]] = true;
        nics_.push_back({host, gpu, Bandwidth(std::numeric_limits<double>::infinity())});
      }
    }
  }

  // Limits each NIC to its share of the cables out of its piece of `below`. The result has the rate and the counts, and
  // is empty where most GPUs have no way out, which is so at the top.
  std::optional<Reach> Leave(const Partition& below, FabricReach& found) {
    std::vector<int> sharers(below.parts.size());
    for (const Nic& nic : nics_) sharers[below.part_of[nic.gpu]] += 1;
    for (Nic& nic : nics_) {
      const int part = below.part_of[nic.gpu];
      nic.rate = std::min(nic.rate, below.parts[part].exit / sharers[part]);
    }
    std::erase_if(nics_, [](const Nic& nic) { return nic.rate == Bandwidth(); });
    const std::vector<Bandwidth> rates = NodeRates();
    std::vector<Bandwidth> live = rates;
    std::erase(live, Bandwidth());
    const bool first = found.tiers.empty();
    if (live.empty() || (!first && 2 * std::ssize(live) < std::ranges::count(stranded_, false))) return std::nullopt;
    for (std::size_t host = 0; host < rates.size(); ++host) stranded_[host] = rates[host] == Bandwidth();

    Reach reach{.rate = std::ranges::min(live), .host_rates = rates, .nics = static_cast<int>(nics_.size())};
    reach.port = reach.rate;
    for (const Link& link : graph_.links) {
      if (below.part_of[link.a] != below.part_of[link.b]) reach.uplinks += link.cables;
    }
    const Bandwidth usual = Median(live);
    if (reach.rate < 0.999 * (first ? usual : std::min(usual, found.tiers.back().rate))) {
      const int host = static_cast<int>(std::ranges::find(rates, reach.rate) - rates.begin());
      found.weak_spots.push_back(
          {first ? graph_.hosts[host].name : TightestSwitch(host, below), first, reach.rate, usual});
    }
    return reach;
  }

  // The GPUs of the piece that most GPUs are in. A host, or with `by_domain` a scale-up domain, counts whole towards
  // one piece, so a rail's leaf stands for every rail of the same hosts.
  int JoinedGpus(const Partition& partition, bool by_domain) const {
    const std::vector<int> sizes = by_domain ? PiecesByDomain(partition) : PiecesByHost(partition);
    std::map<int, int> gpus_in;
    for (const int size : sizes) gpus_in[size] += size;
    return std::ranges::max(sizes, {}, [&](int size) { return std::pair(gpus_in[size], size); });
  }

  std::vector<int> Stranded() const {
    std::vector<int> hosts;
    for (int host = 0; host < std::ssize(stranded_); ++host) {
      if (stranded_[host]) hosts.push_back(host);
    }
    return hosts;
  }

 private:
  struct Nic {
    int host = 0;
    int gpu = 0;  // One that it serves.
    Bandwidth rate;
  };

  // A host is in the piece of its first NIC.
  std::vector<int> PiecesByHost(const Partition& partition) const {
    std::vector<int> sizes(partition.parts.size());
    int host = -1;
    for (const Nic& nic : nics_) {
      if (std::exchange(host, nic.host) != nic.host) sizes[partition.part_of[nic.gpu]] += graph_.hosts[host].gpus;
    }
    return sizes;
  }

  // A domain is in the piece that has most of its NICs. One that has far fewer there than another domain has only
  // straddles two pieces, and is a piece of its own.
  std::vector<int> PiecesByDomain(const Partition& partition) const {
    constexpr double kFarFewer = 0.75;
    struct Domain {
      std::map<int, int> nics_in;  // By piece.
      double nics = 0;
      int gpus = 0;

      int piece() const {
        return std::ranges::max_element(nics_in, {}, [](const auto& in) { return in.second; })->first;
      }
      double share() const { return nics_in.at(piece()) / nics; }
    };
    std::map<int, Domain> domains;
    int host = -1;
    for (const Nic& nic : nics_) {
      Domain& domain = domains[nic.gpu / graph_.scale_up->gpus];
      domain.nics_in[partition.part_of[nic.gpu]] += 1;
      domain.nics += 1;
      if (std::exchange(host, nic.host) != nic.host) domain.gpus += graph_.hosts[host].gpus;
    }
    std::vector<double> usual(partition.parts.size());
    for (const auto& [index, domain] : domains) usual[domain.piece()] = std::max(usual[domain.piece()], domain.share());
    std::vector<int> sizes(partition.parts.size());
    for (const auto& [index, domain] : domains) {
      (domain.share() < kFarFewer * usual[domain.piece()] ? sizes.emplace_back() : sizes[domain.piece()]) +=
          domain.gpus;
    }
    return sizes;
  }

  std::vector<Bandwidth> NodeRates() const {
    std::vector<Bandwidth> rates(graph_.hosts.size());
    std::vector<int> live(graph_.hosts.size());
    for (const Nic& nic : nics_)
      rates[nic.host] = live[nic.host]++ == 0 ? nic.rate : std::min(rates[nic.host], nic.rate);
    for (std::size_t host = 0; host < rates.size(); ++host) rates[host] *= 1.0 * live[host] / graph_.hosts[host].gpus;
    return rates;
  }

  // A top switch of the piece that holds the slowest NIC of `host` or, if it has none, the host itself.
  std::string TightestSwitch(int host, const Partition& below) const {
    std::vector<Nic> own = nics_;
    std::erase_if(own, [&](const Nic& nic) { return nic.host != host; });
    const int part = below.part_of[std::ranges::min(own, {}, &Nic::rate).gpu];
    for (int vertex = graph_.gpus(); vertex < graph_.vertices(); ++vertex) {
      if (below.part_of[vertex] == part && graph_.tiers[graph_.TierOf(vertex)] == below.name)
        return graph_.NameOf(vertex);
    }
    return graph_.hosts[host].name;
  }

  const Graph& graph_;
  std::vector<Nic> nics_;  // Those that have got this far, by host.
  std::vector<bool> stranded_;
};

}  // namespace

FabricReach ReachOf(const Graph& graph) {
  const std::vector<Partition> partitions = Partitions(graph, /*whole_nodes=*/false);
  const std::size_t nics = graph.has_nic_tier() ? 1 : 0;
  Climb climb(graph, partitions[nics]);
  // Rails that no switch joins meet only in the scale-up domains.
  const bool by_domain = graph.scale_up && climb.JoinedGpus(partitions.back(), false) < graph.gpus();
  FabricReach found;
  for (std::size_t index = nics + 1; index < partitions.size(); ++index) {
    std::optional<Reach> reach = climb.Leave(partitions[index - 1], found);
    if (!reach) break;
    const Partition& partition = partitions[index];
    reach->name = partition.name;
    reach->gpus = climb.JoinedGpus(partition, by_domain);
    // A tier adds a switch on the way up and one on the way down; a dragonfly's group adds only a neighbour.
    if (!found.tiers.empty()) reach->hops = found.tiers.back().hops + (partition.name == "group" ? 1 : 2);
    if (partition.name == kHalves) {
      const auto [gpus, exit] = partition.parts[partition.part_of[graph.gpus() - 1]];
      if (exit == Bandwidth()) break;
      // A torus has this level alone, and only half of what its GPUs send each other crosses the middle.
      reach->rate = std::min(reach->rate, exit / gpus * (graph.switches.empty() ? 2 : 1));
      reach->name = "fabric";
      reach->gpus = graph.gpus();
      for (const int host : climb.Stranded()) reach->gpus -= graph.hosts[host].gpus;
    }
    found.tiers.push_back(*std::move(reach));
  }
  found.stranded = climb.Stranded();
  return found;
}

double SlowedShare(const FabricReach& whole, const FabricReach& damaged) {
  if (damaged.tiers.empty() || damaged.tiers.size() != whole.tiers.size()) return 1;
  const std::size_t hosts = whole.tiers.front().host_rates.size();
  double slowed = 0;
  for (std::size_t host = 0; host < hosts; ++host) {
    const auto as_fast = [&](const Reach& before, const Reach& now) {
      return now.host_rates[host] >= before.host_rates[host];
    };
    if (!std::ranges::equal(whole.tiers, damaged.tiers, as_fast)) slowed += 1;
  }
  const auto stranded = static_cast<double>(damaged.stranded.size());
  return std::clamp((slowed - stranded) / (static_cast<double>(hosts) - stranded), 0.0, 1.0);
}

}  // namespace podplan::fabric
