// A fabric small enough to draw.
#pragma once

#include <vector>

#include "base/value.h"
#include "fabric/graph.h"

namespace podplan::commands {

// tiers[], from the hosts up; nodes[]: name, tier; edges[]: from, to, links and, given `loads`, load. A tier with many
// members is drawn as groups of neighbours, and an edge takes the highest load of its links. `loads` has a share from
// 0 to 1 for each link.
Value Drawing(const fabric::Graph& graph, const std::vector<double>& loads = {});

}  // namespace podplan::commands
