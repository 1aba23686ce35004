#include "plan/serving/splits.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/arithmetic.h"

namespace podplan::plan {
namespace {

using serving::ServingSplit;

// Unless pinned. A replica may also fill a scale-up domain up to kLargestDomain.
constexpr int kMostStages = 8;
constexpr int kLargestReplica = 128;
constexpr int kLargestDomain = 384;

constexpr int kEveryNodeCount = 10;

// The pin if it is among `sizes`, or all of them where there is no pin.
std::vector<int> Allowed(std::vector<int> sizes, std::optional<int> pin) {
  std::erase_if(sizes, [&](int size) { return size != pin.value_or(size); });
  return sizes;
}

bool CutsNodesEvenly(const hardware::System& system, int gpus) {
  return system.gpus_per_node % gpus == 0 || gpus % system.gpus_per_node == 0;
}

bool SmallestPinned(const PoolPins& pins, int stage, int pp) {
  const int attention = pins.tp.value_or(pins.cp.value_or(1)) * pins.attention_dp.value_or(1);
  return pp == pins.pp.value_or(1) && stage == std::lcm<std::int64_t>(attention, std::int64_t{pins.ep.value_or(1)});
}

// Every small number of nodes; beyond that, those that are round, fill a domain or share the experts evenly.
bool UsualStage(const serving::ServingSetup& setup, int gpus) {
  const auto nodes = static_cast<unsigned>(setup.system.Nodes(gpus));
  return nodes <= kEveryNodeCount || std::has_single_bit(nodes % 3 == 0 ? nodes / 3 : nodes) ||
         gpus == setup.system.ScaleUpGpus() ||
         (setup.model.has_experts() && (setup.model.experts() + setup.settings.redundant_experts) % gpus == 0);
}

// The ways to lay out one stage of `gpus`.
void AddStageSplits(const model::Model& model, const PoolPins& pins, int gpus, int pp,
                    std::vector<ServingSplit>& splits) {
  // A dense model gains nothing from attention DP that replicas would not give.
  const std::optional<int> one_if_dense = model.has_experts() ? std::nullopt : std::optional(1);
  const std::optional<int> pinned_dp = pins.attention_dp ? pins.attention_dp : one_if_dense;
  const std::optional<int> pinned_ep = pins.ep ? pins.ep : one_if_dense;
  const bool settled = pins.tp && pins.pp && pinned_dp && pinned_ep;
  const std::vector<int> divisors = Divisors(gpus);
  for (const int tp : Allowed(divisors, pins.tp)) {
    const int dp = gpus / tp;
    if (dp != pinned_dp.value_or(dp)) continue;
    const int copies = settled || tp % model.kv_heads() != 0 ? 1 : tp / model.kv_heads();
    for (const int ep : Allowed(divisors, pinned_ep)) {
      for (const int cp : Allowed(Divisors(pins.cp ? tp : copies), pins.cp)) splits.push_back({tp, dp, pp, ep, cp});
    }
  }
}

}  // namespace

std::vector<ServingSplit> EnumerateSplits(const serving::ServingSetup& setup, const PoolPins& pins, int gpus) {
  const int replicas = pins.replicas.value_or(1);
  const double roomy = std::max<double>(pins.least_gpus() / replicas,
                                        std::clamp(setup.system.ScaleUpGpus(), kLargestReplica, kLargestDomain));
  const int share = gpus / replicas;
  const auto largest = static_cast<int>(std::min<double>(share, roomy));
  const hardware::System& system = setup.system;

  std::vector<ServingSplit> splits;
  for (int pp = pins.pp.value_or(1); pp <= std::min(pins.pp.value_or(kMostStages), setup.model.layers()); ++pp) {
    for (int stage = 1; stage <= largest / pp; ++stage) {
      const bool usual =
          stage * pp <= system.gpus_per_node ||
          (CutsNodesEvenly(system, stage) && CutsNodesEvenly(system, stage * pp) && UsualStage(setup, stage));
      if (usual || SmallestPinned(pins, stage, pp)) AddStageSplits(setup.model, pins, stage, pp, splits);
    }
  }
  std::ranges::stable_sort(splits, {}, &ServingSplit::gpus);
  return splits;
}

bool SharesNodes(const ServingJob& job, const ServingSplit& split, const PoolPins& pins) {
  return CutsNodesEvenly(job.system, split.gpus()) || SmallestPinned(pins, split.stage_gpus(), split.pp);
}

int PackingBlock(const hardware::System& system, int replica_gpus) {
  return replica_gpus <= system.gpus_per_node ? system.gpus_per_node : std::max(system.ScaleUpGpus(), replica_gpus);
}

int MostReplicas(const hardware::System& system, int replica_gpus, int gpus) {
  const int block = PackingBlock(system, replica_gpus);
  return gpus / block * (block / replica_gpus) + gpus % block / replica_gpus;
}

int StrandedGpus(const hardware::System& system, int replica_gpus, int replicas) {
  const int block = PackingBlock(system, replica_gpus);
  return (replicas - 1) / (block / replica_gpus) * (block % replica_gpus);
}

}  // namespace podplan::plan
