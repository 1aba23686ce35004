#include "collective/ideal.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "base/arithmetic.h"
#include "base/quantity.h"

namespace podplan::collective {
namespace {

// Adds up a schedule's rounds. A `reach` is the number of neighbouring ranks within which a round's transfers stay.
class Tally {
 public:
  Tally(const Hops& hops, Algorithm algorithm) : hops_(hops), cost_{.algorithm = kAlgorithms[algorithm]} {}

  const Cost& cost() const { return cost_; }

  // Rounds in which the busiest rank sends `bytes` to one peer. `crowded` says that every rank of a group sends out of
  // it, which a taper slows; otherwise just one does.
  void Pairs(int rounds, Bytes bytes, int reach, bool crowded, int nearest_reach = 2) {
    Seconds latency;
    Seconds transfer;
    int below = 1;
    for (const Hop& hop : hops_) {
      if (hop.ranks >= nearest_reach) {
        const double taper = std::max(1.0, hop.oversubscription / (crowded ? 1 : below));
        latency = std::max(latency, hop.latency);
        transfer = std::max(transfer, bytes / hop.bandwidth * taper);
      }
      if (hop.ranks >= reach) break;
      below = hop.ranks;
    }
    Add(rounds, bytes, latency, transfer);
  }

  // One round in which a rank sends `each` to every rank that is a multiple of `step` away within `reach`. A level
  // carries what leaves the one below, except that scale-up links and NICs carry only their own share.
  void Fan(Bytes each, int reach, int step, bool crowded) {
    Seconds latency;
    Seconds transfer;
    const int team = reach / step;
    const int local = std::clamp(ScaleUpRanks() / step, 1, team);
    int below = 1;
    for (const Hop& hop : hops_) {
      const int peers = (hop.scale_up ? local : team) - std::max(1, below / step);
      if (peers > 0) {
        const double taper = std::max(1.0, hop.oversubscription / (crowded ? 1 : below));
        latency = std::max(latency, hop.latency);
        transfer = std::max(transfer, each * peers / hop.bandwidth * taper);
      }
      if (hop.ranks >= reach) break;
      below = hop.ranks;
    }
    Add(1, each * (team - 1), latency, transfer);
  }

  // Binomial trees over `members` ranks that are `step` apart.
  void Tree(int members, int step, Bytes size) {
    for (int distance = 1; distance < members; distance *= 2) {
      Pairs(1, size, Aligned(2 * distance * step, members * step), false, distance * step + 1);
    }
  }

  // Recursive doubling, or halving, over all ranks.
  void Doubling(Bytes chunk) {
    const int ranks = hops_.back().ranks;
    const bool paired = std::has_single_bit(static_cast<unsigned>(ranks));
    for (int distance = 1; distance < ranks; distance *= 2) {
      const int moved = std::min(distance, ranks - distance);
      Pairs(1, chunk * moved, paired ? Aligned(2 * distance, ranks) : ranks, true, moved + 1);
    }
  }

 private:
  void Add(int rounds, Bytes bytes, Seconds latency, Seconds transfer) {
    cost_.rounds += rounds;
    cost_.sent += rounds * bytes;
    cost_.startup += rounds * latency;
    cost_.transfer += rounds * transfer;
  }

  // The reach of blocks of `block` ranks that tile `all`: where a level's size is no multiple, one straddles it.
  int Aligned(int block, int all) const {
    const auto holds = [&](const Hop& hop) { return hop.ranks >= all || hop.ranks % block == 0; };
    return std::ranges::find_if(hops_, holds)->ranks;
  }

  int ScaleUpRanks() const {
    int ranks = 1;
    for (const Hop& hop : hops_) ranks = hop.scale_up ? hop.ranks : ranks;
    return ranks;
  }

  const Hops& hops_;
  Cost cost_;
};

void TallyHierarchical(Tally& tally, Op op, Shape shape, Bytes size) {
  const auto [ranks, inside] = shape;
  const int domains = ranks / inside;
  if (op == Op::kBroadcast || op == Op::kReduce) {
    tally.Tree(inside, 1, size);
    tally.Tree(domains, inside, size);
  } else if (op == Op::kAllToAll) {
    tally.Fan(size / inside, inside, 1, true);
    tally.Fan(size / domains, ranks, inside, true);
  } else {
    const int passes = op == Op::kAllReduce ? 2 : 1;
    tally.Pairs(passes * (inside - 1), size / inside, inside, false);
    tally.Pairs(passes * (domains - 1), size / ranks, ranks, true, inside + 1);
  }
}

int UsedPerNode(const hardware::System& system, Group group) {
  return group.per_node > 0 ? std::min(group.per_node, system.gpus_per_node) : system.gpus_per_node;
}

}  // namespace

int Span(const hardware::System& system, Group group) {
  const std::int64_t last = (group.ranks - std::int64_t{1}) * group.stride;
  const int used = UsedPerNode(system, group);
  return static_cast<int>(std::min(last / used * system.gpus_per_node + last % used + 1, kMostGpus + 1));
}

Hops HopsOf(const hardware::System& system, Group group) {
  const int outermost = system.LevelSpanning(Span(system, group));
  const int used = UsedPerNode(system, group);
  Hops hops;
  Bandwidth bandwidth;
  Seconds latency;
  for (int index = 0; index <= outermost; ++index) {
    const hardware::Level& level = system.levels[index];
    // Traffic on a network level has also passed through the network levels inside it.
    const bool nested = index > 0 && !system.levels[index - 1].scale_up();
    bandwidth = nested ? std::min(bandwidth, level.bandwidth) : level.bandwidth;
    latency = nested ? std::max(latency, level.latency) : level.latency;
    const int gpus = level.gpus.value_or(kMostGpus);
    const int in_use = gpus / system.gpus_per_node * used + std::min(gpus % system.gpus_per_node, used);
    const int joined = std::min(group.ranks, CeilDiv(in_use, group.stride));
    if (joined == 1 && index < outermost) continue;
    double share = 1;
    if (level.link == hardware::Link::kMesh && level.gpus && joined > 1) share = (joined - 1.0) / (gpus - 1);
    if (!level.scale_up() && system.nics_per_node > 0) {  // Idle GPUs leave their part of a shared NIC to the rest.
      share = std::max(1.0, 1.0 * system.gpus_per_node / std::max(used, system.nics_per_node));
    }
    hops.push_back({joined, bandwidth * share, latency, level.oversubscription, level.scale_up(), index});
  }
  return hops;
}

Shape ShapeOf(const Hops& hops) {
  Shape shape{hops.back().ranks, hops.front().ranks};
  for (const Hop& hop : hops) {
    if (hop.scale_up && hop.ranks < shape.ranks) shape.per_domain = hop.ranks;
  }
  return shape;
}

Cost IdealCost(Op op, Algorithm algorithm, const Hops& hops, Bytes size) {
  Tally tally(hops, algorithm);
  const int ranks = hops.back().ranks;
  if (ranks == 1) return tally.cost();
  const bool rooted = op == Op::kBroadcast || op == Op::kReduce;
  const int passes = op == Op::kAllReduce ? 2 : 1;
  if (op == Op::kSendRecv) {
    tally.Pairs(1, size, ranks, false);
  } else if (algorithm == Algorithm::kHierarchical) {
    TallyHierarchical(tally, op, ShapeOf(hops), size);
  } else if (algorithm == Algorithm::kRing) {  // A rooted chain takes n - 1 rounds to fill and as many to drain.
    tally.Pairs((rooted ? 2 : passes) * (ranks - 1), size / ranks, ranks, op == Op::kAllToAll);
  } else {
    for (int pass = 0; pass < passes; ++pass) {
      if (algorithm == Algorithm::kTree) tally.Tree(ranks, 1, size);
      if (algorithm == Algorithm::kHalvingDoubling) tally.Doubling(size / ranks);
      if (algorithm == Algorithm::kDirect) tally.Fan(rooted ? size : size / ranks, ranks, 1, !rooted);
    }
  }
  return tally.cost();
}

Cost BestIdealCost(Op op, const Hops& hops, Bytes size) {
  std::optional<Cost> best;
  for (std::size_t index = 0; index < kAlgorithms.names.size(); ++index) {
    const auto algorithm = static_cast<Algorithm>(index);
    if (!Applies(op, algorithm, ShapeOf(hops))) continue;
    const Cost cost = IdealCost(op, algorithm, hops, size);
    if (!best || cost.time() < best->time()) best = cost;
  }
  return *best;
}

}  // namespace podplan::collective
