// A job as phases of like rounds, and the flows of each.
#pragma once

#include <functional>
#include <vector>

#include "simulate/job.h"
#include "simulate/router.h"

namespace podplan::simulate {

class Script {
 public:
  using Visit = std::function<void(std::vector<Flow>&)>;

  // `job` must outlive it.
  explicit Script(const Job& job);

  int phases() const;
  int Rounds(int phase) const;

  // Calls `visit` with the flows of one round, not yet planned, a batch at a time. Each carries its `amount` times the
  // size that is returned.
  Bytes ForEachBatch(int phase, const Visit& visit) const;

 private:
  Bytes TorusRound(int phase, const Visit& visit) const;

  const Job& job_;
  collective::Schedule schedule_;  // Unused on a torus.
};

// About how many flows must be routed, counting rounds that repeat once. Takes no time.
double CountFlows(const Job& job);

}  // namespace podplan::simulate
