// A fleet's results in words, which `podplan fleet` and `podplan nccl` share.
#pragma once

#include <string>

#include "diagnose/fleet/standing.h"
#include "diagnose/nccl/finding.h"

namespace podplan::diagnose {

// "gpu07", or "gpu07 or gpu08" where the trials cannot tell them apart.
std::string NameOf(const Suspect& suspect, const Examination& examination);

// "all_reduce on 2 hosts, as a ring"
std::string NameOf(const Test& test);

// A sentence or two: what is wrong with it, how that shows, and what is still open.
std::string Describe(const Suspect& suspect, const Examination& examination, const Site& site);

// A sentence for a test that has shifted since the baseline, or that falls short of the system as a whole.
std::string DescribeShortfall(const Test& test);

// With that description, the likely causes and the next check.
Finding FindingOf(const Suspect& suspect, const Examination& examination, const Site& site,
                  const Troubleshooting& troubleshooting);

}  // namespace podplan::diagnose
