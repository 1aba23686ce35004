#include "plan/serving/plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/format.h"

namespace podplan::plan {
namespace {

std::string PoolLabel(const Pool& pool) {
  return fmt::format("{} × {}", FormatNumber(pool.replicas), Label(pool.split));
}

}  // namespace

double PoolPins::least_gpus(int spare) const {
  const double attention = static_cast<double>(tp.value_or(cp.value_or(1))) * attention_dp.value_or(1);
  return std::max<double>(attention, ep.value_or(1)) * pp.value_or(1) * replicas.value_or(1 + spare);
}

Seconds ServingPlan::Reached(const Target& target) const {
  if (target.limit == &Aim::tpot) return tpot;
  if (target.limit == &Aim::ttft) return ttft;
  return target.limit == &Aim::tpot_p99 ? tpot_p99 : ttft_p99;
}

Aim LoadOf(const ServingPlan& plan) {
  if (plan.loop == serving::Loop::kOpen) return {.requests_per_s = plan.requests_per_s};
  return {.concurrency = static_cast<int>(plan.concurrency)};
}

std::string Refusal(const serving::ServingSetup& setup, const ServingPlan& plan) {
  std::string rule(BrokenRule(setup, plan.pool.split, RoleOfPool(plan.mode)));
  if (rule.empty() && plan.prefill) rule = BrokenRule(setup, plan.prefill->pool.split, Role::kPrefill);
  if (rule.empty() && plan.prefill) rule = BrokenPairRule(setup, plan.prefill->pool.split, plan.pool.split);
  return rule;
}

ServingJob PinnedTo(ServingJob job, const ServingPlan& plan, bool replicas) {
  const auto pins = [&](const Pool& pool, const PoolPins& old) {
    const serving::ServingSplit& split = pool.split;
    return PoolPins{split.tp, split.attention_dp, split.pp,
                    split.ep, split.cp,           replicas ? pool.replicas : old.replicas};
  };
  job.mode = plan.mode;
  job.pins = pins(plan.pool, job.pins);
  if (plan.prefill) job.prefill_pins = pins(plan.prefill->pool, job.prefill_pins);
  return job;
}

std::string Label(const serving::ServingSplit& split) {
  std::string label = fmt::format("TP{}", split.tp);
  for (const auto& [name, size] :
       {std::pair{"DP", split.attention_dp}, {"EP", split.ep}, {"PP", split.pp}, {"CP", split.cp}}) {
    if (size > 1) label += fmt::format(" {}{}", name, size);
  }
  return label;
}

std::string Label(const ServingPlan& plan) {
  if (plan.mode == Mode::kAggregated) return PoolLabel(plan.pool);
  if (!plan.prefill) return fmt::format("{} {}", PoolLabel(plan.pool), kModes[plan.mode]);
  return fmt::format("{} prefill + {} decode", PoolLabel(plan.prefill->pool), PoolLabel(plan.pool));
}

}  // namespace podplan::plan
