#include "training/placement.h"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"

namespace podplan::training {
namespace {

int NodesInDomain(const hardware::System& system) { return std::max(1, system.ScaleUpGpus() / system.gpus_per_node); }

int GpusOnEachNode(const hardware::System& system, int gpus) {
  int on_each = std::min(gpus, system.gpus_per_node);
  while (gpus % on_each != 0) --on_each;
  return on_each;
}

int DomainsTaken(const hardware::System& system, int nodes, int segment_nodes) {
  return CeilDiv(nodes, NodesInDomain(system) / segment_nodes * segment_nodes);
}

bool Nests(int segment, int span) { return segment % span == 0 || span % segment == 0; }

}  // namespace

Placement PlacementOf(const hardware::System& system, const TrainingSplit& split) {
  const int node = system.gpus_per_node;
  const int domain = NodesInDomain(system) * node;
  Placement placement{.gpus_per_node = GpusOnEachNode(system, split.gpus())};
  placement.nodes = split.gpus() / placement.gpus_per_node;
  const int segment = split.segment > 0 ? split.segment : Segments(system, split).front();
  placement.segment_nodes = segment / placement.gpus_per_node;
  placement.domains = DomainsTaken(system, placement.nodes, placement.segment_nodes);
  placement.billed_gpus = placement.domains > 1 ? placement.domains * domain
                          : placement.nodes > 1 ? placement.nodes * node
                                                : split.gpus();
  placement.fewest_gpus =
      std::max({split.gpus(), (placement.nodes - 1) * node + 1, (placement.domains - 1) * domain + 1});
  return placement;
}

std::vector<int> Segments(const hardware::System& system, const TrainingSplit& split) {
  const int on_each = GpusOnEachNode(system, split.gpus());
  const int nodes = split.gpus() / on_each;
  std::vector<int> segments;
  int domains = nodes + 1;
  for (int count = std::min(nodes, NodesInDomain(system)); count >= 1; --count) {
    if (nodes % count != 0 || DomainsTaken(system, nodes, count) >= domains) continue;
    const int segment = count * on_each;
    const bool whole =
        Nests(segment, split.tp) && Nests(segment, split.tp * split.cp) && Nests(segment, split.ep * split.expert_tp);
    if (!whole && count > 1) continue;
    segments.push_back(segment);
    domains = DomainsTaken(system, nodes, count);
  }
  return segments;
}

hardware::System InSegments(hardware::System system, int segment) {
  const int domain = system.ScaleUpGpus();
  if (segment >= domain) return system;
  const int in_domain = NodesInDomain(system) > 1 ? domain / segment * segment : segment;
  std::vector<hardware::Level> levels;
  for (hardware::Level level : system.levels) {
    if (!level.scale_up()) {
      if (level.gpus) level.gpus = std::max(2, CeilDiv(*level.gpus, domain)) * in_domain;
    } else if (level.gpus.value_or(domain) >= segment) {
      if (!levels.empty() && levels.back().gpus == segment) continue;
      level.gpus = segment;
    } else if (segment % *level.gpus != 0) {
      continue;
    }
    levels.push_back(level);
  }
  system.levels = levels;
  const int node = segment < system.gpus_per_node ? segment : std::gcd(segment, system.gpus_per_node);
  system.nics_per_node = CeilDiv(system.nics_per_node * node, system.gpus_per_node);
  system.gpus_per_node = node;
  return system;
}

}  // namespace podplan::training
