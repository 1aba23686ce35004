// Fits a system's levels to a site's own nccl-tests runs. docs/calibrate.md describes the method.
#pragma once

#include <vector>

#include "evidence/constants.h"
#include "fit/sweep.h"
#include "hardware/system.h"

namespace podplan::fit {

// No figure moves by more than this factor, either way.
inline constexpr double kWidestFactor = 1000;

// How far a site may be expected to lie from the start, as natural logarithms; 0 holds a term fixed.
// data/calibration/levels.yaml gives each its reason.
struct LevelPriors {
  struct Link {
    double latency = 0;
    double bandwidth = 0;
  };
  struct Correction {
    std::vector<hardware::Scheme> schemes;  // Move together.
    double latency = 0;
    double bandwidth = 0;
    double ramp = 0;
    double most_bandwidth = kWidestFactor;
  };
  double launch = 0;
  Link first_scale_up, first_network, outer, passed_through;
  std::vector<Correction> scale_up, network;
};

// What the runs settled about a level. A figure that they did not settle keeps its starting value, or moves with the
// level below if that is the same kind of link.
struct LevelEvidence {
  bool reached = false;  // Some run ends on this level.
  bool latency = false;
  bool bandwidth = false;
};

struct FittedLevels {
  hardware::System system;
  std::vector<LevelEvidence> levels;
  // The network carried only all_reduce between two domains, where a tree sends half as much as a ring and the times do
  // not show which ran. Its bandwidth is then fitted, but not settled.
  bool pairs_only = false;
  bool launch = false;  // Whether the runs settled the launch overhead.
};

// `start` gives the levels, and the prior for every figure. Throws InputError if a sweep does not fit in it.
FittedLevels FitLevels(const std::vector<Sweep>& sweeps, const hardware::System& start, const LevelPriors& priors,
                       const evidence::Constants& constants);

}  // namespace podplan::fit
