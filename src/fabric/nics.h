// Nodes whose NICs are not one for each GPU.
#pragma once

#include "fabric/graph.h"

namespace podplan::fabric {

// The vertex that the cable of a host's NIC joins. The host's `nics` go to its GPUs in order; where they are fewer,
// neighbouring GPUs share one, which is added as a switch of tier -1 and linked to them at `rate`.
int PlugNic(Graph& graph, const Host& host, int nic, int nics, Bandwidth rate);

// Once every NIC is plugged, puts any that are shared into a new lowest tier, kNicTier.
void AddNicTier(Graph& graph);

// `wired` joins NICs as though each were a GPU. The result joins nodes of `gpus_per_node` through those NICs.
Graph WithGpusBehindNics(const Graph& wired, int gpus_per_node);

}  // namespace podplan::fabric
