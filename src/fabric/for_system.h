#pragma once

#include "fabric/design.h"
#include "hardware/system.h"

namespace podplan::fabric {

// What a system says of a network for it: its node, its NICs and its scale-up domain. The port has the rate of one NIC,
// or 0 where the system has no network.
DesignRequest NetworkFor(const hardware::System& system);

}  // namespace podplan::fabric
