// Remote memory in KV terms: parking idle conversations there, or leaving live ones there.
#pragma once

#include <optional>
#include <vector>

#include "pool/pool.h"
#include "pool/sharing.h"
#include "serving/replica.h"

namespace podplan::pool {

// The spare memory on one tier.
struct ParkingPlace {
  int tier = 0;
  Bytes room;
  double conversations = 0;  // That fit in the room.
  SharedRead resume;         // Every GPU fetches its part of one conversation, and passes on any copies.
  // A decode step that reads all its KV from there, prefetched and not. Empty if the batch does not fit.
  std::optional<Seconds> remote_step;
  std::optional<Seconds> blocking_step;
};

struct Parking {
  Bytes conversation;  // As it is parked: once,
  double copies = 1;   // where the replica's GPUs hold this many copies of it between them.
  int local_conversations = 0;
  Seconds recompute;  // The conversation's prefill on an idle replica.
  Seconds step;       // With its KV local.
  std::vector<ParkingPlace> places;
};

// The replica runs on the pool's first GPUs, which must be there, and decodes `batch` conversations of `context`
// tokens. Other nodes offer what they have spare. Every tier has a path.
Parking Park(const serving::Replica& replica, double context, int batch, const Pool& pool,
             const std::optional<Window>& window);

// For when no pool is given: a replica of `gpus`, its share of its hosts' memory, and as many idle GPUs on each level.
std::vector<Node> IdleNeighbours(const hardware::System& system, int gpus);

}  // namespace podplan::pool
