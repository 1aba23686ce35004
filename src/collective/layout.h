// Where a group's ranks sit in a system, and what that makes a ring, a tree or a direct exchange pay.
#pragma once

#include <vector>

#include "collective/cost.h"
#include "collective/ideal.h"
#include "hardware/system.h"

namespace podplan::collective {

// A figure for each of the two kinds of link.
struct PerLink {
  double inside = 1;  // Scale-up links.
  double network = 1;
};

// The ranks are spread evenly over the fewest domains that hold them: 128 GPUs take two racks of 72 as 64 and 64.
// Latencies are scaled by `trips`, the link latencies that one hop takes. Rates are at the links' peak, and infinite
// where the group does not use that kind of link. Both include the levels' corrections for `scheme`.
class Layout {
 public:
  // `hops` are those of `group`, which has at least two ranks. Points into `system`.
  Layout(const hardware::System& system, Group group, const Hops& hops);

  int ranks() const { return tiers_.back().members; }
  int domains() const { return domains_; }
  int per_domain() const { return per_domain_; }  // In the fullest.
  bool in_one_node() const { return in_one_node_; }
  bool leaves_gpus_idle() const { return leaves_gpus_idle_; }
  bool branches() const { return tiers_.size() > 1 || domains_ > 1; }  // Whether a tree is more than a chain.
  bool Uses(hardware::Link link) const;
  bool Reduces(bool scale_up) const;  // Whether there are such links, and all their switches reduce.
  hardware::Correction Outermost(hardware::Scheme scheme) const { return tiers_.back().Corrected(scheme); }

  // Of `steps` hops round a ring: `laps` times, or less than once for a chain from a root (0).
  Seconds RingLatency(hardware::Scheme scheme, PerLink trips, int steps, int laps) const;

  // One way: along a chain inside the nearest scale-up level, and up a binary tree beyond it.
  Seconds TreeLatency(hardware::Scheme scheme, PerLink trips) const;
  int TreeDepth() const;

  // One hop on the farthest level of each kind.
  Seconds HopLatency(hardware::Scheme scheme, PerLink trips) const;

  // The same, unless posting to its remote peers takes the NIC longer: `queue_trips` of the nearest network level.
  Seconds FanLatency(PerLink trips, double queue_trips) const;

  // What one rank can pass on to its neighbour in a ring or tree, over scale-up links.
  Bandwidth InsideRate(hardware::Scheme scheme) const { return NeighbourRate(scheme, true); }

  // The same for parallel rings or chains. Across domains they take turns at which hop is the network's.
  Bandwidth ChainRate(hardware::Scheme scheme) const;

  // The same through its own share of the NICs, and through those of all the ranks in the emptiest domain.
  Bandwidth NicRate(hardware::Scheme scheme) const { return NeighbourRate(scheme, false); }
  Bandwidth DomainRate(hardware::Scheme scheme) const {
    const int fewest = ranks() / domains_;
    return NicRate(scheme) * fewest;
  }

  // Size / time when every rank sends an equal share to every other, and keeping its own costs `own` shares.
  Bandwidth ExchangeRate(PerLink efficiency, double own) const;

 private:
  struct Tier {
    const hardware::Level* level;
    Bandwidth bandwidth;
    Seconds latency;
    int parts;    // How many groups of the level below the ranks lie in.
    int groups;   // The same for this level.
    int members;  // Ranks in the fullest of those groups.

    hardware::Correction Corrected(hardware::Scheme scheme) const;
    Seconds Latency(hardware::Scheme scheme, PerLink trips) const;
    Bandwidth Rate(hardware::Scheme scheme) const { return bandwidth * Corrected(scheme).bandwidth; }
  };

  Bandwidth NeighbourRate(hardware::Scheme scheme, bool scale_up) const;
  double Depth(const Tier& tier) const;

  std::vector<Tier> tiers_;  // From the nearest out. Each joins more of the ranks than the one before.
  int domains_;
  int per_domain_ = 1;
  bool in_one_node_;
  bool leaves_gpus_idle_;
};

}  // namespace podplan::collective
