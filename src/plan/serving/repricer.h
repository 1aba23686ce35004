// One deployment, priced again and again under other constants, as a fit needs.
#pragma once

#include <optional>

#include "plan/serving/layout.h"
#include "plan/serving/plan.h"

namespace podplan::plan {

// It makes the replicas once, so a price takes microseconds. It is not for sharing between threads.
class Repricer {
 public:
  // `plan` is the job's under `aim`, and `job` has its drafted tokens settled.
  Repricer(ServingJob job, const Aim& aim, const ServingPlan& plan);
  Repricer(const Repricer&) = delete;  // Its replicas point into it.
  Repricer& operator=(const Repricer&) = delete;

  const serving::ServingSetup& setup() const { return setup_; }
  const serving::Workload& workload() const { return job_.workload; }

  ServingPlan Price(const evidence::Constants& constants);

 private:
  ServingJob job_;
  Aim load_;
  int replicas_;
  int prefill_replicas_;
  serving::ServingSetup setup_;
  LayoutPricer pricer_;
  std::optional<serving::Replica> decoder_, prefiller_;
};

}  // namespace podplan::plan
