#include "fabric/nics.h"

#include <fmt/core.h>

#include <algorithm>

namespace podplan::fabric {

int PlugNic(Graph& graph, const Host& host, int nic, int nics, Bandwidth rate) {
  const int first = host.first_gpu + static_cast<int>(std::int64_t{nic} * host.gpus / nics);
  const int last = host.first_gpu + static_cast<int>((nic + std::int64_t{1}) * host.gpus / nics);
  if (last - first < 2) return first;
  const int vertex = graph.AddSwitch({fmt::format("{}-nic{}", host.name, nic), -1});
  for (int gpu = first; gpu < last; ++gpu) graph.links.push_back({vertex, gpu, 1, rate});
  return vertex;
}

void AddNicTier(Graph& graph) {
  if (std::ranges::count(graph.switches, -1, &Switch::tier) == 0) return;
  graph.tiers.emplace(graph.tiers.begin(), kNicTier);
  for (Switch& each : graph.switches) ++each.tier;
}

Graph WithGpusBehindNics(const Graph& wired, int gpus_per_node) {
  Graph graph{.name = wired.name, .link = wired.link, .tiers = wired.tiers, .switches = wired.switches};
  for (const Host& host : wired.hosts) graph.AddHost(host.name, gpus_per_node);
  std::vector<int> vertex_of;
  for (const Host& host : graph.hosts) {
    const int nics = wired.hosts.front().gpus;
    for (int nic = 0; nic < nics; ++nic) vertex_of.push_back(PlugNic(graph, host, nic, nics, wired.links.front().rate));
  }
  for (int index = 0; index < std::ssize(wired.switches); ++index) vertex_of.push_back(graph.gpus() + index);
  for (const Link& link : wired.links) {
    graph.links.push_back({vertex_of[link.a], vertex_of[link.b], link.cables, link.rate});
  }
  AddNicTier(graph);
  return graph;
}

}  // namespace podplan::fabric
