#include "simulate/levels.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/error.h"
#include "fabric/cuts.h"

namespace podplan::simulate {
namespace {

// What crossing one tier joins and leaves.
struct Reach {
  std::string name;
  int gpus = 0;
  Bandwidth rate;  // For each GPU, when all send at once.
};

template <typename T>
T Median(std::vector<T> values) {
  const auto median = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), median, values.end());
  return *median;
}

// The median over GPUs of what each gets of the cables out of its piece.
Bandwidth ExitRate(const fabric::Graph& graph, const fabric::Partition& partition) {
  std::vector<Bandwidth> rates;
  for (int gpu = 0; gpu < graph.gpus(); ++gpu) {
    const auto [gpus, exit] = partition.parts[partition.part_of[gpu]];
    rates.push_back(exit / gpus);
  }
  return Median(std::move(rates));
}

// A host, or with `by_domain` a scale-up domain, counts whole towards the piece of its first GPU, so a rail's leaf
// stands for every rail of the same hosts.
int JoinedGpus(const fabric::Graph& graph, const fabric::Partition& partition, bool by_domain) {
  const auto piece = [&](int gpu) {
    return partition.part_of[by_domain ? gpu - gpu % graph.scale_up->gpus : graph.HostOf(gpu).first_gpu];
  };
  std::vector<int> counts(partition.parts.size());
  for (int gpu = 0; gpu < graph.gpus(); ++gpu) ++counts[piece(gpu)];
  std::vector<int> sizes(graph.gpus());
  for (int gpu = 0; gpu < graph.gpus(); ++gpu) sizes[gpu] = counts[piece(gpu)];
  return Median(std::move(sizes));
}

std::vector<Reach> Reaches(const fabric::Graph& graph, const std::vector<fabric::Partition>& partitions) {
  // Rails that no switch joins meet only in the scale-up domains.
  const bool by_domain = graph.scale_up && JoinedGpus(graph, partitions.back(), false) < graph.gpus();
  std::vector<Reach> reaches;
  Bandwidth rate = ExitRate(graph, partitions.front());
  for (std::size_t index = 1; index < partitions.size() && rate > Bandwidth(); ++index) {
    const fabric::Partition& partition = partitions[index];
    const Bandwidth exit = ExitRate(graph, partition);
    if (partition.name != fabric::kHalves) {
      reaches.push_back({partition.name, JoinedGpus(graph, partition, by_domain), rate});
    } else if (exit > Bandwidth()) {
      // A torus has this level alone, and only half of what its GPUs send each other crosses the middle.
      reaches.push_back({"fabric", graph.gpus(), std::min(rate, exit * (graph.switches.empty() ? 2 : 1))});
    }
    rate = std::min(rate, exit);
  }
  return reaches;
}

// Like `patterns`, the levels they replace, in all that the graph does not say. `inner` GPUs are joined already.
std::vector<hardware::Level> LevelsOf(const fabric::Graph& graph, const std::vector<hardware::Level>& patterns,
                                      int inner) {
  const std::vector<fabric::Partition> partitions = fabric::Partitions(graph, /*whole_nodes=*/false);
  std::vector<Reach> reaches = Reaches(graph, partitions);
  Bandwidth bandwidth = ExitRate(graph, partitions.front());
  if (reaches.size() > 1 && reaches.front().name == fabric::kNicTier) {  // A GPU's share of a NIC is not a taper.
    reaches.erase(reaches.begin());
    bandwidth = reaches.front().rate;
  }
  std::vector<hardware::Level> levels;
  for (std::size_t index = 0; index < reaches.size(); ++index) {
    const Reach& reach = reaches[index];
    const int gpus = reach.gpus == reaches.back().gpus ? reach.gpus : reach.gpus / inner * inner;
    if (gpus <= inner) continue;
    hardware::Level level = patterns[std::min(index, patterns.size() - 1)];
    if (!level.calibrated_up_to && level.gpus && gpus > *level.gpus) level.calibrated_up_to = level.gpus;
    if (std::abs(reach.rate / level.tapered() - 1) > 1e-6) level.calibrated_up_to = 0;
    level.name = reach.name;
    if (graph.link != hardware::Link::kNetwork) level.link = graph.link;
    if (graph.switches.empty()) level.switch_reduction = false;
    level.gpus = inner = gpus;
    level.bandwidth = bandwidth;
    level.oversubscription = bandwidth / reach.rate;
    levels.push_back(level);
  }
  return levels;
}

}  // namespace

hardware::System WithFabric(hardware::System system, const fabric::Graph& graph, std::string_view where) {
  const auto replaced = [&](const hardware::Level& level) { return level.scale_up() == graph.is_scale_up(); };
  std::vector<hardware::Level> patterns = system.levels;
  std::erase_if(patterns, std::not_fn(replaced));
  if (patterns.empty()) {
    throw InputError(where,
                     fmt::format("{} has no {} level for this fabric to replace", system.name,
                                 graph.is_scale_up() ? "scale-up" : "network"),
                     "Add one, to give the latency");
  }
  const int inner = graph.is_scale_up() ? 1 : system.ScaleUpGpus();
  const std::vector<hardware::Level> levels = LevelsOf(graph, patterns, inner);
  if (levels.empty()) {
    throw InputError(
        where, fmt::format("this fabric joins no more GPUs than the {} that {} joins without it", inner, system.name));
  }
  if (graph.is_scale_up()) system = hardware::WithScaleUpDomain(std::move(system), *levels.back().gpus);
  std::erase_if(system.levels, replaced);
  system.levels.insert(graph.is_scale_up() ? system.levels.begin() : system.levels.end(), levels.begin(), levels.end());
  return system;
}

}  // namespace podplan::simulate
