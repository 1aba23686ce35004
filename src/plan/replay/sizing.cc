#include "plan/replay/sizing.h"

#include <algorithm>

#include "plan/replay/deployment.h"
#include "plan/serving/splits.h"

namespace podplan::plan {
namespace {

using serving::Delay;

// Growth stops once requests hardly wait for the pool that grew, and half as many replicas again bring the targets no
// nearer than this.
constexpr double kLeastProgress = 0.03;
constexpr Seconds kNoQueue{1};

// How often replicas are moved from one pool to the other, once there is no room for more.
constexpr int kMostTrades = 2;

bool WaitsForRoom(const serving::ReplayScore& score) {
  const serving::Delays& slowest = score.slowest_to_start;
  return slowest[Delay::kKvRoom] + slowest[Delay::kSequenceCap] > slowest[Delay::kOtherPrompts];
}

}  // namespace

bool BetterTrial(const ReplayTrial& a, const ReplayTrial& b) {
  const auto rank = [](const ReplayTrial& trial) {
    const auto& [plan, score, confidence] = trial;
    const auto burden = std::tuple(plan.gpus(), confidence.basis, plan.prefill.has_value());
    return std::tuple(!score.meets_targets(), score.refused, score.meets_targets() ? burden : decltype(burden)(),
                      score.strain);
  };
  return rank(a) < rank(b);
}

bool ReplaySizer::Adjustable(Side side) const {
  return side == &Counts::pool ? !question_.job.pins.replicas : guess_.prefill && !question_.job.prefill_pins.replicas;
}

ServingPlan ReplaySizer::PlanWith(Counts counts) const {
  ServingPlan plan = guess_;
  plan.pool.replicas = counts.pool + question_.job.spare;
  if (plan.prefill) {
    plan.prefill->pool.replicas = counts.prefill + question_.job.spare;
  } else if (Adjustable(&Counts::pool)) {
    plan.pool.stranded = StrandedGpus(question_.job.system, plan.pool.split.gpus(), plan.pool.replicas);
  }
  return plan;
}

const ReplayTrial& ReplaySizer::Try(Counts counts) {
  if (const auto known = trials_.find(counts); known != trials_.end()) return known->second;
  ++replays_;
  const ServingPlan plan = PlanWith(counts);
  const auto report = [&, task = "Replaying on " + Label(plan)](double done) {
    if (progress_) progress_(task, done);
  };
  serving::Replayed replayed = serving::Replay(question_.trace, DeploymentOf(question_, setup_, plan), report);
  return trials_[counts] = {plan, serving::Score(question_.trace, std::move(replayed), question_.targets),
                            ConfidenceIn(setup_, question_.job.workload, plan)};
}

// The nearest counts that fit, in about the same proportion.
std::optional<ReplaySizer::Counts> ReplaySizer::Squeezed(const Counts counts) const {
  Counts fewer = counts;
  while (!Fits(fewer)) {
    const bool pool = Adjustable(&Counts::pool) && fewer.pool > 1;
    const bool prefill = Adjustable(&Counts::prefill) && fewer.prefill > 1;
    if (!pool && !prefill) return std::nullopt;
    const bool pool_is_ahead = 1.0 * fewer.pool * counts.prefill >= 1.0 * fewer.prefill * counts.pool;
    --(pool && (!prefill || pool_is_ahead) ? fewer.pool : fewer.prefill);
  }
  return fewer;
}

// A decode pool that is too small shows as slow tokens, or as requests that wait for its room.
ReplaySizer::Side ReplaySizer::Lacking(const serving::ReplayScore& score) const {
  const bool decoding = !guess_.prefill || question_.targets.tpot.Strain(score.tpot) > 1 || WaitsForRoom(score);
  return decoding ? &Counts::pool : &Counts::prefill;
}

// Half as many again in the pool that lacks them or, with no room for even one, one at the other pool's expense.
std::optional<ReplaySizer::Counts> ReplaySizer::Grown(Counts counts) {
  const Side side = Lacking(Try(counts).score);
  const Side other = side == &Counts::pool ? &Counts::prefill : &Counts::pool;
  if (!Adjustable(side)) return std::nullopt;
  Counts more = counts;
  more.*side += std::max(1, counts.*side / 2);
  while (!Fits(more) && more.*side > counts.*side + 1) --(more.*side);
  while (!Fits(more) && Adjustable(other) && more.*other > 1) --(more.*other);
  return Fits(more) && !trials_.contains(more) ? std::optional(more) : std::nullopt;
}

// From counts that meet the targets: ever larger steps down until one misses, and then bisection.
ReplaySizer::Counts ReplaySizer::Trimmed(Counts counts, Side side) {
  if (!Adjustable(side)) return counts;
  int too_few = 0;
  for (const auto& [tried, trial] : trials_) {
    Counts alike = tried;
    alike.*side = counts.*side;
    if (alike == counts && tried.*side < counts.*side && !trial.score.meets_targets())
      too_few = std::max(too_few, tried.*side);
  }
  for (int step = 1; counts.*side - too_few > 1; step *= 2) {
    Counts fewer = counts;
    fewer.*side -= too_few > 0 ? (counts.*side - too_few) / 2 : std::min(step, counts.*side / 2);
    if (Try(fewer).score.meets_targets()) {
      counts = fewer;
    } else {
      too_few = fewer.*side;
    }
  }
  return counts;
}

std::optional<ReplayTrial> ReplaySizer::Size(const ServingPlan& guess, int most_gpus) {
  guess_ = guess;
  most_gpus_ = most_gpus;
  trials_.clear();
  const int spare = question_.job.spare;
  std::optional<Counts> counts =
      Squeezed({guess.pool.replicas - spare, guess.prefill ? guess.prefill->pool.replicas - spare : 0});
  if (!counts) return std::nullopt;

  for (int trades = 0; !Try(*counts).score.meets_targets() && Try(*counts).score.refused == 0;) {
    const Counts before = *counts;
    counts = Grown(before);
    if (!counts) break;
    if ((counts->pool < before.pool || counts->prefill < before.prefill) && ++trades > kMostTrades) break;
    const serving::ReplayScore& score = Try(*counts).score;
    const bool queues =
        score.queueing.p99 > kNoQueue && (!guess_.prefill || counts->prefill > before.prefill || WaitsForRoom(score));
    const bool stalled = !queues && score.strain > Try(before).score.strain * (1 - kLeastProgress);
    if (stalled && !score.meets_targets()) break;
  }
  if (counts && trials_.contains(*counts) && Try(*counts).score.meets_targets()) {
    Trimmed(Trimmed(*counts, &Counts::pool), &Counts::prefill);
  }
  return std::ranges::min_element(trials_, BetterTrial,
                                  [](const auto& entry) -> const ReplayTrial& { return entry.second; })
      ->second;
}

}  // namespace podplan::plan
