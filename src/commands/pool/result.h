// The results of `pool` and `pool replay`, and their two forms.
#pragma once

#include <optional>
#include <string>

#include "commands/view.h"
#include "pool/assessment.h"
#include "pool/comparison.h"
#include "pool/parking.h"

namespace podplan::commands {

struct ParkedKv {
  std::string model;
  int tp = 1;
  int context = 0;
  int batch = 1;
  pool::Parking parking;
  evidence::Basis basis = evidence::Basis::kIdeal;
  evidence::Spread recompute_spread;
  evidence::Spread step_spread;
};

struct PoolResult {
  const pool::Pool& pool;
  pool::Assessment placed;
  pool::Reading reading;
  evidence::Basis basis = evidence::Basis::kIdeal;  // Of the paths.
  std::optional<std::string> system;
  std::optional<ParkedKv> kv;
};

Value PoolJson(const PoolResult& result);
Document PoolView(const PoolResult& result);

// The most jobs, failures or broken rules that a replay's answer lists; its counts cover them all.
inline constexpr std::size_t kMostReplayEntries = 1000;

Value PoolReplayJson(const pool::Comparison& replays);
Document PoolReplayView(const pool::Comparison& replays);

// "job1 reads weights before it is exposed"
std::string Describe(const pool::Violation& violation, const pool::Trace& trace);

}  // namespace podplan::commands
