// A trace played through a deployment, event by event.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "serving/replay/outcome.h"
#include "serving/replay/scheduler.h"
#include "serving/replay/trace.h"
#include "serving/routing.h"

namespace podplan::serving {

struct PoolSpec {
  ReplicaSpec replica;
  int replicas = 1;
};

struct DeploymentSpec {
  PoolSpec pool;  // Decodes, and also prefills unless there is a pool for that.
  std::optional<PoolSpec> prefill;
  std::optional<OffloadSpec> offload;
  Routing routing = Routing::kLeastLoaded;  // To the pool that prefills. A decode pool is always kLeastLoaded.
  std::uint64_t seed = 0;
  double longest = std::numeric_limits<double>::infinity();  // Longer requests are refused.
};

// The whole deployment at one moment.
struct Sample {
  Seconds time;
  int running = 0;
  int waiting = 0;
  double kv_share = 0;  // Of the pool that decodes.
};

struct Replayed {
  std::vector<Outcome> outcomes;  // In the trace's order.
  std::vector<Sample> samples;    // Evenly spaced from the first arrival to the last.
};

// `progress` may be empty, and is called now and then with the share done.
Replayed Replay(const Trace& trace, const DeploymentSpec& deployment, const std::function<void(double)>& progress = {});

}  // namespace podplan::serving
