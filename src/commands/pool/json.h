// The parts of the answer of `pool`.
#pragma once

#include <optional>

#include "base/value.h"
#include "pool/parking.h"
#include "pool/placement.h"
#include "serving/replica.h"

namespace podplan::commands {

// How the borrowers use what they borrow.
struct Reading {
  Bytes transaction;
  std::optional<pool::Window> window;
  std::optional<Seconds> every;
  std::optional<Bandwidth> local;
  int reads = 1;
};

// feasible, the totals, nodes[], loans[] and levels[].
Value PlacementJson(const pool::Pool& pool, const pool::Placement& placement, const Reading& reading);

// Sizes and times, and places[].
Value ParkingJson(const pool::Pool& pool, const pool::Parking& parking, const serving::Replica& replica);

}  // namespace podplan::commands
