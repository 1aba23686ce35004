#include "simulate/loads.h"

#include <algorithm>
#include <map>

namespace podplan::simulate {
namespace {

constexpr std::size_t kHottestListed = 10;

// The arcs of one kind of link.
struct Tally {
  int arcs = 0;
  double total = 0;
  double peak = 0;

  void Add(double load) {
    arcs += 1;
    total += load;
    peak = std::max(peak, load);
  }
  Loads::Kind Named(const std::string& name) const { return {name, arcs / 2, total / arcs, peak}; }
};

}  // namespace

Loads LoadsOf(const Network& network, const Simulation& run) {
  const fabric::Graph& graph = network.graph();
  const auto load_of = [&](int arc) { return run.carried[arc] / Bandwidth(network.capacities()[arc]) / run.time; };
  Loads loads;
  std::vector<std::pair<const fabric::Link*, int>> busiest;  // Each loaded link, with its busiest arc.
  std::map<std::pair<int, int>, Tally> tallies;              // By the tiers at their ends.
  int arc = 0;
  for (const fabric::Link& link : graph.links) {
    Tally& tally = tallies[std::minmax({graph.TierOf(link.a), graph.TierOf(link.b)})];
    int worst = arc;
    for (const int end = arc + 2 * link.cables; arc < end; ++arc) {
      tally.Add(load_of(arc));
      if (load_of(arc) > load_of(worst)) worst = arc;
    }
    loads.of_link.push_back(load_of(worst));
    if (load_of(worst) > 0) busiest.emplace_back(&link, worst);
  }
  Tally scale_up;
  for (; arc < std::ssize(network.capacities()); ++arc) scale_up.Add(load_of(arc));
  if (scale_up.arcs > 0) loads.kinds.push_back(scale_up.Named("scale-up"));
  const auto name = [&](int tier) { return tier < 0 ? "GPU" : graph.tiers[tier]; };
  for (const auto& [ends, tally] : tallies) {
    loads.kinds.push_back(tally.Named(name(ends.first) + " to " + name(ends.second)));
  }
  // As floats, loads that differ only by rounding tie, and keep the graph's order.
  std::ranges::stable_sort(busiest, std::greater<>(),
                           [&](const auto& each) { return static_cast<float>(load_of(each.second)); });
  busiest.resize(std::min(busiest.size(), kHottestListed));
  for (const auto& [link, worst] : busiest) {
    const bool forward = worst % 2 == 0;
    loads.hottest.push_back({graph.NameOf(forward ? link->a : link->b), graph.NameOf(forward ? link->b : link->a),
                             run.carried[worst], load_of(worst)});
  }
  return loads;
}

}  // namespace podplan::simulate
