#include "plan/serving/choice.h"

#include <algorithm>

#include "plan/compare.h"
#include "plan/serving/contest.h"

namespace podplan::plan {
namespace {

// What an operator must set up and keep working beyond one server on one node. A second pool, with its router and its
// KV path, counts for most.
double Complexity(const ServingPlan& plan, const hardware::System& system) {
  const auto of = [&](const serving::ServingSplit& split) {
    return (system.Nodes(split.gpus()) > 1 ? 2 : 0) + (split.pp > 1 || split.cp > 1 ? 1 : 0);
  };
  return of(plan.pool.split) + (plan.prefill ? 4 + of(plan.prefill->pool.split) : 0);
}

Aim Quickest(const Aim& aim) {
  return {.goal = Goal::kLatency, .ttft = aim.ttft, .ttft_p99 = aim.ttft_p99, .concurrency = 1};
}

// False where the model, the hardware or the requests make every plan extrapolated.
bool CanBeCalibrated(const ServingSearch& search) {
  ServingPlan plainest;
  plainest.mode = search.job().mode.value_or(Mode::kAggregated);
  return ConfidenceIn(search.setup(), search.job().workload, plainest).basis == evidence::Basis::kCalibrated;
}

// First the best evidence within the wider margin, and then the simplest plan that has it within the narrower.
std::size_t Lead(const std::vector<Candidate>& candidates, TieMargins margins, const hardware::System& system) {
  std::vector<Contender> contenders;
  for (const Candidate& one : candidates)
    contenders.push_back({.score = one.plan.score, .basis = one.confidence.basis});
  const evidence::Basis firmest = contenders[Compare(contenders, margins.unlike).choice.value_or(0)].basis;
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    contenders[index].burden = Complexity(candidates[index].plan, system);
    if (contenders[index].basis != firmest) contenders[index].score = 0;
  }
  return Compare(contenders, margins.alike).choice.value_or(0);
}

}  // namespace

Choice Choose(ServingSearch& search, const Aim& aim, std::size_t count) {
  const TieMargins errors = TieMarginsOf(search.setup());
  TieMargins margins = aim.goal == Goal::kGpus ? TieMargins() : errors;
  Choice choice{aim, errors.alike};
  const double reach = CanBeCalibrated(search) ? (1 + margins.unlike) * (1 + margins.alike) - 1 : margins.alike;
  std::vector<ServingPlan> plans = search.Rank(aim, {count, reach});
  if (plans.empty() && aim.tpot_assumed) {
    margins = {};  // Where even the quickest plan is too slow, no slower one will do.
    plans = search.Rank(Quickest(aim), {count});
    if (!plans.empty()) choice.aim = Quickest(aim);
  }
  if (plans.empty()) return choice;

  std::vector<Candidate>& candidates = choice.candidates;
  for (const ServingPlan& plan : plans)
    candidates.push_back({plan, ConfidenceIn(search.setup(), search.job().workload, plan)});
  const auto lead = candidates.begin() + static_cast<std::ptrdiff_t>(Lead(candidates, margins, search.job().system));
  std::rotate(candidates.begin(), lead, lead + 1);
  candidates.resize(std::min(count, candidates.size()));
  for (Candidate& other : std::span(candidates).subspan(1)) {
    other.tie = Reaches(other.plan.score * (1 + errors.alike), candidates.front().plan.score);
  }
  return choice;
}

}  // namespace podplan::plan
