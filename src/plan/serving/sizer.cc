#include "plan/serving/sizer.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "plan/serving/splits.h"

namespace podplan::plan {
namespace {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

// Scores this close are equal but for rounding.
constexpr double kRounding = 1e-9;

// With no load to carry, the cheapest plan is a unit to be repeated. Its decode pool may reach the larger of these.
constexpr int kUnitReplicas = 8;
constexpr int kUnitGpus = 64;

bool Reaches(double score, double bar) { return score >= bar * (1 - kRounding); }

int StepFrom(int count) { return count <= kEveryCount ? 1 : count * 2 / kEveryCount; }

int CountFrom(double count, Counts counts) {
  return static_cast<int>(
      std::clamp<double>(std::ceil(count * (1 - kRounding)), counts.least, std::max(counts.least, counts.most + 1)));
}

double Score(const ServingJob& job, Goal goal, double requests_per_s, double gpus, Seconds latency) {
  if (goal == Goal::kLatency) return 1 / latency.value();
  if (goal == Goal::kGpus) return 1 / gpus;
  return requests_per_s / (goal == Goal::kCost ? gpus : job.gpus);
}

}  // namespace

bool BetterPlan(const ServingPlan& a, const ServingPlan& b) {
  if (!Reaches(a.score, b.score) || !Reaches(b.score, a.score)) return a.score > b.score;
  return std::tuple(a.latency, a.gpus()) < std::tuple(b.latency, b.gpus());
}

Counts ReplicaCounts(const ServingJob& job, const Aim& aim, const serving::ServingSplit& split, std::optional<int> pin,
                     int gpus) {
  if (pin) return {*pin, std::min(*pin, gpus / split.gpus())};
  const int most = std::min(MostReplicas(job.system, split.gpus(), job.gpus), gpus / split.gpus());
  return {1, std::min(most, aim.concurrency.value_or(most))};
}

std::optional<ServingPlan> Sizer::Best(double bar) {
  bar_ = bar;
  if (!FindMostUsers()) return std::nullopt;
  if (decoder_.mode() == Mode::kAggregated) {
    SizeAggregated();
  } else {
    SizeDisaggregated();
  }
  return best_;
}

bool Sizer::CouldReach(double requests_per_s, double gpus, Seconds latency) const {
  return Reaches(Score(job_, aim_.goal, requests_per_s, gpus, latency), bar_);
}

// Whether a plan could reach the bar if its replicas ran at these rates and no GPU were left over.
bool Sizer::Promising(double decode_rate, double prefill_rate_per_gpu) const {
  if (aim_.goal == Goal::kLatency || (aim_.goal == Goal::kGpus && aim_.concurrency)) return true;
  const double gpus_per_rate = decoder_.split().gpus() / decode_rate + 1 / prefill_rate_per_gpu;
  const double requests_per_s = aim_.requests_per_s.value_or(job_.gpus / gpus_per_rate);
  return CouldReach(requests_per_s, requests_per_s * gpus_per_rate);
}

// False if no users meet the targets, or too few to reach the bar.
bool Sizer::FindMostUsers() {
  const double prefill_rate =
      decoder_.mode() == Mode::kAggregated ? kUnlimited : kMostPrefillUtilisation * prefillers_.front().per_gpu();
  int beyond = decoder_.room() + 1;
  for (int users = decoder_.room(); users > most_users_; users = (most_users_ + beyond) / 2) {
    const serving::ServingRates& rates = decoder_.At(users);
    if (aim_.Allows(rates.ttft, rates.tpot)) {
      most_users_ = users;
    } else if (Promising(rates.requests_per_s, prefill_rate)) {
      beyond = users;
    } else {
      return false;
    }
  }
  return most_users_ > 0 && Promising(decoder_.At(most_users_).requests_per_s, prefill_rate);
}

// Those that could carry the load, where each request spends `prefill` in another pool.
Counts Sizer::DecodeReplicas(Seconds prefill) {
  Counts counts = ReplicaCounts(job_, aim_, decoder_.split(), job_.pins.replicas, job_.gpus);
  counts.least = CountFrom(aim_.concurrency ? *aim_.concurrency / decoder_.Concurrency(most_users_, prefill)
                                            : aim_.requests_per_s.value_or(0) / decoder_.At(most_users_).requests_per_s,
                           counts);
  return counts;
}

Sizer::Ceiling Sizer::CeilingOf(int replicas, Seconds least_prefill, Seconds most_prefill) {
  double requests_per_s = aim_.requests_per_s.value_or(replicas * decoder_.At(most_users_).requests_per_s);
  int users = 1;
  if (aim_.concurrency) {
    users = decoder_.UsersForConcurrency(static_cast<double>(*aim_.concurrency) / replicas, most_prefill);
    requests_per_s = std::min(requests_per_s, *aim_.concurrency / (decoder_.Stay(users) + least_prefill).value());
  } else if (aim_.goal == Goal::kLatency) {
    users = decoder_.UsersForRate(requests_per_s / replicas, most_users_);
  }
  return {requests_per_s, least_prefill + GenerationTime(job_.workload, decoder_.At(users).tpot)};
}

// The users of one prefill replica at which their opening burst alone misses the TTFT target.
double Sizer::MostUsersOf(const Prefiller& prefiller) const {
  if (!aim_.ttft || prefiller.burst == Seconds()) return kUnlimited;
  return 1 + (*aim_.ttft - prefiller.latency) / prefiller.burst;
}

// The most that one prefill replica carries in a plan that reaches the bar; 0 if there is no such plan. Its users
// return sooner the emptier the decoders are, but then those are less productive.
double Sizer::MostRateOf(const Prefiller& prefiller) {
  const double flat_out = kMostPrefillUtilisation * prefiller.requests_per_s;
  const double gpus = prefiller.split.gpus();
  double most = 0;
  for (int users = most_users_; users > 0 && most < flat_out; users = users * 15 / 16) {
    const double decode_rate = decoder_.At(users).requests_per_s;
    if (!Promising(decode_rate, flat_out / gpus)) break;
    if (aim_.has_load()) return flat_out;
    const Seconds cycle = decoder_.Stay(users * 15 / 16 + 1) + prefiller.latency;
    const double rate = std::min(flat_out, MostUsersOf(prefiller) / cycle.value());
    if (Promising(decode_rate, rate / gpus)) most = rate;
  }
  return most;
}

ServingPlan Sizer::Try(const Deployment& deployment) {
  ++priced_;
  ServingPlan plan = deployment.Under(aim_, most_users_);
  plan.score = Score(job_, aim_.goal, plan.requests_per_s, plan.gpus(), plan.latency);
  const bool carried =
      plan.users <= most_users_ && (!plan.prefill || Reaches(kMostPrefillUtilisation, plan.prefill->utilisation));
  if (carried && plan.Meets(aim_) && (!best_ || BetterPlan(plan, *best_))) {
    best_ = plan;
    bar_ = std::max(bar_, plan.score);
  }
  return plan;
}

void Sizer::SizeAggregated() {
  const auto [least, most] = DecodeReplicas({});
  if (least > most) return;
  if (!aim_.saves_gpus() || !aim_.has_load()) {
    Try(Deployment(decoder_, most));
    return;
  }
  // A further replica can be cheaper only by sharing the users out more evenly.
  for (int replicas = least; replicas <= most; replicas += StepFrom(replicas)) {
    const ServingPlan plan = Try(Deployment(decoder_, replicas));
    if (aim_.goal == Goal::kGpus || !aim_.concurrency || !Promising(plan.rates.requests_per_s, kUnlimited)) break;
  }
}

void Sizer::SizeDisaggregated() {
  const auto [quickest, slowest] = std::ranges::minmax(prefillers_, {}, &Prefiller::latency);
  const auto [least, most] = DecodeReplicas(slowest.latency);
  if (least > most) return;
  const Ceiling ceiling = CeilingOf(most, quickest.latency, slowest.latency);
  for (const Prefiller& prefiller : prefillers_) {
    const int least_gpus = least * decoder_.split().gpus() + prefiller.split.gpus();
    if (least_gpus > job_.gpus || !aim_.Allows(prefiller.latency, {})) continue;
    if (CouldReach(ceiling.requests_per_s, least_gpus, ceiling.latency - quickest.latency + prefiller.latency)) {
      SizeDecodePool(prefiller);
    }
  }
}

// Starts from the end that the goal favours, and stops where the decoders alone rule a plan out.
void Sizer::SizeDecodePool(const Prefiller& prefiller) {
  const double each = MostRateOf(prefiller);
  if (each == 0) return;
  const int gpus = decoder_.split().gpus();
  auto [least, most] = DecodeReplicas(prefiller.latency);
  if (aim_.goal == Goal::kCost && !aim_.has_load())
    most = std::min(most, std::max({least, kUnitReplicas, kUnitGpus / gpus}));
  const double fed = aim_.requests_per_s.value_or(0) / each * prefiller.split.gpus();
  most = std::min(most, CountFrom((job_.gpus - fed) / gpus, {0, most}));

  const int direction = aim_.saves_gpus() ? 1 : -1;
  for (int replicas = direction > 0 ? least : most; replicas >= least && replicas <= most;
       replicas += direction * StepFrom(replicas)) {
    const Ceiling ceiling = CeilingOf(replicas, prefiller.latency, prefiller.latency);
    if (CouldReach(ceiling.requests_per_s, replicas * gpus + fed, ceiling.latency)) {
      SizePrefillPool(prefiller, each, replicas, ceiling);
    } else if (aim_.goal != Goal::kCost || !aim_.concurrency) {
      break;
    }
  }
}

// `each` is MostRateOf(prefiller).
void Sizer::SizePrefillPool(const Prefiller& prefiller, double each, int replicas, const Ceiling& ceiling) {
  const int decode_gpus = replicas * decoder_.split().gpus();
  const Counts counts = ReplicaCounts(job_, aim_, prefiller.split, job_.prefill_pins.replicas, job_.gpus - decode_gpus);
  const auto could_reach = [&](int count, double requests_per_s) {
    return CouldReach(requests_per_s, decode_gpus + count * prefiller.split.gpus(), ceiling.latency);
  };

  // A load must be carried whole. Where spare GPUs cost nothing, they all prefill.
  const double load = aim_.has_load() ? ceiling.requests_per_s : 0;
  int first = CountFrom(std::max(load / each, aim_.concurrency.value_or(0) / MostUsersOf(prefiller)), counts);
  if (!aim_.saves_gpus()) first = std::max(first, counts.most);

  double carried = 0;
  for (int count = first; count <= counts.most && could_reach(count, ceiling.requests_per_s);
       count += StepFrom(count)) {
    if (!could_reach(count, std::min(ceiling.requests_per_s, count * each))) continue;
    const ServingPlan plan = Try(Deployment(decoder_, replicas, prefiller, count, paths_));
    // More replicas shorten only the queue and the burst.
    if (!aim_.Allows(plan.ttft - plan.prefill->wait - plan.burst, {})) break;
    const bool links_full = plan.prefill->most_requests_per_s <= carried;
    if (links_full && plan.burst == Seconds()) break;
    carried = plan.prefill->most_requests_per_s;
  }
}

}  // namespace podplan::plan
