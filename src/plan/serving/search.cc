#include "plan/serving/search.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/arithmetic.h"
#include "plan/serving/sizer.h"
#include "plan/serving/splits.h"

namespace podplan::plan {
namespace {

bool Dominates(const Prefiller& a, const Prefiller& b) {
  return a.split.gpus() == b.split.gpus() && a.requests_per_s >= b.requests_per_s && a.latency <= b.latency &&
         a.senders() >= b.senders();
}

}  // namespace

ServingSearch::ServingSearch(ServingJob job)
    : job_(std::move(job)),
      setup_(serving::MakeServingSetup(job_.model, job_.system, job_.engine, job_.serving_constants,
                                       job_.collective_constants)),
      paths_(job_.system, job_.pool_constants),
      splits_(EnumerateSplits(setup_, job_.pins, job_.gpus)) {
  if (!job_.opening_burst) setup_.constants.burst_share = 0;
  job_.prefill_pins.cp = 1;
  serving::Communicators communicators(setup_);
  if (job_.mode != Mode::kAggregated) AddPrefillers(communicators);
  for (const serving::ServingSplit& split : splits_) {
    if (!BrokenRule(setup_, split).empty()) continue;
    const serving::Replica replica(communicators, split);
    if (replica.MostSequences(job_.workload.longest()) == 0) continue;
    if (job_.mode != Mode::kDisaggregated) decoders_.emplace_back(replica, job_.workload, Mode::kAggregated);
    if (!prefillers_.empty() && split.gpus() < job_.gpus && BrokenRule(setup_, split, Role::kDecode).empty()) {
      decoders_.emplace_back(replica, job_.workload, Mode::kDisaggregated);
    }
  }
}

void ServingSearch::AddPrefillers(serving::Communicators& communicators) {
  for (const serving::ServingSplit& split : EnumerateSplits(setup_, job_.prefill_pins, job_.gpus)) {
    if (split.gpus() == job_.gpus || !BrokenRule(setup_, split, Role::kPrefill).empty()) continue;
    const serving::Replica replica(communicators, split);
    // Each group and stage must hold a prompt of its own.
    const int prompts = replica.MostSequences(job_.workload.longest_input());
    if (prompts >= split.attention_dp * split.pp) prefillers_.emplace_back(replica, job_.workload);
  }
  std::ranges::stable_sort(prefillers_, std::greater(), &Prefiller::per_gpu);
  // A dominated replica can win only by how the users round, which a large job does not notice.
  if (job_.gpus <= kEveryCount) return;
  for (const Prefiller& prefiller : std::exchange(prefillers_, {})) {
    const auto dominates = [&](const Prefiller& kept) { return Dominates(kept, prefiller); };
    if (std::ranges::none_of(prefillers_, dominates)) prefillers_.push_back(prefiller);
  }
}

std::vector<ServingPlan> ServingSearch::Rank(const Aim& aim, std::size_t count, const PlanFamily& family) {
  std::vector<ServingPlan> plans;
  for (Decoder& decoder : decoders_) {
    if (family && !family(decoder.split(), decoder.mode())) continue;
    Sizer sizer(job_, aim, decoder, prefillers_, paths_);
    const std::optional<ServingPlan> plan = sizer.Best(plans.size() < count ? 0 : plans.back().score);
    deployments_ += sizer.priced();
    if (!plan) continue;
    plans.insert(std::ranges::find_if(plans, [&](const ServingPlan& other) { return BetterPlan(*plan, other); }),
                 *plan);
    if (plans.size() > count) plans.pop_back();
  }
  return plans;
}

std::optional<ServingPlan> ServingSearch::Best(const Aim& aim, const PlanFamily& family) {
  const std::vector<ServingPlan> plans = Rank(aim, 1, family);
  return plans.empty() ? std::nullopt : std::optional(plans.front());
}

std::optional<ServingPlan> ServingSearch::Estimate(Aim aim) const {
  if (splits_.size() != 1 || !job_.pins.tp || aim.requests_per_s) return std::nullopt;
  const serving::ServingSplit& split = splits_.front();
  Decoder decoder(serving::Replica(setup_, split), job_.workload, job_.mode.value_or(Mode::kAggregated));
  const int replicas = job_.pins.replicas.value_or(ReplicaCounts(job_, aim, split, {}, job_.gpus).most);
  const int concurrency = aim.concurrency.value_or(replicas);
  aim.concurrency = concurrency;
  const auto price = [&](const Deployment& deployment) {
    return deployment.Under(aim, CeilDiv(concurrency, replicas));
  };
  if (decoder.mode() == Mode::kAggregated) return price(Deployment(decoder, replicas));

  if (!job_.pins.replicas) return std::nullopt;
  const int spare = job_.gpus - replicas * split.gpus();
  std::vector<Prefiller> prefillers = prefillers_;
  if (const auto splits = EnumerateSplits(setup_, job_.prefill_pins, spare); !splits.empty()) {
    prefillers.emplace_back(serving::Replica(setup_, splits.back()),
                            job_.workload);  // In case none of the others will do.
  }
  for (const Prefiller& prefiller : prefillers) {
    const auto [least, most] = ReplicaCounts(job_, aim, prefiller.split, job_.prefill_pins.replicas, spare);
    if (least <= most) return price(Deployment(decoder, replicas, prefiller, most, paths_));
  }
  return std::nullopt;
}

std::optional<ServingPlan> ServingSearch::Roomiest(const PlanFamily& family) {
  std::optional<ServingPlan> roomiest;
  for (Decoder& decoder : decoders_) {
    if (family && !family(decoder.split(), decoder.mode())) continue;
    const double replicas = std::floor(static_cast<double>(job_.gpus) / decoder.split().gpus());
    if (roomiest && decoder.room() * replicas <= roomiest->concurrency) continue;
    const auto plan = Sizer(job_, {}, decoder, prefillers_, paths_).Best(0);
    if (plan && (!roomiest || plan->concurrency > roomiest->concurrency)) roomiest = plan;
  }
  return roomiest;
}

std::int64_t ServingSearch::evaluated() const {
  std::int64_t count = deployments_;
  for (const Decoder& decoder : decoders_) count += static_cast<std::int64_t>(decoder.evaluated());
  return count;
}

}  // namespace podplan::plan
