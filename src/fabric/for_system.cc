#include "fabric/for_system.h"

#include <algorithm>

namespace podplan::fabric {

DesignRequest NetworkFor(const hardware::System& system) {
  const int nics = system.nics_per_node > 0 ? system.nics_per_node : system.gpus_per_node;
  DesignRequest request{.gpus_per_node = system.gpus_per_node, .nics_per_node = nics};
  if (const auto network = std::ranges::find_if_not(system.levels, &hardware::Level::scale_up);
      network != system.levels.end()) {
    request.port = network->bandwidth * system.gpus_per_node / nics;
  }
  if (const hardware::Level& level = system.levels[system.LevelSpanning(system.ScaleUpGpus())]; level.scale_up()) {
    request.scale_up = {system.ScaleUpGpus(), level.tapered()};
  }
  return request;
}

}  // namespace podplan::fabric
