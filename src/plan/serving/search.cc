#include "plan/serving/search.h"

#include <algorithm>
#include <utility>

#include "plan/serving/sizing.h"
#include "plan/serving/splits.h"
#include "serving/engines/rules.h"

namespace podplan::plan {
namespace {

// The two hand KV over alike, and `a` is at least as good at the rest.
bool Dominates(const Prefiller& a, const Prefiller& b) {
  return a.split.gpus() == b.split.gpus() && a.split.tp == b.split.tp && a.split.pp == b.split.pp &&
         a.requests_per_s >= b.requests_per_s && a.latency <= b.latency;
}

// The score that a further plan must reach to be kept.
double Bar(const std::vector<ServingPlan>& ranked, const Wanted& wanted) {
  if (ranked.size() < wanted.count) return wanted.least_score;
  const double tied = ranked.front().score / (1 + wanted.margin);
  return std::max(wanted.least_score, std::min(tied, ranked[wanted.count - 1].score));
}

void Insert(const ServingPlan& plan, const Wanted& wanted, std::vector<ServingPlan>& ranked) {
  ranked.insert(std::ranges::find_if(ranked, [&](const ServingPlan& other) { return BetterPlan(plan, other); }), plan);
  while (ranked.size() > wanted.count && !Reaches(ranked.back().score * (1 + wanted.margin), ranked.front().score)) {
    ranked.pop_back();
  }
}

}  // namespace

serving::ServingSetup SetupOf(const ServingJob& job) {
  serving::ServingSetup setup =
      serving::MakeServingSetup(job.model, job.system, job.engine, job.serving_constants, job.collective_constants);
  setup.settings = job.settings;
  return setup;
}

ServingSearch::ServingSearch(ServingJob job)
    : job_(std::move(job)), setup_(SetupOf(job_)), communicators_(setup_), pricer_(job_, setup_) {
  job_.prefill_pins.cp = 1;
  if (job_.mode == Mode::kPrefill) job_.pins.cp = 1;
  splits_ = EnumerateSplits(setup_, job_.pins, job_.gpus);
  if (job_.mode == Mode::kPrefill) {
    AddPrefillers(splits_);
    return;
  }
  if (job_.mode.value_or(Mode::kDisaggregated) == Mode::kDisaggregated) {
    AddPrefillers(EnumerateSplits(setup_, job_.prefill_pins, job_.gpus - 1));
  }
  // Plans of one pool come first: they are the quicker to size, and set a bar for the rest.
  for (const Mode mode : {Mode::kAggregated, Mode::kDisaggregated, Mode::kDecode}) {
    if (job_.mode ? mode != job_.mode : mode == Mode::kDecode) continue;
    for (const serving::ServingSplit& split : splits_) {
      if (mode == Mode::kDisaggregated && !(split.gpus() < job_.gpus && SharesNodes(job_, split, job_.pins))) continue;
      if (!BrokenRule(setup_, split, RoleOfPool(mode)).empty()) continue;
      const serving::Replica replica = ReplicaOf(split, RoleOfPool(mode));
      if (serving::KvRoom(replica, job_.workload) > 0) decoders_.emplace_back(replica, job_.workload);
    }
  }
}

void ServingSearch::AddPrefillers(const std::vector<serving::ServingSplit>& splits) {
  std::vector<Prefiller> all;
  for (const serving::ServingSplit& split : splits) {
    if (job_.mode != Mode::kPrefill && !SharesNodes(job_, split, job_.prefill_pins)) continue;
    if (!BrokenRule(setup_, split, Role::kPrefill).empty()) continue;
    const serving::Replica replica = ReplicaOf(split, Role::kPrefill);
    // Each group and stage must hold a prompt of its own.
    const int prompts = replica.MostSequences(job_.workload.longest_input());
    if (prompts >= split.attention_dp * split.pp) all.emplace_back(replica, job_.workload);
  }
  std::ranges::stable_sort(all, std::greater(), &Prefiller::per_gpu);
  for (const Prefiller& prefiller : all) {
    const auto dominates = [&](const Prefiller& kept) { return Dominates(kept, prefiller); };
    if (std::ranges::none_of(prefillers_, dominates)) prefillers_.push_back(prefiller);
  }
}

serving::Replica ServingSearch::ReplicaOf(const serving::ServingSplit& split, Role role) {
  return {communicators_, split, role};
}

Mode ServingSearch::ModeOf(const Decoder& decoder) const {
  return decoder.prefills() ? Mode::kAggregated : job_.mode.value_or(Mode::kDisaggregated);
}

std::vector<ServingPlan> ServingSearch::Rank(const Aim& aim, const Wanted& wanted) {
  std::vector<ServingPlan> ranked;
  const auto size = [&](const serving::ServingSplit& split, Mode mode, const auto& enter) {
    if ((wanted.first_found && !ranked.empty()) || (wanted.family && !wanted.family(split, mode))) return;
    Contest contest(pricer_, aim, Bar(ranked, wanted));
    enter(contest);
    deployments_ += contest.entered();
    if (const std::optional<ServingPlan> plan = contest.Winner()) Insert(*plan, wanted, ranked);
  };
  std::optional<std::vector<Feeder>> feeders;
  for (const Decoder& decoder : decoders_) {
    if (job_.progress)
      job_.progress(static_cast<double>(&decoder - decoders_.data()) / static_cast<double>(decoders_.size()));
    const Mode mode = ModeOf(decoder);
    size(decoder.split, mode, [&](Contest& contest) {
      if (mode != Mode::kDisaggregated) return SizeOnePool(contest, decoder);
      if (!feeders) feeders = FeedersOf(pricer_, prefillers_, aim);
      SizeTwoPools(contest, decoder, *feeders);
    });
  }
  if (job_.mode != Mode::kPrefill) return ranked;
  for (const Prefiller& prefiller : prefillers_) {
    size(prefiller.split, Mode::kPrefill, [&](Contest& contest) { SizeOnePool(contest, prefiller); });
  }
  return ranked;
}

std::optional<ServingPlan> ServingSearch::Best(const Aim& aim, const PlanFamily& family) {
  const std::vector<ServingPlan> plans = Rank(aim, {.family = family});
  return plans.empty() ? std::nullopt : std::optional(plans.front());
}

std::optional<ServingPlan> ServingSearch::Estimate(const Aim& aim) {
  if (splits_.size() != 1 || !job_.pins.tp) return std::nullopt;
  const serving::ServingSplit& split = splits_.front();
  const Mode mode = job_.mode.value_or(Mode::kAggregated);
  // With a rate and GPUs to spare, the number of replicas is what was asked.
  const bool counted = mode == Mode::kDisaggregated || (aim.requests_per_s && job_.gpus == kOpenBudget);
  const int replicas = ReplicaCounts(job_, aim, split, job_.pins.replicas, job_.gpus).most;
  if (replicas < 1 || (counted && !job_.pins.replicas)) return std::nullopt;
  const auto price = [&](const Layout& layout) {
    const serving::Deployment deployment = pricer_.Deploy(layout);
    return pricer_.Describe(layout, aim.requests_per_s
                                        ? serving::ServeRate(deployment, *aim.requests_per_s)
                                        : serving::ServeUsers(deployment, aim.concurrency.value_or(replicas)));
  };
  const serving::Replica replica = ReplicaOf(split, RoleOfPool(mode));
  if (mode == Mode::kPrefill) {
    const Prefiller prefiller(replica, job_.workload);
    return price({.prefiller = &prefiller, .prefill_replicas = replicas});
  }
  const Decoder decoder(replica, job_.workload);
  if (mode != Mode::kDisaggregated) return price({&decoder, replicas});

  const int left = job_.gpus - pricer_.Gpus({&decoder, replicas});
  std::vector<Prefiller> prefillers = prefillers_;
  if (const auto splits = EnumerateSplits(setup_, job_.prefill_pins, left); !splits.empty()) {
    prefillers.emplace_back(ReplicaOf(splits.back(), Role::kPrefill), job_.workload);  // In case no other will do.
  }
  for (const Prefiller& prefiller : prefillers) {
    const auto [least, most] = ReplicaCounts(job_, aim, prefiller.split, job_.prefill_pins.replicas, left);
    if (least <= most) return price({&decoder, replicas, &prefiller, most});
  }
  return std::nullopt;
}

std::int64_t ServingSearch::evaluated() const {
  std::int64_t count = deployments_;
  for (const Decoder& decoder : decoders_) count += static_cast<std::int64_t>(decoder.priced());
  return count;
}

}  // namespace podplan::plan
