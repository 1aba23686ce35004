#include "simulate/bound.h"

#include <algorithm>
#include <utility>

namespace podplan::simulate {

CutBound::CutBound(const Network& network) : partitions_(fabric::Partitions(network.graph(), /*whole_nodes=*/true)) {
  for (fabric::Partition& partition : partitions_) {
    for (fabric::Partition::Part& part : partition.parts) part.exit *= network.models().fabric.efficiency;
    traffic_.emplace_back(partition.parts.size());
  }
  if (network.domain() == 1) return;
  for (int gpu = 0; gpu < network.gpus(); ++gpu) {  // Only a lone GPU's cut crosses a scale-up link.
    partitions_.front().parts[gpu].exit += Bandwidth(network.capacities()[network.ScaleUpOut(gpu)]);
  }
}

void CutBound::Add(std::span<const Flow> flows) {
  for (std::size_t level = 0; level < partitions_.size(); ++level) {
    const std::vector<int>& part_of = partitions_[level].part_of;
    for (const Flow& flow : flows) {
      if (part_of[flow.from] == part_of[flow.to]) continue;
      traffic_[level][part_of[flow.from]].flows_out += flow.amount;
      traffic_[level][part_of[flow.to]].flows_in += flow.amount;
    }
  }
}

void CutBound::Tighten(Tightest& tightest, std::size_t partition, std::size_t part, Bytes crossing) const {
  const auto [gpus, exit] = partitions_[partition].parts[part];
  if (crossing > Bytes() && crossing / exit > tightest.time * (1 + 1e-12)) {
    tightest = {crossing / exit, {partitions_[partition].name, gpus, exit}};
  }
}

CutBound::Tightest CutBound::EndRound(Bytes size, int rounds) {
  Tightest tightest;
  for (std::size_t level = 0; level < traffic_.size(); ++level) {
    for (std::size_t part = 0; part < traffic_[level].size(); ++part) {
      Traffic& traffic = traffic_[level][part];
      const Bytes out = std::exchange(traffic.flows_out, 0) * size;
      const Bytes in = std::exchange(traffic.flows_in, 0) * size;
      Tighten(tightest, level, part, std::max(out, in));
      traffic.total_out += out * rounds;
      traffic.total_in += in * rounds;
    }
  }
  return tightest;
}

CutBound::Tightest CutBound::Total() const {
  Tightest tightest;
  for (std::size_t level = 0; level < traffic_.size(); ++level) {
    for (std::size_t part = 0; part < traffic_[level].size(); ++part) {
      Tighten(tightest, level, part, std::max(traffic_[level][part].total_out, traffic_[level][part].total_in));
    }
  }
  return tightest;
}

}  // namespace podplan::simulate
