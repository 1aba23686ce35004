// What single logs show by themselves, gathered over a fleet.
#pragma once

#include <vector>

#include "diagnose/fleet/blame.h"

namespace podplan::diagnose {

// Hosts whose debug lines differ for the worse from those of most: fewer NICs, or no GPUDirect RDMA. `nics` is how many
// the system has, or 0. One for each host and kind of fault.
std::vector<LoggedFault> LoggedFaults(const Pile& pile, const Site& site, int nics);

// The runs that have one kind of finding.
struct Digest {
  const Judged* first = nullptr;
  const Finding* finding = nullptr;  // Of that run.
  int runs = 0;
};

// Worst first, and then the commonest. Leaves out what the trials say better, and notes that point to no fault.
std::vector<Digest> Digests(const Pile& pile, const Trials& trials);

}  // namespace podplan::diagnose
