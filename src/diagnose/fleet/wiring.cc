#include "diagnose/fleet/wiring.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/natural_order.h"
#include "base/statistics.h"
#include "fabric/name_list.h"
#include "fabric/pieces.h"

namespace podplan::diagnose {
namespace {

// The switches as a file has them, before they are made a tree.
struct Mesh {
  struct Switch {
    std::string name;
    int tier = 0;
    Bandwidth down, up;  // Zero where unknown.
  };
  std::vector<Switch> switches;
  std::vector<std::string> tiers;
  std::vector<std::pair<int, int>> links;

  void Link(int a, int b, Bandwidth rate) {
    links.emplace_back(a, b);
    if (switches[a].tier == switches[b].tier) return;
    if (switches[a].tier > switches[b].tier) std::swap(a, b);
    switches[a].up += rate;
    switches[b].down += rate;
  }
};

double TaperOf(const Mesh::Switch& at) { return at.up > Bandwidth(0) ? std::max(1.0, at.down / at.up) : 1; }

// Makes a leaf of each switch that has a host's port, and renumbers the ports. Returns the switch of each leaf.
std::vector<int> AddLeaves(const Mesh& mesh, Wiring& wiring) {
  std::map<int, int> leaf_of;
  for (const Wiring::Host& host : wiring.hosts) {
    for (const Wiring::Port& port : host.ports) leaf_of[port.leaf] = 0;
  }
  std::vector<int> switch_of;
  for (auto& [at, leaf] : leaf_of) {
    leaf = static_cast<int>(switch_of.size());
    switch_of.push_back(at);
    const Mesh::Switch& own = mesh.switches[at];
    wiring.switches.push_back({.name = own.name, .tier = mesh.tiers[own.tier], .taper = TaperOf(own)});
  }
  for (Wiring::Host& host : wiring.hosts) {
    for (Wiring::Port& port : host.ports) port.leaf = leaf_of[port.leaf];
  }
  return switch_of;
}

// Tier by tier, the switches that join the same part of the network become one parent of what they join. Leaves that
// are cabled to each other, as in a dragonfly, get a parent that stands for those cables.
void GrowTree(const Mesh& mesh, Wiring& wiring) {
  std::vector<int> inside = AddLeaves(mesh, wiring);  // For each of wiring.switches, one of the mesh's.
  fabric::Pieces pieces(static_cast<int>(mesh.switches.size()));
  for (int tier = 1; tier < std::max<int>(2, std::ssize(mesh.tiers)); ++tier) {
    for (const auto& [a, b] : mesh.links) {
      if (std::max(mesh.switches[a].tier, mesh.switches[b].tier) <= tier) pieces.Join(a, b);
    }
    const std::vector<int> piece_of = pieces.Numbered();
    std::map<int, std::vector<int>> children, members;
    for (int at = 0; at < std::ssize(inside); ++at) {
      if (!wiring.switches[at].parent) children[piece_of[inside[at]]].push_back(at);
    }
    for (int at = 0; at < std::ssize(piece_of); ++at) {
      if (mesh.switches[at].tier == tier) members[piece_of[at]].push_back(at);
    }
    for (const auto& [piece, below] : children) {
      if (below.size() < 2) continue;
      Wiring::Switch parent{.name = "the links between leaves", .tier = "links", .height = tier};
      std::vector<std::string> names;
      for (const int at : members[piece]) {
        names.push_back(mesh.switches[at].name);
        parent.taper = std::max(parent.taper, TaperOf(mesh.switches[at]));
      }
      if (!names.empty()) {
        std::ranges::sort(names, NaturalLess);
        parent.name = fabric::CompressNames(names);
        parent.tier = mesh.tiers[tier];
        parent.members = static_cast<int>(names.size());
      }
      for (const int child : below) wiring.switches[child].parent = static_cast<int>(wiring.switches.size());
      inside.push_back(inside[below.front()]);
      wiring.switches.push_back(std::move(parent));
    }
  }
}

// A file of blocks names no switch, so each block also stands for the way from its hosts to the network.
Mesh MeshOfBlocks(const fabric::Cluster& cluster, Wiring& wiring) {
  Mesh mesh{.tiers = {"block"}};
  for (const fabric::Cluster::Block& block : cluster.blocks) {
    const auto index = static_cast<int>(mesh.switches.size());
    for (const int host : block.hosts) {
      wiring.hosts[host].domain = index;
      wiring.hosts[host].ports = {{.leaf = index}};
    }
    wiring.domains.push_back(block.name);
    mesh.switches.push_back({block.name});
    mesh.links.emplace_back(0, index);
  }
  return mesh;
}

Mesh MeshOfSwitches(const fabric::Cluster& cluster, Wiring& wiring) {
  const fabric::ClusterSurvey survey = Survey(cluster);
  Mesh mesh{.tiers = survey.tiers};
  for (std::size_t at = 0; at < cluster.switches.size(); ++at) {
    mesh.switches.push_back({cluster.switches[at].name, survey.tier_of[at]});
  }
  for (const auto& [a, b, rate] : cluster.cables) {
    if (!a.at_switch) continue;
    if (b.at_switch) {
      mesh.Link(a.index, b.index, rate.value_or(Bandwidth(0)));
      continue;
    }
    mesh.switches[a.index].down += rate.value_or(Bandwidth(0));
    Wiring::Host& host = wiring.hosts[b.index];
    host.ports.push_back({static_cast<int>(host.ports.size()), b.port, a.index});
    host.rails = static_cast<int>(host.ports.size());
    if (cluster.physical) wiring.nics_per_host = std::max(wiring.nics_per_host.value_or(0), host.rails);
  }
  return mesh;
}

// A switch that has lost uplinks is a fault to find, so the design's taper is that of most of its tier.
void EvenOutTapers(Wiring& wiring) {
  std::map<int, std::vector<double>> by_height;
  for (const Wiring::Switch& each : wiring.switches) by_height[each.height].push_back(each.taper);
  for (auto& [height, tapers] : by_height) tapers = {Median(tapers)};
  for (Wiring::Switch& each : wiring.switches) each.taper = by_height[each.height].front();
}

Wiring Finished(Wiring wiring, const Mesh& mesh, const std::vector<std::string>& only) {
  const std::set<std::string_view> wanted(only.begin(), only.end());
  std::erase_if(wiring.hosts, [&](const Wiring::Host& host) {
    return host.name.empty() || (!wanted.empty() && !wanted.contains(host.name));
  });
  GrowTree(mesh, wiring);
  EvenOutTapers(wiring);
  return wiring;
}

// Where each scale-up link joins whole hosts.
void AddDomains(const fabric::Graph& graph, Wiring& wiring) {
  if (!graph.scale_up || graph.scale_up->gpus <= wiring.gpus_per_host) return;
  for (std::size_t host = 0; host < graph.hosts.size(); ++host) {
    const int domain = graph.hosts[host].first_gpu / graph.scale_up->gpus;
    wiring.hosts[host].domain = domain;
    while (std::ssize(wiring.domains) <= domain)
      wiring.domains.push_back("domain" + std::to_string(wiring.domains.size()));
  }
}

}  // namespace

std::vector<int> Wiring::LeavesOf(int host) const {
  std::set<int> leaves;
  for (const Port& port : hosts[host].ports) leaves.insert(port.leaf);
  return {leaves.begin(), leaves.end()};
}

Wiring WiringOf(const fabric::Cluster& cluster, const std::vector<std::string>& only) {
  Wiring wiring;
  for (const fabric::Cluster::Host& host : cluster.hosts) wiring.hosts.push_back({host.named ? host.name : ""});
  const Mesh mesh = cluster.switches.empty() ? MeshOfBlocks(cluster, wiring) : MeshOfSwitches(cluster, wiring);
  return Finished(std::move(wiring), mesh, only);
}

Wiring WiringOf(const fabric::Graph& graph, const std::vector<std::string>& only) {
  Wiring wiring;
  for (const fabric::Host& host : graph.hosts) {
    wiring.hosts.push_back({.name = host.name, .rails = host.gpus});
    wiring.gpus_per_host = std::max(wiring.gpus_per_host.value_or(0), host.gpus);
  }
  // A NIC that several GPUs share is a switch in the graph, and here a port of each.
  const int lowest = !graph.tiers.empty() && graph.tiers.front() == fabric::kNicTier ? 1 : 0;
  Mesh mesh{.tiers = {graph.tiers.begin() + lowest, graph.tiers.end()}};
  for (const fabric::Switch& each : graph.switches) mesh.switches.push_back({each.name, each.tier - lowest});
  std::map<int, std::vector<int>> gpus_behind;
  for (const fabric::Link& link : graph.links) {
    const auto [gpu, nic] = std::minmax(link.a, link.b);
    if (graph.IsGpu(gpu) && !graph.IsGpu(nic) && graph.TierOf(nic) < lowest) gpus_behind[nic].push_back(gpu);
  }
  for (const fabric::Link& link : graph.links) {
    const auto [low, high] =
        std::minmax({link.a, link.b}, [&](int a, int b) { return graph.TierOf(a) < graph.TierOf(b); });
    if (graph.TierOf(high) < lowest) continue;
    if (graph.TierOf(low) >= lowest) {
      mesh.Link(low - graph.gpus(), high - graph.gpus(), link.rate * link.cables);
      continue;
    }
    mesh.switches[high - graph.gpus()].down += link.rate * link.cables;
    for (const int gpu : graph.IsGpu(low) ? std::vector{low} : gpus_behind[low]) {
      const fabric::Host& host = graph.HostOf(gpu);
      wiring.hosts[&host - graph.hosts.data()].ports.push_back({gpu - host.first_gpu, "", high - graph.gpus()});
    }
  }
  for (Wiring::Host& host : wiring.hosts) {
    std::ranges::sort(host.ports, {}, [](const Wiring::Port& port) { return std::pair(port.rail, port.leaf); });
  }
  AddDomains(graph, wiring);
  return Finished(std::move(wiring), mesh, only);
}

std::vector<Hop> Route(const Wiring& wiring, const std::vector<int>& leaves) {
  std::vector<Hop> hops;
  // A parent comes after its children, so the first switch of the front has none left below it.
  std::set<int> front(leaves.begin(), leaves.end());
  while (!front.empty()) {
    const int at = front.extract(front.begin()).value();
    const std::optional<int> parent = front.empty() ? std::nullopt : wiring.switches[at].parent;
    hops.push_back({at, parent.has_value()});
    if (parent) front.insert(*parent);
  }
  return hops;
}

}  // namespace podplan::diagnose
