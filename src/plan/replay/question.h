// What is asked about a trace of requests.
#pragma once

#include <cstdint>
#include <optional>

#include "plan/serving/plan.h"
#include "serving/replay/score.h"
#include "serving/replay/trace.h"
#include "serving/routing.h"

namespace podplan::plan {

// kHost is each node's own memory. kPool is one store across the network, which all replicas share.
enum class OffloadPlace { kHost, kPool };
inline constexpr EnumNames<OffloadPlace, 2> kOffloadPlaces{"tier", {"host", "pool"}};

struct Offload {
  OffloadPlace place = OffloadPlace::kHost;
  Bytes size;                          // On each node, or of the whole pool.
  std::optional<Bandwidth> bandwidth;  // For each GPU; by default that of the system's path.
};

// With no target for the time to first token, 99% of requests may wait this long. A wait, unlike a long prompt's own
// prefill, always yields to more GPUs.
inline constexpr Seconds kUsualQueueing{5};

struct ReplayQuestion {
  const serving::Trace& trace;
  serving::TraceSummary summary;
  ServingJob job;  // Its workload is the trace's, as far as means and percentiles go.
  serving::ReplayTargets targets;
  serving::Routing routing = serving::Routing::kLeastLoaded;
  std::uint64_t seed = 0;
  std::optional<Offload> offload;
};

// `assumed_hit` is the cached share of each prompt, for a trace that does not say what its prompts share.
serving::Workload WorkloadOf(const serving::TraceSummary& summary, double assumed_hit);

}  // namespace podplan::plan
