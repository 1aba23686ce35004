// One job's best plan on each of the many networks that could join one kind of node.
#pragma once

#include <map>
#include <vector>

#include "plan/fabric/ranking.h"

namespace podplan::plan {

// `system` with one non-blocking network level of any size, at its nearest one's latency. No fabric for its NICs is
// faster.
hardware::System WithPerfectNetwork(hardware::System system);

// kBound spares the full search, and may give a score that is too high.
enum class Effort { kBound, kExact };

// It ranks the splits on a perfect network, and searches again on a real one only if the ranking does not settle it.
class JobPlanner {
 public:
  // `job` must outlive it.
  JobPlanner(const ModelJob& job, const hardware::System& system);

  const ModelJob& job() const { return job_; }

  // `system` differs from the planner's own only in its network.
  JobFigures Best(const hardware::System& system, int gpus, Effort effort);

 private:
  const Ranking& RankingFor(int gpus);
  const Ranking& RankedOn(int gpus);

  const ModelJob& job_;
  hardware::System perfect_;
  std::map<int, Ranking> rankings_;  // By the GPUs ranked on.
  std::map<int, int> ranked_on_;     // For each count of GPUs asked about.
  std::map<std::vector<double>, Repriced> known_;
};

}  // namespace podplan::plan
