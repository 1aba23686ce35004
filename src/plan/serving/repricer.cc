#include "plan/serving/repricer.h"

#include <utility>

#include "plan/serving/search.h"

namespace podplan::plan {

Repricer::Repricer(ServingJob job, const Aim& aim, const ServingPlan& plan)
    : job_(std::move(job)),
      load_(aim.has_load() ? aim : LoadOf(plan)),
      replicas_(plan.pool.replicas - job_.spare),
      prefill_replicas_(plan.prefill ? plan.prefill->pool.replicas - job_.spare : replicas_),
      setup_(SetupOf(job_)),
      pricer_(job_, setup_) {
  serving::Communicators communicators(setup_);
  (plan.decodes() ? decoder_ : prefiller_).emplace(communicators, plan.pool.split, RoleOfPool(plan.mode));
  if (plan.prefill) prefiller_.emplace(communicators, plan.prefill->pool.split, Role::kPrefill);
}

ServingPlan Repricer::Price(const evidence::Constants& constants) {
  setup_.constants = serving::ReadServingConstants(constants, setup_.engine, setup_.system.gpu());
  std::optional<Decoder> decoder;
  std::optional<Prefiller> prefiller;
  const Layout layout{decoder_ ? &decoder.emplace(*decoder_, job_.workload) : nullptr, replicas_,
                      prefiller_ ? &prefiller.emplace(*prefiller_, job_.workload) : nullptr, prefill_replicas_};
  return pricer_.Describe(layout, Under(pricer_.Deploy(layout), load_).value_or(serving::Service()));
}

}  // namespace podplan::plan
