// A fabric with some of its parts out of service.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "fabric/graph.h"

namespace podplan::fabric {

// Each failure is a list of switches or GPUs, which lose all their cables ("spine[0-1]", "node3/2"), or "A:B" for one
// cable between the two. Throws InputError at `where` for what the graph does not have.
Graph WithFailures(Graph graph, const std::vector<std::string>& failures, std::string_view where);

// Without `count` of the cables that join switches (or, where there are none, of any cables), drawn by `seed`.
Graph WithRandomFailures(Graph graph, int count, std::uint64_t seed, std::string_view where);

// The switches that have cables in `whole` and none in `damaged`, as vertices.
std::vector<int> FailedSwitches(const Graph& whole, const Graph& damaged);

// For each tier of switches, the one whose loss hurts most: it carries the largest share of the uplinks of something
// below it and, among those, the most bandwidth. As vertices.
std::vector<int> MostCriticalSwitches(const Graph& graph);

Graph WithoutSwitch(Graph graph, int vertex);

}  // namespace podplan::fabric
