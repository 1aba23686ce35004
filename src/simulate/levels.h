// A fabric as the levels of a system, worked out once so that searches need not simulate.
#pragma once

#include "fabric/graph.h"
#include "hardware/system.h"

namespace podplan::simulate {

// A network replaces the system's network levels, and a scale-up fabric its scale-up levels. Each tier gives a level
// with the size and the bandwidth of its median piece; latencies stay the system's. Throws InputError at `where` if
// the fabric cannot serve as those levels.
hardware::System WithFabric(hardware::System system, const fabric::Graph& graph, std::string_view where);

}  // namespace podplan::simulate
