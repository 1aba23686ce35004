#include "plan/serving/choice.h"

#include <algorithm>
#include <limits>
#include <span>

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

std::vector<Candidate> Judged(const ServingSearch& search, const std::vector<ServingPlan>& plans) {
  std::vector<Candidate> candidates;
  candidates.reserve(plans.size());
  for (const ServingPlan& plan : plans)
    candidates.push_back({plan, ConfidenceIn(search.setup(), search.job().workload, plan)});
  return candidates;
}

// Adds the calibrated plans that score less than all the candidates, and still `least_score`.
void AddCalibrated(ServingSearch& search, const Aim& aim, double least_score, std::vector<Candidate>& candidates) {
  // Where the plainest plan of a mode is extrapolated, all are.
  std::vector<Mode> modes;
  for (const Mode mode : {Mode::kAggregated, search.job().mode.value_or(Mode::kDisaggregated)}) {
    ServingPlan plainest;
    plainest.mode = mode;
    if (Judged(search, {plainest}).front().confidence.basis == evidence::Basis::kCalibrated) modes.push_back(mode);
  }
  const PlanFamily unlisted = [&](const serving::ServingSplit& split, Mode mode) {
    return std::ranges::count(modes, mode) > 0 && std::ranges::none_of(candidates, [&](const Candidate& one) {
             return one.plan.mode == mode && one.plan.pool.split == split;
           });
  };
  const Wanted all{.count = std::numeric_limits<std::size_t>::max(), .least_score = least_score, .family = unlisted};
  for (const Candidate& one : Judged(search, search.Rank(aim, all))) {
    if (one.confidence.basis == evidence::Basis::kCalibrated) candidates.push_back(one);
  }
}

// First the best evidence within the wider margin, and then the simplest plan that has it within the narrower.
std::size_t Lead(const std::vector<Candidate>& candidates, TieMargins margins, const hardware::System& system) {
  std::vector<Contender> contenders;
  contenders.reserve(candidates.size());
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
  std::vector<ServingPlan> plans = search.Rank(aim, {count, margins.alike});
  if (plans.empty() && aim.tpot_assumed) {
    margins = {};  // Where even the quickest plan is too slow, no slower one will do.
    plans = search.Rank(Quickest(aim), {count});
    if (!plans.empty()) choice.aim = Quickest(aim);
  }
  if (plans.empty()) return choice;

  std::vector<Candidate>& candidates = choice.candidates = Judged(search, plans);
  if (candidates.front().confidence.basis == evidence::Basis::kExtrapolated && margins.unlike > 0) {
    AddCalibrated(search, aim, plans.front().score / (1 + margins.unlike) / (1 + margins.alike), candidates);
  }
  const auto lead = candidates.begin() + static_cast<std::ptrdiff_t>(Lead(candidates, margins, search.job().system));
  std::rotate(candidates.begin(), lead, lead + 1);
  candidates.resize(std::min(count, candidates.size()));
  for (Candidate& other : std::span(candidates).subspan(1)) {
    other.tie = Reaches(other.plan.score * (1 + errors.alike), candidates.front().plan.score);
  }
  return choice;
}

}  // namespace podplan::plan
