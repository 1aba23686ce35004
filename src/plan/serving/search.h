// The search for the best serving plans: every split that the engine would run, each at its best size.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "plan/serving/layout.h"
#include "plan/serving/plan.h"
#include "serving/setup.h"

namespace podplan::plan {

// Picks out plans by their mode and the split of ServingPlan::pool.
using PlanFamily = std::function<bool(const serving::ServingSplit& split, Mode mode)>;

// Which plans a ranking keeps.
struct Wanted {
  std::size_t count = 1;     // The best so many,
  double margin = 0;         // and any others whose scores are within this share of the best's,
  double least_score = 0;    // but none below this.
  bool first_found = false;  // Any one will do.
  PlanFamily family;         // Empty for all.
};

serving::ServingSetup SetupOf(const ServingJob& job);

// Keeps what it has priced, so asking again with another aim is cheap.
class ServingSearch {
 public:
  explicit ServingSearch(ServingJob job);
  ServingSearch(const ServingSearch&) = delete;  // Its replicas point into it.
  ServingSearch& operator=(const ServingSearch&) = delete;

  const serving::ServingSetup& setup() const { return setup_; }
  const ServingJob& job() const { return job_; }
  const LayoutPricer& pricer() const { return pricer_; }

  // Those that agree with the pins, whether or not they fit or the engine would run them.
  const std::vector<serving::ServingSplit>& splits() const { return splits_; }

  // Those that fit and that the engine would run. The prefillers are the most productive for each GPU first.
  const std::vector<Decoder>& decoders() const { return decoders_; }
  const std::vector<Prefiller>& prefillers() const { return prefillers_; }

  serving::Replica ReplicaOf(const serving::ServingSplit& split, Role role);

  // Plans that fit and meet `aim`, best first, and at most one for each split and mode.
  std::vector<ServingPlan> Rank(const Aim& aim, const Wanted& wanted);
  std::optional<ServingPlan> Best(const Aim& aim, const PlanFamily& family = {});
  bool AnyMeets(const Aim& aim, double least_score = 0) {
    return !Rank(aim, {.least_score = least_score, .first_found = true}).empty();
  }

  // Where the pins leave one plan, that plan, whatever rule, limit or target it breaks. It has no score. Unless the
  // aim gives a load, each replica has one user.
  std::optional<ServingPlan> Estimate(const Aim& aim);

  // Loads priced on a replica, and deployments made of them.
  std::int64_t evaluated() const;

 private:
  void AddPrefillers(const std::vector<serving::ServingSplit>& splits);
  Mode ModeOf(const Decoder& decoder) const;

  ServingJob job_;
  serving::ServingSetup setup_;
  serving::Communicators communicators_;
  LayoutPricer pricer_;
  std::vector<serving::ServingSplit> splits_;
  std::vector<Decoder> decoders_;
  std::vector<Prefiller> prefillers_;
  std::int64_t deployments_ = 0;
};

}  // namespace podplan::plan
