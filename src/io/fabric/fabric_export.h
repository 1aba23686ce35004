// A fabric in the formats of other tools.
#pragma once

#include <string>

#include "fabric/graph.h"

namespace podplan::io {

// One row for each cable, with the port at each end. Ports count from 1, in the order of the graph's links.
std::string WriteCableList(const fabric::Graph& graph);

std::string WriteGraphviz(const fabric::Graph& graph);

// For Slurm's topology/tree. A node has one place in a tree, so switches that serve the same nodes, such as the leaves
// of eight rails or all of a pod's spines, appear as the first of them. Requires at least one switch.
std::string WriteSlurmTopology(const fabric::Graph& graph);

}  // namespace podplan::io
