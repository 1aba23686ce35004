// What a replay comes to: percentiles, the share within target, and what held up the slowest requests.
#pragma once

#include <optional>
#include <vector>

#include "serving/replay/outcome.h"
#include "serving/replay/replay.h"
#include "serving/replay/trace.h"

namespace podplan::serving {

struct Percentiles {
  Seconds mean, p50, p90, p99, most;
};

// Limits on one latency.
struct LatencyTarget {
  std::optional<Seconds> mean, p99;

  // What a single request is held to.
  std::optional<Seconds> each() const { return p99 ? p99 : mean; }

  // The larger ratio of a figure to its limit, so at most 1 where both are met.
  double Strain(const Percentiles& figures) const;
};

struct ReplayTargets {
  LatencyTarget ttft, tpot;
  LatencyTarget queueing;  // The part of the TTFT spent waiting, which more GPUs can always remove.
};

// The requests that arrived in one stretch of the trace.
struct Stretch {
  Seconds start;
  double requests_per_s = 0;
  Seconds worst_ttft, worst_tpot;
};

struct ReplayScore {
  int completed = 0;
  int refused = 0;
  Seconds end;  // Of the last request.
  double tokens_per_s = 0;

  Percentiles ttft, queueing, latency;
  Percentiles tpot;  // Of the requests with more than one token, as benchmarks count it.
  double within_target = 1;
  double strain = 0;  // As LatencyTarget::Strain, over all the targets.

  double prefix_hit = 0;   // Shares of all prompt tokens: those not computed,
  double offload_hit = 0;  // and those read from the offload tier.
  int preemptions = 0;

  // Means over the hundredth of requests with the longest TTFT, and for each token over those with the longest TPOT.
  Delays slowest_to_start, slowest_to_generate;
  std::vector<Stretch> stretches;
  std::vector<Sample> samples;

  bool meets_targets() const { return strain <= 1 && refused == 0; }
};

ReplayScore Score(const Trace& trace, Replayed replayed, const ReplayTargets& targets);

}  // namespace podplan::serving
