#include "plan/serving/confidence.h"

#include <fmt/core.h>

#include <algorithm>

#include "hardware/situation.h"
#include "plan/compare.h"
#include "serving/engines/traits.h"
#include "serving/situation.h"

namespace podplan::plan {

evidence::Situation SituationOf(const serving::ServingSetup& setup, const serving::Workload& workload,
                                const ServingPlan& plan) {
  evidence::Situation situation = serving::SituationOf(setup, plan.pool.split, workload.input + workload.output);
  if (plan.mode == Mode::kAggregated) return situation;
  situation.kind += ".pools";
  situation.Has(fmt::format("separate prefill and decode pools under {}", TraitsOf(setup.engine).title));
  if (plan.prefill) {
    situation.Has(plan.prefill->pool.split.pp > 1 && plan.pool.split.pp == 1, "pipeline stages");
    hardware::Describe(setup.system, plan.gpus(), situation);  // KV crosses between them.
  }
  return situation;
}

Confidence ConfidenceIn(const serving::ServingSetup& setup, const serving::Workload& workload,
                        const ServingPlan& plan) {
  const evidence::Confidence confidence = serving::ConfidenceIn(setup, SituationOf(setup, workload, plan));
  return {confidence, confidence.Of("tpot_s"), confidence.Of("ttft_s")};
}

TieMargins TieMarginsOf(const serving::ServingSetup& setup) {
  const auto spread = [&](std::vector<std::string> doubts) {
    return serving::ConfidenceIn(setup, {.kind = serving::KindOf(setup), .doubts = std::move(doubts)}).Of("tpot_s");
  };
  const evidence::Spread measured = spread({});
  const evidence::Spread unmeasured = spread({"anything"});
  return {TieMargin(measured), std::max(TieMargin(unmeasured), unmeasured.high / measured.high - 1)};
}

}  // namespace podplan::plan
