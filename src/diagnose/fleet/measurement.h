// What each log measured, and between which parts.
#pragma once

#include <vector>

#include "diagnose/fleet/trial.h"

namespace podplan::diagnose {

struct Measurement {
  Test::Kind kind;
  Trial trial;  // A collective that ran has no rate yet: that depends on the size at which its peers can be compared.
  Bytes size;   // The largest that it timed; zero for one that failed.
  const Probes* probes = nullptr;  // With `nic`, for a test of a NIC that ran. It has no rate yet either.
  const NicTest* nic = nullptr;
  bool earlier = false;  // It is from the baseline.

  // Takes the row of that size from `nic`, and returns whether it has one.
  bool RateNicAt(Bytes common);
};

struct Measurements {
  std::vector<Measurement> all;
  int gpus_per_host = 1;
  int unplaced = 0;
};

// Adds the hosts that it meets to `site`. `system` may be null.
Measurements Measure(const Pile& pile, const hardware::System* system, Site& site);

}  // namespace podplan::diagnose
