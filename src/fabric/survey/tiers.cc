#include "fabric/survey/tiers.h"

#include <numeric>

#include "fabric/graph.h"
#include "fabric/pieces.h"

namespace podplan::fabric {
namespace {

constexpr int kUnplaced = -1;

using Neighbours = std::vector<std::vector<int>>;

// Each neighbouring switch once.
Neighbours NeighboursOf(const Cluster& cluster) {
  Neighbours neighbours(cluster.switches.size());
  for (const Cluster::Cable& cable : cluster.cables) {
    if (!cable.b.at_switch) continue;
    neighbours[cable.a.index].push_back(cable.b.index);
    neighbours[cable.b.index].push_back(cable.a.index);
  }
  for (std::vector<int>& list : neighbours) {
    std::ranges::sort(list);
    list.erase(std::unique(list.begin(), list.end()), list.end());
  }
  return neighbours;
}

// The piece of each switch, where only cables between `included` ones join.
template <typename Included>
std::vector<int> JoinedSwitches(const Cluster& cluster, Included included) {
  Pieces pieces(static_cast<int>(cluster.switches.size()));
  for (const auto& [a, b, rate] : cluster.cables) {
    if (b.at_switch && included(a.index) && included(b.index)) pieces.Join(a.index, b.index);
  }
  return pieces.Numbered();
}

// 0 for the leaves, and kUnplaced for the rest.
std::vector<int> PlaceLeaves(const Cluster& cluster, const Neighbours& neighbours) {
  std::vector<int> hosts(cluster.switches.size());
  for (const Cluster::Cable& cable : cluster.cables) {
    if (cable.a.at_switch && !cable.b.at_switch) ++hosts[cable.a.index];
  }
  std::vector<int> fullest_first(hosts.size());
  std::iota(fullest_first.begin(), fullest_first.end(), 0);
  std::ranges::stable_sort(fullest_first, std::greater(), [&](int at) { return hosts[at]; });
  std::vector<int> tier(hosts.size(), kUnplaced);
  for (const int at : fullest_first) {
    const auto much_fuller_leaf = [&](int other) { return tier[other] == 0 && hosts[other] > 2 * hosts[at]; };
    if (hosts[at] > 0 && std::ranges::count_if(neighbours[at], much_fuller_leaf) < 2) tier[at] = 0;
  }
  return tier;
}

}  // namespace

std::vector<int> Tiers(const Cluster& cluster) {
  std::vector<int> tier;
  for (const Cluster::Switch& given : cluster.switches) {
    if (given.tier) tier.push_back(*given.tier);
  }
  if (tier.size() == cluster.switches.size()) return tier;

  const Neighbours neighbours = NeighboursOf(cluster);
  tier = PlaceLeaves(cluster, neighbours);
  for (int level = 1; level + 1 < kMostTiers; ++level) {
    const std::vector<int> piece = JoinedSwitches(cluster, [&](int at) { return tier[at] != kUnplaced; });
    const std::vector<int> before = tier;
    for (std::size_t at = 0; at < tier.size(); ++at) {
      if (before[at] != kUnplaced) continue;
      std::vector<int> below = neighbours[at];
      std::erase_if(below, [&](int other) { return before[other] == kUnplaced; });
      if (below.empty()) continue;
      const bool joins = std::ranges::any_of(below, [&](int other) { return piece[other] != piece[below.front()]; });
      const int next_to = before[below.front()];
      tier[at] = joins || next_to == 0 ? next_to + 1 : next_to - 1;
    }
  }
  std::ranges::replace(tier, kUnplaced, 0);
  return tier;
}

std::vector<int> ConnectedParts(const Cluster& cluster) {
  return JoinedSwitches(cluster, [](int /*at*/) { return true; });
}

}  // namespace podplan::fabric
