// The textbook algorithms' costs at peak rates: a latency for each round, plus bytes over bandwidth. A round that
// crosses levels pays its slowest hop.
#pragma once

#include <vector>

#include "collective/cost.h"
#include "collective/schedule.h"
#include "hardware/system.h"

namespace podplan::collective {

// One level of a system as a group of ranks sees it.
struct Hop {
  int ranks = 1;  // How many of the group's ranks it joins.
  Bandwidth bandwidth;
  Seconds latency;
  double oversubscription = 1;
  bool scale_up = true;
  int level = 0;  // Its index in the system.
};

// The levels that a group uses, from the nearest out. Never empty; the last joins all its ranks.
using Hops = std::vector<Hop>;

// The GPUs from the group's first to its last, idle ones included.
int Span(const hardware::System& system, Group group);

// Throws InputError if the group does not fit in the system.
Hops HopsOf(const hardware::System& system, Group group);

// The domains are those of the scale-up links or, for a group inside one such domain, those of the nearest level.
Shape ShapeOf(const Hops& hops);

// Requires Applies(op, algorithm, ShapeOf(hops)).
Cost IdealCost(Op op, Algorithm algorithm, const Hops& hops, Bytes size);

// What the ideal model runs unless told otherwise: the flat ring, but direct for all_to_all and send_recv.
constexpr Algorithm PlainAlgorithm(Op op) {
  return op == Op::kAllToAll || op == Op::kSendRecv ? Algorithm::kDirect : Algorithm::kRing;
}

// The cheapest of the algorithms that apply.
Cost BestIdealCost(Op op, const Hops& hops, Bytes size);

}  // namespace podplan::collective
