#include "plan/serving/drafts.h"

#include <algorithm>

#include "plan/serving/search.h"
#include "plan/serving/sizing.h"

namespace podplan::plan {
namespace {

constexpr int kMostDraftTokens = 5;  // No published acceptance length goes further.

ServingJob Drafting(ServingJob job, int tokens) {
  job.settings.speculation.draft_tokens = tokens;
  if (tokens == 0) job.settings.speculation = {};
  return job;
}

DraftLength TryLength(const ServingJob& job, const Aim& aim, int tokens) {
  ServingSearch search(Drafting(job, tokens));
  std::optional<ServingPlan> plan = search.Best(aim);
  return {tokens, search.setup().tokens_per_pass(), plan ? plan : search.Estimate(aim)};
}

}  // namespace

std::vector<DraftLength> DraftLengths(const ServingJob& job, const Aim& aim) {
  const serving::Speculation& asked = job.settings.speculation;
  if (asked.method == serving::Drafter::kNone) return {};
  std::vector<DraftLength> lengths = {TryLength(job, aim, 0)};
  for (int tokens = asked.on() ? asked.draft_tokens : 1; tokens <= (asked.on() ? asked.draft_tokens : kMostDraftTokens);
       ++tokens) {
    lengths.push_back(TryLength(job, aim, tokens));
  }
  return lengths;
}

ServingJob WithBestLength(ServingJob job, const std::vector<DraftLength>& lengths) {
  if (lengths.empty()) return job;
  const auto best = std::min_element(
      lengths.begin() + 1, lengths.end(),
      [](const DraftLength& a, const DraftLength& b) { return a.plan && (!b.plan || BetterPlan(*a.plan, *b.plan)); });
  return Drafting(std::move(job), best->tokens);
}

ServingJob WithBestLength(ServingJob job, const Aim& aim) {
  if (job.settings.speculation.on()) return job;
  const std::vector<DraftLength> lengths = DraftLengths(job, aim);
  return WithBestLength(std::move(job), lengths);
}

DraftPayoff PayoffOf(const ServingJob& job, const ServingPlan& plan) {
  const serving::ServingSetup drafting = SetupOf(job);
  const serving::ServingSetup plain = SetupOf(Drafting(job, 0));
  const Role role = RoleOfPool(plan.mode);
  const serving::LoadCurve with(serving::Replica(drafting, plan.pool.split, role), job.workload);
  const serving::LoadCurve without(serving::Replica(plain, plan.pool.split, role), job.workload);
  const auto at = [&](int running) {
    return DraftPayoff::Point{running, with.At(running, plan.loop).tpot, without.At(running, plan.loop).tpot};
  };
  const auto no_quicker = [&](int running) { return at(running).with >= at(running).without; };

  DraftPayoff payoff;
  for (int before = 0; before < with.slots(); before = payoff.points.back().running) {
    const int running = std::min(with.slots(), std::max(1, 2 * before));
    payoff.points.push_back(at(running));
    if (!payoff.break_even && no_quicker(running)) payoff.break_even = LeastCount({before + 1, running}, no_quicker);
  }
  return payoff;
}

}  // namespace podplan::plan
