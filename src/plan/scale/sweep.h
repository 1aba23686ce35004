// One step of a model at each TP size, and the size to use.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "collective/cost.h"
#include "evidence/basis.h"
#include "serving/scaling.h"
#include "serving/setup.h"

namespace podplan::plan {

struct MeasuredReduction {
  Seconds time;
  std::optional<Seconds> startup;  // Known from a log, which times NCCL. A time that was typed is taken as it is.
  std::string source;              // "pair.log:12".
  std::string gpu;                 // As the log names it; may be empty.
};

struct ScaleQuestion {
  serving::ServingSetup setup;
  serving::ScaleJob job;
  std::set<int> sizes;  // Empty for doublings until one leaves the scale-up domain and two fit, and those measured.
  std::map<int, MeasuredReduction> measured;  // By TP.
};

struct ScaleRow : serving::ScalePoint {
  serving::ServingSplit split;  // EP is above 1 only where the engine cannot split each expert over the TP group.
  std::string_view refusal;     // The engine's rule that no EP gets round, if any.
  int nodes = 1;
  int kv_copies = 1;
  bool own_kernel = false;  // The all-reduce is the engine's own, not NCCL's.
  bool tie = false;         // With the best row, which is not marked.

  // Against the row before.
  std::optional<Seconds> saves, break_even;
  std::optional<double> speedup;

  evidence::Basis basis = evidence::Basis::kIdeal;
  evidence::Spread spread;
  std::vector<std::string> unmeasured;

  Seconds step() const { return time.total(); }
  bool runs() const { return memory.fits() && refusal.empty(); }
};

struct Sweep {
  std::vector<ScaleRow> rows;       // Never empty.
  std::optional<std::size_t> best;  // The fastest that runs.
  std::string doubling_limit;       // Why the sweep could not go on to twice the last row's TP; empty if it could.
};

Sweep SweepTp(const ScaleQuestion& question);

// One row's step, without what it rests on.
serving::ScalePoint PriceRow(const ScaleQuestion& question, const serving::ServingSplit& split);

}  // namespace podplan::plan
