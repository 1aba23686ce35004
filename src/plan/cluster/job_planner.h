// One job's best plan on each of the many networks that could join one kind of node.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "plan/fabric/model_job.h"

namespace podplan::plan {

// `system` with one non-blocking network level of any size, at its nearest one's latency. No fabric for its NICs is
// faster.
hardware::System WithPerfectNetwork(hardware::System system);

// kBound spares the full search, and may give a score that is too high.
enum class Effort { kBound, kExact };

// It ranks the splits once on a perfect network. No split is faster on a real one, so it prices them there in that
// order, until the best so far beats what the next could reach. Only if the list runs out does it search again.
class JobPlanner {
 public:
  JobPlanner(ModelJob job, const hardware::System& system);

  const ModelJob& job() const { return job_; }
  const hardware::System& perfect() const { return perfect_; }

  // `system` differs from the planner's own only in its network.
  JobFigures Best(const hardware::System& system, int gpus, Effort effort);

 private:
  struct Known {
    JobFigures figures;
    double ceiling = 0;  // On the score of the splits that have not been priced.
  };

  Known FromRanking(const hardware::System& system, int gpus);

  ModelJob job_;
  hardware::System perfect_;
  std::map<int, Ranking> rankings_;  // By GPUs.
  std::map<std::vector<double>, Known> known_;
};

}  // namespace podplan::plan
