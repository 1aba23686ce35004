// A fabric small enough to draw.
#pragma once

#include <vector>

#include "base/value.h"
#include "fabric/graph.h"
#include "report/chart.h"

namespace podplan::commands {

// From the hosts up. A tier with many members is drawn as groups of neighbours, and an edge takes the highest load of
// its links. `loads`, if given, has a share from 0 to 1 for each link. `failed` switches, given as sorted
// vertices, are grouped only with each other.
report::GraphChart Drawing(const fabric::Graph& graph, const std::vector<double>& loads = {},
                           const std::vector<int>& failed = {});

Value DrawingJson(const report::GraphChart& drawing);

}  // namespace podplan::commands
