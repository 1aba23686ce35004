#include "fabric/cuts.h"

#include <algorithm>
#include <map>

#include "fabric/pieces.h"

namespace podplan::fabric {
namespace {

Partition Snapshot(const Graph& graph, Pieces& pieces, std::string_view name) {
  Partition partition{std::string(name), pieces.Numbered()};
  const std::vector<int>& part_of = partition.part_of;
  partition.parts.resize(std::ranges::max(part_of) + 1);
  for (int gpu = 0; gpu < graph.gpus(); ++gpu) partition.parts[part_of[gpu]].gpus += 1;
  for (const Link& link : graph.links) {
    if (part_of[link.a] == part_of[link.b]) continue;
    for (const int end : {link.a, link.b}) partition.parts[part_of[end]].exit += link.cables * link.rate;
  }
  return partition;
}

void JoinNodes(const Graph& graph, Pieces& pieces) {
  for (int gpu = 0; gpu < graph.gpus(); ++gpu) {
    pieces.Join(gpu, graph.HostOf(gpu).first_gpu);
    if (graph.scale_up) pieces.Join(gpu, gpu - gpu % graph.scale_up->gpus);
  }
}

// Returns whether the tier has groups.
bool JoinGroups(const Graph& graph, int tier, Pieces& pieces) {
  std::map<int, int> first_of;
  for (int vertex = graph.gpus(); vertex < graph.vertices(); ++vertex) {
    const Switch& member = graph.SwitchAt(vertex);
    if (member.tier == tier && member.group) pieces.Join(vertex, first_of.emplace(*member.group, vertex).first->second);
  }
  return !first_of.empty();
}

// Returns whether there were two halves to make.
bool JoinHalves(const Graph& graph, const Partition& top, Pieces& pieces) {
  const auto joined = [](const Partition::Part& part) { return part.gpus > 0 && part.exit > Bandwidth(); };
  const int count = top.part_of[graph.gpus() - 1] + 1;
  if (count < 2 || std::ranges::none_of(top.parts, joined)) return false;
  for (int vertex = 0; vertex < graph.vertices(); ++vertex) {
    pieces.Join(vertex, top.part_of[vertex] < count / 2 ? 0 : graph.gpus() - 1);
  }
  return true;
}

}  // namespace

std::vector<Partition> Partitions(const Graph& graph, bool whole_nodes) {
  Pieces pieces(graph.vertices());
  std::vector<Partition> partitions = {Snapshot(graph, pieces, "GPU")};
  if (whole_nodes) {
    JoinNodes(graph, pieces);
    partitions.push_back(
        Snapshot(graph, pieces, graph.scale_up && graph.scale_up->gpus > graph.hosts.front().gpus ? "domain" : "node"));
  }
  for (int tier = 0; tier < std::ssize(graph.tiers); ++tier) {
    for (const Link& link : graph.links) {
      const auto [low, high] = std::minmax({graph.TierOf(link.a), graph.TierOf(link.b)});
      if (high == tier && low < tier) pieces.Join(link.a, link.b);
    }
    partitions.push_back(Snapshot(graph, pieces, graph.tiers[tier]));
    if (JoinGroups(graph, tier, pieces)) partitions.push_back(Snapshot(graph, pieces, "group"));
  }
  if (JoinHalves(graph, partitions.back(), pieces)) partitions.push_back(Snapshot(graph, pieces, kHalves));
  return partitions;
}

}  // namespace podplan::fabric
