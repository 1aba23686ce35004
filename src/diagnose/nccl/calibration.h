// Fits a system's levels to a site's own nccl-tests runs. docs/calibrate.md describes the method.
#pragma once

#include <vector>

#include "diagnose/nccl/samples.h"
#include "evidence/constants.h"
#include "hardware/system.h"

namespace podplan::diagnose {

// What the runs settled about a level. A figure that they did not settle keeps its starting value, or moves with the
// level below if that is the same kind of link.
struct LevelEvidence {
  bool reached = false;  // Some run ends on this level.
  bool latency = false;
  bool bandwidth = false;
};

struct Calibration {
  hardware::System system;
  std::vector<LevelEvidence> levels;
  // The network carried only all_reduce between two domains, where a tree sends half as much as a ring and the times do
  // not show which ran. Its bandwidth is then fitted, but not settled.
  bool pairs_only = false;
  bool launch = false;  // Whether the runs settled the launch overhead.
};

// `start` gives the levels, and the prior for every figure. Throws InputError if a sample does not fit in it.
Calibration Calibrate(const std::vector<Sample>& samples, const hardware::System& start,
                      const evidence::Constants& constants);

}  // namespace podplan::diagnose
