// The order in which things happen in a replay, and in which waiting jobs are served.
#pragma once

#include <tuple>

#include "base/units.h"

namespace podplan::pool {

// At one instant leases run out first, then events go in the trace's order, and only then does anyone give up.
enum class Alarm { kLeaseEnds, kEvent, kPatienceEnds, kRefusedJobDeparts };

struct Timer {
  Seconds time;
  Alarm alarm = Alarm::kEvent;
  int event = 0;  // The one that is due, or that set the timer.

  auto key() const { return std::tuple(time.value(), alarm, event); }
  bool operator<(const Timer& other) const { return key() < other.key(); }
  bool operator>(const Timer& other) const { return other < *this; }
};

// A job's place in a queue. Jobs that already hold memory go before arrivals, which could otherwise wait for them.
struct Ticket {
  bool arriving = false;
  Timer since;

  bool operator<(const Ticket& other) const {
    return arriving != other.arriving ? other.arriving : since < other.since;
  }
};

}  // namespace podplan::pool
