#pragma once

#include <vector>

#include "fabric/graph.h"

namespace podplan::fabric {

// The lengths of a torus that is numbered as a design numbers it, with the first dimension counting fastest. Empty for
// any other fabric.
std::vector<int> TorusDimensions(const Graph& graph);

}  // namespace podplan::fabric
