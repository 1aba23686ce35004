// The planners' fastest plan for a job, and a quick way to the same on other networks.
#pragma once

#include <functional>

#include "plan/fabric/model_job.h"

namespace podplan::plan {

// The fastest plan that the planners find on at most `gpus`. Among plans that tie they may lead with a slower one that
// has better evidence, but that would let a worse network, whose plans all have less, come out ahead.
JobFigures BestFigures(const ModelJob& job, const hardware::System& system, int gpus);

struct Repriced {
  JobFigures figures;  // The best of the ranked splits.
  double ceiling = 0;  // On the score of any other split.

  bool settled() const { return figures.score >= ceiling; }
};

// A job's fastest splits on one system, to price again on no more GPUs and no better a network. None can be faster
// there, so they are priced in order until the best so far beats what the next could reach.
using Ranking = std::function<Repriced(const hardware::System& system, int gpus)>;

// `job` must outlive the result.
Ranking RankSplits(const ModelJob& job, const hardware::System& system, int gpus);

}  // namespace podplan::plan
