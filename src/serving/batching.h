// Continuous batching: the steady state of a replica that keeps a number of requests running.
#pragma once

#include "base/units.h"
#include "serving/replica.h"
#include "serving/step_time.h"
#include "serving/workload.h"

namespace podplan::serving {

// kClosed: each user sends a new request when the last one ends. kOpen: requests arrive whatever the server does.
enum class Loop { kClosed, kOpen };

struct ServingRates {
  double running = 0;

  // Time per output token, and its three parts.
  Seconds tpot;
  StepTime decode;        // A pass without prompts, over the tokens that it yields.
  Seconds interruption;   // Other requests' prefill.
  Seconds pipeline_wait;  // For the slowest stage.

  Seconds prefill;      // The passes that carry a request's own prompt.
  Seconds prompt_pass;  // A typical pass with prompts.
  Seconds stay;         // From a request's arrival to its last token, if it waits for nothing.

  double pipeline_utilisation = 1;  // The share of the time that the mean stage works.

  double requests_per_s() const { return running / stay.value(); }

  // The share of the time that goes to prompts.
  double prefilling() const { return interruption / (decode.total() + interruption); }
};

// A typical pass without prompts.
Batch DecodeBatch(const Replica& replica, const Workload& workload, double running);

// A replica of Role::kDecode gets its requests with their KV; any other also prefills them. Whether there is room for
// so many is the caller's question.
ServingRates SteadyState(const Replica& replica, const Workload& workload, double running, Loop loop = Loop::kClosed);

// The most requests that a replica keeps running: what its cache holds, its sequence cap allows and its chunks can
// feed. One whose weights do not fit is timed as if its cache had no limit.
double MostRunning(const Replica& replica, const Workload& workload);

// How many requests have KV room to their last tokens, 99% of the time where their lengths vary. 0 unless the longest
// has.
int KvRoom(const Replica& replica, const Workload& workload);

// The tokens set aside for each of so many requests on one attention-DP group, by the same rule.
double TokensReserved(const Workload& workload, double in_group);

// Prompts on a replica that has nothing else to do.
struct PrefillRates {
  Seconds latency;  // Of one prompt on its own, with the front end.
  Seconds latency_p99;
  Seconds lone_pass;          // With a chunk of that prompt.
  Seconds full_pass;          // With a whole chunk in every attention-DP group,
  double requests_per_s = 0;  // and the rate that such passes give.
};
PrefillRates ServePrefillOnly(const Replica& replica, const Workload& workload);

// The pass of PrefillRates::full_pass.
Batch FullPrefillBatch(const Replica& replica, const Workload& workload);

// Receiving and tokenising a prompt.
Seconds FrontEnd(const ServingConstants& constants, double length);

}  // namespace podplan::serving
