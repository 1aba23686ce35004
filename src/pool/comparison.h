// One trace played with a pool and without.
#pragma once

#include <vector>

#include "pool/replay.h"
#include "pool/rules.h"

namespace podplan::pool {

struct Comparison {
  Pool pool;
  Trace trace;             // Without the lines that break a rule.
  std::size_t events = 0;  // With them.
  std::vector<Violation> violations;
  ReplayOptions options;
  Replayed with;
  Replayed without;

  // At most `most` jobs: those that fare worst with the pool first, then those that fare worst without it.
  std::vector<int> WorstOff(std::size_t most) const;
};

// `options.progress` is called from this thread.
Comparison CompareReplays(Pool pool, Trace trace, const ReplayOptions& options);

}  // namespace podplan::pool
