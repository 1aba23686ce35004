// Does more tensor parallelism pay? One step at one TP size.
#pragma once

#include <optional>

#include "serving/replica.h"

namespace podplan::serving {

enum class Phase { kDecode, kPrefill };
inline constexpr EnumNames<Phase, 2> kPhases{"phase", {"decode", "prefill"}};

// A decode step adds a token to `sequences` of `tokens` each. A prefill step reads them whole, in as many passes as the
// engine's chunks need.
struct ScaleJob {
  Phase phase = Phase::kDecode;
  double sequences = 1;
  double tokens = 0;
};

// The size of each all-reduce, which is the same at every TP.
Bytes ReductionSize(const ServingSetup& setup, const ScaleJob& job);

struct ScalePoint {
  int tp = 1;
  ServingMemory memory;
  StepTime time;
  double reductions = 0;
  collective::Cost reduction;  // One of them.
  bool measured = false;       // The reduction came from the user's measurement.
};

// `replica` has only TP and EP. A `measured` reduction replaces the modelled one.
ScalePoint Scale(const Replica& replica, const ScaleJob& job, const std::optional<collective::Cost>& measured);

// The reduction time at which `point` would tie with `before`. `split` is that of `point`. Empty if it loses even
// with free reductions.
std::optional<Seconds> BreakEven(const ScalePoint& before, const ScalePoint& point, const ServingSetup& setup,
                                 const ServingSplit& split, const ScaleJob& job);

}  // namespace podplan::serving
