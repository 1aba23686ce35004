// The search for the best serving plans: every split that the engine would run, each at its best size.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "plan/serving/deployment.h"
#include "plan/serving/plan.h"
#include "serving/setup.h"

namespace podplan::plan {

// Picks out plans by their mode and the split of the pool that decodes.
using PlanFamily = std::function<bool(const serving::ServingSplit& split, Mode mode)>;

// Keeps what it has priced, so asking again with another aim is cheap.
class ServingSearch {
 public:
  explicit ServingSearch(ServingJob job);
  ServingSearch(const ServingSearch&) = delete;  // Its replicas point into it.
  ServingSearch& operator=(const ServingSearch&) = delete;

  const serving::ServingSetup& setup() const { return setup_; }
  const ServingJob& job() const { return job_; }

  // Those that agree with the pins, whether or not they fit or the engine would run them.
  const std::vector<serving::ServingSplit>& splits() const { return splits_; }

  // The best `count` plans that fit and meet `aim`, best first, and at most one for each split and mode.
  std::vector<ServingPlan> Rank(const Aim& aim, std::size_t count, const PlanFamily& family = {});
  std::optional<ServingPlan> Best(const Aim& aim, const PlanFamily& family = {});

  // Where the pins leave one plan, that plan, whatever rule, limit or target it breaks. It has no score. Unless the
  // aim gives a concurrency, each replica has one user.
  std::optional<ServingPlan> Estimate(Aim aim) const;

  // The plan that holds the most users when it is as productive as it can be, whatever the latency.
  std::optional<ServingPlan> Roomiest(const PlanFamily& family);

  // Loads priced on a replica, and deployments made of them.
  std::int64_t evaluated() const;

 private:
  void AddPrefillers(serving::Communicators& communicators);

  ServingJob job_;
  serving::ServingSetup setup_;
  KvPaths paths_;
  std::vector<serving::ServingSplit> splits_;
  std::vector<Decoder> decoders_;
  std::vector<Prefiller> prefillers_;  // The most productive for each GPU first.
  std::int64_t deployments_ = 0;
};

}  // namespace podplan::plan
