// What each tier of a fabric gives the GPUs below it.
#pragma once

#include <string>
#include <vector>

#include "fabric/graph.h"

namespace podplan::fabric {

// A job runs at the pace of its slowest node, and a node at that of its slowest NIC. A NIC that is cut off is relayed
// through the others of its node, which then share its load. Rates are for each GPU, when all send at once.
struct Reach {
  std::string name;  // The tier's, "group", or "fabric" for the top of a torus or a dragonfly.
  int gpus = 0;      // That its commonest piece joins. The leaves of all the rails of the same nodes count as one.
  int hops = 0;      // Switches on a path that crosses it, beyond the first.
  Bandwidth rate;    // Of the slowest node.
  Bandwidth port;    // The same before any cut across the middle.
  std::vector<Bandwidth> host_rates;  // Of each.
  int nics = 0;                       // That send up to it,
  int uplinks = 0;                    // and the cables that carry that.
};

// A node or a switch that is slower than most, and so sets a rate.
struct WeakSpot {
  std::string name;
  bool is_node = false;
  Bandwidth rate, usual;
};

struct FabricReach {
  std::vector<Reach> tiers;  // From the GPUs up, as far as most of them can get.
  std::vector<WeakSpot> weak_spots;
  std::vector<int> stranded;  // Hosts that are cut off from the rest, and count in no rate or size.
};

FabricReach ReachOf(const Graph& graph);

// The share of the hosts that some tier of `damaged` reaches more slowly than it does in `whole`, stranded ones aside.
double SlowedShare(const FabricReach& whole, const FabricReach& damaged);

}  // namespace podplan::fabric
