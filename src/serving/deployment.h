// Replicas put together, and what requests see of them under a load. docs/model/traffic.md has the formulas.
#pragma once

#include <optional>

#include "base/units.h"
#include "serving/batching.h"
#include "serving/load_curve.h"
#include "serving/queueing.h"

namespace podplan::serving {

// No pool is planned to be busier than this, since its queue grows without limit towards 1.
inline constexpr double kMostUtilisation = 0.9;

// A pool that only prefills, behind a router that sends each prompt where it will wait least.
struct PrefillStage {
  PrefillRates replica;
  int replicas = 1;
  double most_requests_per_s = 0;  // What its GPUs and the links to the decoders can carry.
  Seconds transfer;                // From a prompt's last pass until a decoder can run it.

  Seconds idle() const { return replica.latency + transfer; }
};

// One pool or both. It refers to what it is made from.
struct Deployment {
  const ServingConstants& constants;
  const Workload& workload;
  const LoadCurve* decoder = nullptr;  // It also prefills, unless its role is Role::kDecode.
  int replicas = 1;                    // Of the decoder.
  std::optional<PrefillStage> prefill;
};

struct Service {
  Loop loop = Loop::kOpen;
  double concurrency = 0;  // Requests under way in the whole deployment.
  double requests_per_s = 0;
  double running = 0;  // On a decoding replica, as one of its requests finds it.
  double peak = 0;     // The same for the slowest 1% of requests.

  Seconds tpot;
  Seconds ttft;
  Seconds ttft_p99;
  Seconds latency;  // Of a whole request.

  // Parts of `ttft`.
  Seconds burst;         // From all users starting at once.
  Seconds queue;         // For room on a decoding replica.
  Seconds prefill_wait;  // In the prefill pool.

  double utilisation = 0;  // Of the most that the decoders complete.
  double prefill_utilisation = 0;
  bool keeps_up = true;  // With the rate asked. If not, the queue grows for as long as the run lasts.
  bool has_headroom = true;
};

// Users who each send a new request when the last one ends, all starting at once, as in a benchmark.
Service ServeUsers(const Deployment& deployment, double users);

// A stream of requests, which fall on the decoding replicas at random.
Service ServeRate(const Deployment& deployment, double requests_per_s);

// The stream that keeps `mean` requests running on each decoding replica, which takes no bisection.
Service ServeMeanRunning(const Deployment& deployment, double mean);

// The 99th percentile of requests' time per output token.
Seconds TpotP99(const Deployment& deployment, const Service& service);

// In a prefill pool that gets `utilisation` of what it can carry, from arrivals of the given variability.
Wait PrefillWait(const Deployment& deployment, const PrefillStage& stage, double utilisation, double variability);

// What `users` who start at once wait in a prefill pool, at the least, over the whole run.
Wait OpeningBurst(const Deployment& deployment, const PrefillStage& stage, double users);

// The least that the opening burst adds to a request whose steady wait in the prefill pool is at most `most_wait`.
Seconds LeastBurst(const Deployment& deployment, const PrefillStage& stage, double users, Seconds most_wait);

// The requests a second over a whole benchmark, which counts its start and its end, when fewer users are left.
double RateOfRun(const Deployment& deployment, double users, Seconds latency);

// From a request's first token to its last.
Seconds GenerationTime(const Workload& workload, Seconds tpot);

// What a request waits on a replica that prefills and decodes, however few prompts there are: for the passes already
// scheduled, and for the other attention-DP groups.
Seconds SchedulingWait(const LoadCurve& replica, const ServingRates& rates);

}  // namespace podplan::serving
