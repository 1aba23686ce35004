// Waiting for one of several servers.
#pragma once

#include "base/units.h"

namespace podplan::serving {

struct Wait {
  Seconds mean;
  Seconds p99;
};

// Erlang's C: the share of Poisson arrivals that find all `servers` busy. The count need not be whole.
double ShareThatWaits(double servers, double utilisation);

struct Queue {
  double servers = 1;
  double most_per_s = 0;  // What they complete while all are busy.
  // The mean of two variances over squared means, that of the gaps between arrivals and that of the service times: 1
  // for M/M/c, 1/2 for M/D/c.
  double variability = 1;

  // By Allen and Cunneen's scaling of M/M/c, which is exact in the mean for M/G/1. `utilisation` is below 1.
  Wait At(double utilisation) const;
};

}  // namespace podplan::serving
