// Each family of topologies, for design.cc: how many GPUs it can join, and its wiring. A Wire function is given a
// design that holds only the hosts, and a request that fits.
#pragma once

#include <cstdint>

#include "fabric/design.h"

namespace podplan::fabric {

// Fat trees: one over all GPUs, or several side by side as planes or rails.
int PlanesOf(const DesignRequest& request);
std::int64_t MostInTrees(const DesignRequest& request, int tiers);
PartTotals PartsOfTrees(const DesignRequest& request, int tiers);
void WireTreeDesign(Design& design, const DesignRequest& request, int tiers);

// One level of switches over all GPUs, or switches in each node and a second level between nodes.
std::int64_t MostInSupernode(const DesignRequest& request, int tiers);
void WireSupernode(Design& design, const DesignRequest& request, int tiers);

// The balanced dragonfly of Kim, Dally, Scott and Abts (ISCA 2008): a switch has p GPUs and p links out of its group
// of 2p switches.
std::int64_t MostInDragonfly(const DesignRequest& request);
void WireDragonfly(Design& design, const DesignRequest& request);

void WireTorus(Design& design, const DesignRequest& request);

}  // namespace podplan::fabric
