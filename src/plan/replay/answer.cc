#include "plan/replay/answer.h"

#include <algorithm>

#include "plan/serving/drafts.h"
#include "plan/serving/rivals.h"
#include "plan/serving/search.h"
#include "plan/serving/splits.h"

namespace podplan::plan {
namespace {

// The formulas know nothing of bursts or of evictions, and misjudge the kinds of deployment in different ways. So the
// finalists are the best of each kind, rather than several variants of one.
constexpr std::size_t kRanked = 40;
constexpr std::size_t kMostFinalists = 6;
constexpr std::size_t kMostPooledFinalists = 2;

Aim AimAt(const ReplayQuestion& question) {
  const serving::ReplayTargets& targets = question.targets;
  return {.goal = Goal::kGpus,
          .ttft = targets.ttft.mean,
          .tpot = targets.tpot.mean,
          .ttft_p99 = targets.ttft.p99,
          .tpot_p99 = targets.tpot.p99,
          .requests_per_s = std::max(kLeastRate, question.summary.peak_requests_per_s)};
}

bool SameKind(const ServingPlan& a, const ServingPlan& b) {
  const auto kind = [](const ServingPlan& plan) {
    const serving::ServingSplit& split = plan.pool.split;
    return std::tuple(plan.mode, split.tp, split.attention_dp, split.pp);
  };
  return kind(a) == kind(b);
}

std::vector<ServingPlan> Varied(const std::vector<ServingPlan>& ranked) {
  std::vector<ServingPlan> finalists;
  std::size_t pooled = 0;
  const bool all_pooled = std::ranges::all_of(ranked, [](const ServingPlan& plan) { return plan.prefill.has_value(); });
  for (const ServingPlan& plan : ranked) {
    if (finalists.size() == kMostFinalists) break;
    if (std::ranges::any_of(finalists, [&](const ServingPlan& kept) { return SameKind(kept, plan); })) continue;
    if (plan.prefill && !all_pooled && ++pooled > kMostPooledFinalists) continue;
    finalists.push_back(plan);
  }
  return finalists;
}

// By the trace's busiest minute. Where the formulas find nothing, they are asked for less and less, since a replay
// may still pass, and otherwise shows how near a deployment comes.
std::vector<ServingPlan> Shortlist(const ReplayQuestion& question, ServingSearch& search) {
  const Aim asked = AimAt(question);
  const Aim any_speed{.goal = Goal::kGpus, .requests_per_s = asked.requests_per_s};
  const Aim any_load{.goal = Goal::kThroughput};
  const auto holds_longest = [&](const serving::ServingSplit& split, Role role) {
    return search.ReplicaOf(split, role).MostSequences(question.summary.longest) > 0;
  };
  const PlanFamily roomy = [&](const serving::ServingSplit& split, Mode mode) {
    return holds_longest(split, RoleOfPool(mode));
  };
  for (const bool only_roomy : {true, false}) {
    for (const Aim& aim : {asked, any_speed, any_load}) {
      std::vector<ServingPlan> ranked =
          search.Rank(aim, {.count = kRanked, .family = only_roomy ? roomy : PlanFamily()});
      std::erase_if(ranked, [&](const ServingPlan& plan) {
        return only_roomy && plan.prefill && !holds_longest(plan.prefill->pool.split, Role::kPrefill);
      });
      if (!ranked.empty()) return Varied(ranked);
    }
  }
  const std::optional<ServingPlan> pinned = search.Estimate({});
  const bool loads = pinned && search.ReplicaOf(pinned->pool.split, RoleOfPool(pinned->mode)).MostSequences(1) > 0;
  return loads ? std::vector{*pinned} : std::vector<ServingPlan>();
}

}  // namespace

ReplayAnswer Answer(const ReplayQuestion& question, const ReplayProgress& progress) {
  ServingSearch search(WithBestLength(question.job, AimAt(question)));
  ReplayAnswer answer{.setup = std::make_shared<const serving::ServingSetup>(search.setup())};
  ReplaySizer sizer(question, *answer.setup, progress);
  int most_gpus = question.job.gpus;
  for (const ServingPlan& guess : Shortlist(question, search)) {
    std::optional<ReplayTrial> trial = sizer.Size(guess, most_gpus);
    if (!trial) continue;
    if (trial->score.meets_targets()) most_gpus = trial->plan.gpus();
    answer.finalists.push_back(std::move(*trial));
  }
  answer.replays = sizer.replays();
  if (answer.finalists.empty()) {
    answer.limit = Obstacle(search, AimAt(question));
    return answer;
  }
  std::ranges::stable_sort(answer.finalists, BetterTrial);
  const ServingPlan& best = answer.finalists.front().plan;
  answer.refusal = Refusal(*answer.setup, best);
  answer.confidence = ConfidenceIn(*answer.setup, question.job.workload, best);
  return answer;
}

OffloadWorth WorthOfOffload(const ReplayQuestion& question, const ReplayAnswer& answer,
                            const ReplayProgress& progress) {
  ReplayQuestion open = question;
  const bool counted = question.job.pins.replicas || question.job.prefill_pins.replicas;
  open.job.pins.replicas.reset();
  open.job.prefill_pins.replicas.reset();
  open.job.gpus = std::max(open.job.gpus, std::min(kOpenBudget, open.job.system.MostGpus()));
  const auto fewest = [](const ReplayAnswer& found) {
    return found.works() ? std::optional(found.finalists.front()) : std::nullopt;
  };
  OffloadWorth worth{.with = fewest(counted || !answer.works() ? Answer(open, progress) : answer)};
  open.offload.reset();
  worth.without = fewest(Answer(open, progress));
  return worth;
}

std::size_t Cheapest(const std::vector<ReplayAnswer>& answers, const std::vector<double>& prices) {
  const auto rank = [&](std::size_t index) {
    const ReplayAnswer& answer = answers[index];
    if (answer.finalists.empty()) return std::pair(2, 0.0);
    const ReplayTrial& best = answer.finalists.front();
    return answer.works() ? std::pair(0, best.plan.gpus() * (prices.empty() ? 1 : prices[index]))
                          : std::pair(1, best.score.strain);
  };
  std::size_t cheapest = 0;
  for (std::size_t index = 1; index < answers.size(); ++index) {
    if (rank(index) < rank(cheapest)) cheapest = index;
  }
  return cheapest;
}

}  // namespace podplan::plan
