#include "training/goodput.h"

#include <algorithm>
#include <cmath>

namespace podplan::training {
namespace {

// Meta's two A100 clusters (arXiv:2410.21680).
constexpr Seconds kWorstMtbf = Hours(29'500);
constexpr Seconds kBestMtbf = Hours(82'000);

// Llama 3 had 2 TB/s for 16,384 GPUs, and BLOOM wrote 57 GB/s from 384. One node's own disk does no worse than the
// least.
constexpr Bandwidth kStorageForGpu = GBps(0.125);
constexpr Bandwidth kLeastStorage = GBps(1);

// In InfiniteHBD's trace, 9.3 servers are away on average, with a variance of 54, which is 9.3 + 9.3^2 / 2.
constexpr double kBurstShape = 2;

// The 90th percentile of a normal distribution, in deviations.
constexpr double kNinetiethPercentile = 1.2816;

// A job that needs this many lifetimes for a restart or an interval never ends; the cap keeps its figures finite.
constexpr double kMostLifetimes = 30;

Seconds CheckpointTime(const Reliability& reliability, int gpus, Bytes checkpoint) {
  const Bandwidth storage = reliability.storage.value_or(std::max(kLeastStorage, gpus * kStorageForGpu));
  return reliability.checkpoint_time.value_or(checkpoint / storage);
}

// Daly's series for the interval that loses least. Its first term is Young's sqrt(2 C M).
Seconds BestInterval(Seconds pause, Seconds job_mtbf) {
  const double ratio = pause / (2 * job_mtbf);
  if (ratio >= 1) return job_mtbf;
  return 2 * job_mtbf * std::sqrt(ratio) * (1 + std::sqrt(ratio) / 3 + ratio / 9) - pause;
}

// An interval and its checkpoint are tried until both end without a failure, and each failure costs a restart, which
// can itself fail. With exponential failures that takes M e^(R / M) (e^((T + C) / M) - 1) on average.
double KeptShare(Seconds interval, Seconds pause, Seconds restart, Seconds job_mtbf) {
  const double restarts = std::exp(std::min(kMostLifetimes, restart / job_mtbf));
  const double attempts = std::expm1(std::min(kMostLifetimes, (interval + pause) / job_mtbf));
  return interval / (job_mtbf * restarts * attempts);
}

struct Spares {
  int nodes = 0;
  double enough = 1;  // The share of the time in which no more nodes are away than that.
};

// Faults come in bursts, so the nodes away for repair vary far more about their mean, `away`, than a Poisson count
// would. They follow a negative binomial distribution. A further spare is bought while it saves more waiting than it
// costs.
Spares SparesFor(double away, const Allocation& allocation, std::optional<int> given) {
  const auto cost = [&](const Spares& spares) {
    return (allocation.nodes + std::max(allocation.idle_nodes, spares.nodes)) / spares.enough;
  };
  constexpr double kCertain = 0.9999;
  double chance = std::pow(kBurstShape / (kBurstShape + away), kBurstShape);  // That exactly `spares.nodes` are away.
  Spares spares{.enough = chance};
  Spares best = spares;
  while (spares.enough < kCertain && spares.nodes < given.value_or(allocation.nodes)) {
    ++spares.nodes;
    chance *= (spares.nodes - 1 + kBurstShape) / spares.nodes * away / (kBurstShape + away);
    spares.enough += chance;
    if (given || !(cost(best) <= cost(spares))) best = spares;
  }
  return {given.value_or(best.nodes), std::clamp(best.enough, std::exp(-kMostLifetimes), 1.0)};
}

Goodput AtMtbf(Seconds mtbf, const Reliability& reliability, const Allocation& allocation, Seconds work) {
  Goodput goodput{.job_mtbf = mtbf / allocation.gpus,
                  .checkpoint_time = CheckpointTime(reliability, allocation.gpus, allocation.checkpoint)};
  goodput.interval = std::min(work, BestInterval(goodput.checkpoint_time, goodput.job_mtbf));
  const double kept = KeptShare(goodput.interval, goodput.checkpoint_time, reliability.restart, goodput.job_mtbf);
  goodput.failures = work / kept / goodput.job_mtbf;
  // A run that is over before its first repairs are has lost, on average, half of the nodes that it ever will.
  const double away = std::min(reliability.repair / goodput.job_mtbf, goodput.failures / 2);
  const Spares spares = SparesFor(away, allocation, reliability.spare_nodes);
  goodput.spare_nodes = spares.nodes;
  goodput.whole = spares.enough;
  goodput.share = kept * spares.enough;
  return goodput;
}

}  // namespace

Goodput GoodputOf(const Reliability& reliability, const Allocation& allocation, Seconds work) {
  Goodput goodput = AtMtbf(reliability.mtbf.value_or(kUsualMtbf), reliability, allocation, work);
  // Failures come by chance, so what they cost has a deviation of 1 / sqrt(count). Checkpoints come regardless.
  const double lost = std::max(0.0, 1 - goodput.share * (1 + goodput.checkpoint_time / goodput.interval));
  const double chance = std::log1p(kNinetiethPercentile * lost / std::sqrt(std::max(1.0, goodput.failures)));
  const auto with_chance = [&](Seconds other_mtbf) {
    const double other = reliability.mtbf ? goodput.share : AtMtbf(other_mtbf, reliability, allocation, work).share;
    return std::exp(std::hypot(chance, std::log(goodput.share / other)));
  };
  goodput.spread = {std::max(goodput.share, 1 / with_chance(kBestMtbf)), with_chance(kWorstMtbf)};
  return goodput;
}

double SteadyGoodput(const Reliability& reliability, int gpus, Bytes checkpoint) {
  const Seconds job_mtbf = reliability.mtbf.value_or(kUsualMtbf) / gpus;
  const Seconds pause = CheckpointTime(reliability, gpus, checkpoint);
  return KeptShare(BestInterval(pause, job_mtbf), pause, reliability.restart, job_mtbf);
}

}  // namespace podplan::training
