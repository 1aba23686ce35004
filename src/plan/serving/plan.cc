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

double PoolPins::least_gpus() const {
  const double attention = static_cast<double>(tp.value_or(cp.value_or(1))) * attention_dp.value_or(1);
  return std::max<double>(attention, ep.value_or(1)) * pp.value_or(1) * replicas.value_or(1);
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
  if (!plan.prefill) return PoolLabel(plan.pool);
  return fmt::format("{} prefill + {} decode", PoolLabel(plan.prefill->pool), PoolLabel(plan.pool));
}

}  // namespace podplan::plan
