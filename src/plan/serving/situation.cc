#include "plan/serving/situation.h"

#include "hardware/situation.h"
#include "serving/situation.h"

namespace podplan::plan {

evidence::Situation SituationOf(const serving::ServingSetup& setup, const serving::Workload& workload,
                                const ServingPlan& plan) {
  evidence::Situation situation = serving::SituationOf(setup, plan.pool.split, workload.input + workload.output);
  if (plan.prefill) {
    situation.Has("separate prefill and decode pools");
    hardware::Describe(setup.system, plan.gpus(), situation);  // KV crosses between them.
  }
  return situation;
}

}  // namespace podplan::plan
