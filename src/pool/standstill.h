// Notices when jobs are waiting and nothing is left that could free memory for them.
#pragma once

#include <set>

#include "pool/ticket.h"

namespace podplan::pool {

// The jobs that compete for one stock of memory: the whole pool's, or one node's where nothing is lent.
struct Competitors {
  std::set<Ticket> waiting;  // Without those who will give up in time.
  Bytes held_by_waiting;
  int hopes = 0;  // Running jobs with events to come, leases that will run out, and nodes that will recover.

  bool at_standstill() const { return hopes == 0 && !waiting.empty(); }

  // The last to wait of those that hold memory, or null.
  const Ticket* YoungestHolder() const {
    const auto first_arrival = waiting.lower_bound({.arriving = true, .since = {Seconds(-1)}});
    return first_arrival == waiting.begin() ? nullptr : &*std::prev(first_arrival);
  }
};

}  // namespace podplan::pool
