#include "plan/replay/answer.h"

#include <algorithm>
#include <set>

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
constexpr std::size_t kMostAggregated = 4;  // For each aim, as is the next.
constexpr std::size_t kMostPooled = 2;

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

auto KindOf(const ServingPlan& plan) {
  const serving::ServingSplit& split = plan.pool.split;
  return std::tuple(split.tp, split.attention_dp, split.pp, plan.prefill ? plan.prefill->pool.split.tp : 0);
}

// Gathers finalists whose replicas hold a request of `longest` tokens.
class Shortlister {
 public:
  Shortlister(ServingSearch& search, double longest) : search_(search), longest_(longest) {}

  void Add(const Aim& aim) {
    AddBest(aim, Mode::kAggregated, kMostAggregated);
    const std::optional<ServingPlan> pooled = AddBest(aim, Mode::kDisaggregated, kMostPooled);
    if (pooled) AddQuickerPrefills(*pooled);
  }

  bool empty() const { return plans_.empty(); }

  // The fewest GPUs first, since an early success limits the rest.
  std::vector<ServingPlan> Take() {
    std::ranges::stable_sort(plans_, {}, &ServingPlan::gpus);
    return std::move(plans_);
  }

 private:
  bool Holds(const serving::ServingSplit& split, Role role) const {
    return search_.ReplicaOf(split, role).MostSequences(longest_) > 0;
  }

  void Keep(const ServingPlan& plan) {
    const bool known = std::ranges::find(plans_, KindOf(plan), KindOf) != plans_.end();
    if (!known && (!plan.prefill || Holds(plan.prefill->pool.split, Role::kPrefill))) plans_.push_back(plan);
  }

  // Of the first so many kinds. Returns the very best.
  std::optional<ServingPlan> AddBest(const Aim& aim, Mode wanted, std::size_t kinds) {
    const auto family = [&](const serving::ServingSplit& split, Mode mode) {
      return mode == wanted && Holds(split, RoleOfPool(mode));
    };
    const std::vector<ServingPlan> ranked = search_.Rank(aim, {.count = kRanked, .family = family});
    std::set<decltype(KindOf(ServingPlan()))> seen;
    for (const ServingPlan& plan : ranked) {
      if (seen.size() < kinds && seen.insert(KindOf(plan)).second) Keep(plan);
    }
    return ranked.empty() ? std::nullopt : std::optional(ranked.front());
  }

  // A trace's longest prompts are further from the mean than the formulas suppose.
  void AddQuickerPrefills(ServingPlan plan) {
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
      Keep(plan);
      if (++added == kMostQuickerPrefills) return;
    }
  }

  ServingSearch& search_;
  double longest_;
  std::vector<ServingPlan> plans_;
};

// The best at the rate of the trace's busiest minute, both within the targets and whatever the speed: the formulas
// guess at the tails, and may rule out a split that a replay passes. Failing those, whatever fits, to show how near it
// comes.
std::vector<ServingPlan> Shortlist(const ReplayQuestion& question, ServingSearch& search) {
  const Aim asked = AimAt(question);
  for (const double longest : {question.summary.longest, 1.0}) {
    Shortlister shortlist(search, longest);
    shortlist.Add(asked);
    shortlist.Add({.goal = Goal::kGpus, .requests_per_s = asked.requests_per_s});
    if (shortlist.empty()) shortlist.Add({.goal = Goal::kThroughput});
    if (!shortlist.empty()) return shortlist.Take();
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
