#include "plan/replay/answer.h"

#include <algorithm>

#include "plan/serving/drafts.h"
#include "plan/serving/rivals.h"
#include "plan/serving/search.h"
#include "plan/serving/splits.h"
#include "serving/engines/rules.h"

namespace podplan::plan {
namespace {

// The formulas know nothing of bursts or of evictions, and misjudge the kinds of deployment in different ways. So the
// finalists are the best of each kind, rather than several variants of one.
constexpr std::size_t kRanked = 24;
constexpr std::size_t kMostAggregated = 5;
constexpr std::size_t kMostPooled = 3;

// Further prefill splits are tried if they take at most this share of the time of the one before over a prompt.
constexpr std::size_t kMostQuickerPrefills = 2;
constexpr double kQuicker = 0.8;

Aim AimAt(const ReplayQuestion& question) {
  const serving::ReplayTargets& targets = question.targets;
  return {.goal = Goal::kGpus,
          .ttft = targets.ttft.mean,
          .tpot = targets.tpot.mean,
          .ttft_p99 = targets.ttft.p99,
          .tpot_p99 = targets.tpot.p99,
          .requests_per_s = std::max(kLeastRate, question.summary.peak_requests_per_s)};
}

std::vector<ServingPlan> BestOfEachKind(const std::vector<ServingPlan>& ranked, std::size_t most) {
  const auto kind = [](const ServingPlan& plan) {
    return std::tuple(plan.pool.split.tp, plan.pool.split.attention_dp, plan.pool.split.pp);
  };
  std::vector<ServingPlan> kept;
  for (const ServingPlan& plan : ranked) {
    if (kept.size() < most && std::ranges::find(kept, kind(plan), kind) == kept.end()) kept.push_back(plan);
  }
  return kept;
}

// Picks among a search's plans for one aim, with or without the need to hold the trace's longest request.
class Shortlister {
 public:
  Shortlister(ServingSearch& search, const Aim& aim, double longest) : search_(search), aim_(aim), longest_(longest) {}

  // The fewest GPUs first.
  std::vector<ServingPlan> Plans() {
    std::vector<ServingPlan> plans = BestOfEachKind(Ranked(Mode::kAggregated), kMostAggregated);
    const std::vector<ServingPlan> pooled = BestOfEachKind(Ranked(Mode::kDisaggregated), kMostPooled);
    plans.insert(plans.end(), pooled.begin(), pooled.end());
    if (!pooled.empty()) AddQuickerPrefills(pooled.front(), plans);
    std::erase_if(plans, [&](const ServingPlan& plan) {
      return plan.prefill && !Holds(plan.prefill->pool.split, Role::kPrefill);
    });
    std::ranges::stable_sort(plans, {}, &ServingPlan::gpus);
    return plans;
  }

 private:
  bool Holds(const serving::ServingSplit& split, Role role) const {
    return search_.ReplicaOf(split, role).MostSequences(longest_) > 0;
  }

  std::vector<ServingPlan> Ranked(Mode wanted) const {
    const auto family = [&](const serving::ServingSplit& split, Mode mode) {
      return mode == wanted && Holds(split, RoleOfPool(mode));
    };
    return search_.Rank(aim_, {.count = kRanked, .family = family});
  }

  // A trace's longest prompts are further from the mean than the formulas suppose.
  void AddQuickerPrefills(ServingPlan plan, std::vector<ServingPlan>& plans) const {
    const int gpus = plan.prefill->pool.gpus();
    std::size_t added = 0;
    for (const Prefiller& prefiller : search_.prefillers()) {
      PrefillPool& prefill = *plan.prefill;
      const bool better = prefiller.latency < prefill.prefill * kQuicker || !Holds(prefill.pool.split, Role::kPrefill);
      if (!better || !Holds(prefiller.split, Role::kPrefill) ||
          !serving::BrokenPairRule(search_.setup(), prefiller.split, plan.pool.split).empty()) {
        continue;
      }
      const int replicas = std::max(1 + search_.job().spare, gpus / prefiller.split.gpus());
      prefill.pool = {prefiller.split, search_.job().prefill_pins.replicas.value_or(replicas)};
      prefill.prefill = prefiller.latency;
      plans.push_back(plan);
      if (++added == kMostQuickerPrefills) return;
    }
  }

  ServingSearch& search_;
  const Aim& aim_;
  double longest_;
};

// By the trace's busiest minute. Where the formulas find nothing, they are asked for less and less, since a replay
// may still pass, and otherwise shows how near a deployment comes.
std::vector<ServingPlan> Shortlist(const ReplayQuestion& question, ServingSearch& search) {
  const Aim asked = AimAt(question);
  const Aim any_speed{.goal = Goal::kGpus, .requests_per_s = asked.requests_per_s};
  const Aim any_load{.goal = Goal::kThroughput};
  for (const double longest : {question.summary.longest, 1.0}) {
    for (const Aim& aim : {asked, any_speed, any_load}) {
      if (std::vector<ServingPlan> plans = Shortlister(search, aim, longest).Plans(); !plans.empty()) return plans;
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
  answer.refusal = Refusal(*answer.setup, answer.finalists.front().plan);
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
