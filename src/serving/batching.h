// Continuous batching: what a replica delivers to a steady number of users, each of whom sends a new request when the
// last one ends.
#pragma once

#include "base/units.h"
#include "serving/replica.h"
#include "serving/split.h"
#include "serving/step_time.h"

namespace podplan::serving {

struct ServingRates {
  double running = 0;  // Requests that hold KV. The rest of the users queue.
  Batch batch;         // Of a typical pass without prompts, for Replica::Exchanges.

  // Time per output token, and its three parts.
  Seconds tpot;
  StepTime decode;
  Seconds interruption;   // Other requests' prefill.
  Seconds pipeline_wait;  // For the slowest stage.

  // Mean time to first token, and three of its parts. The rest is the front end and waiting for passes under way.
  Seconds ttft;
  Seconds prefill;  // The request's own.
  Seconds queue;    // For KV room, or for room in a pass.
  Seconds burst;    // When all users start at once, as in a benchmark, spread over their later requests.

  double requests_per_s = 0;        // For the replica, once the burst is over.
  double pipeline_utilisation = 1;  // The share of the time that the mean stage works.
};

// Prefill and decode on the same GPUs. `concurrency` counts the users of this replica. A replica whose weights do not
// fit is timed as if there were room for every request.
ServingRates ServeAggregated(const Replica& replica, const Workload& workload, double concurrency);

// A decode pool's replica, whose requests arrive with their KV. `ttft` is only the wait for KV room.
ServingRates ServeDecodeOnly(const Replica& replica, const Workload& workload, double concurrency);

// A prefill pool's replica.
struct PrefillRates {
  Seconds latency;            // Of one prompt on an idle replica.
  double requests_per_s = 0;  // With a backlog, so that every pass is full.
  Seconds burst;              // What each other user of this replica adds to ServingRates::burst.
};
PrefillRates ServePrefillOnly(const Replica& replica, const Workload& workload);

}  // namespace podplan::serving
