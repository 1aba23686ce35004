// A fabric as the levels of a system, worked out once so that searches need not simulate.
#pragma once

#include "fabric/reach.h"
#include "hardware/system.h"
#include "simulate/job.h"
#include "simulate/router.h"

namespace podplan::simulate {

// How jobs and their flows are laid on a fabric.
struct Conditions {
  Placement placement = Placement::kPacked;
  Routing routing = Routing::kSpray;
};

// A network replaces the system's network levels, and a scale-up fabric its scale-up levels. Each tier of `reach`,
// which is that of `graph`, gives a level with its size, its rate and the latency of its hops. A fabric that joins
// nothing leaves the system only its other levels. Throws InputError at `where` if the system has no level to give a
// latency.
hardware::System OnFabric(hardware::System system, const fabric::Graph& graph, const fabric::FabricReach& reach,
                          Conditions conditions, std::string_view where);

// The same for packed jobs and sprayed flows, but a fabric that joins nothing is an InputError too.
hardware::System WithFabric(const hardware::System& system, const fabric::Graph& graph,
                            const fabric::FabricReach& reach, std::string_view where);

// The flows on the busiest of `cables` over the mean, where each flow is hashed onto one at random.
double HashImbalance(double flows, int cables);

}  // namespace podplan::simulate
