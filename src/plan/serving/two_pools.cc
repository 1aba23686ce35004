// SizeTwoPools of plan/serving/sizing.h.
#include <algorithm>

#include "plan/serving/sizing.h"
#include "plan/serving/splits.h"
#include "serving/engines/rules.h"

namespace podplan::plan {
namespace {

// Every number of replicas up to this is tried, and beyond it steps of under 2%.
constexpr int kEveryCount = 128;

// With no load to carry, the cheapest plan is a unit to be repeated. Its decode pool may reach the larger of these.
constexpr int kUnitReplicas = 8;
constexpr int kUnitGpus = 64;

// What a number of users cost varies little and slowly with the sizes of the pools, and no bound follows it closely. So
// a search for that gives up on a pair after this many counts of decoders, and on a decoder after this many prefillers,
// that bring no gain.
constexpr int kPatience = 4;

bool CostsUsers(const Aim& aim) { return aim.goal == Goal::kCost && aim.concurrency; }

class Patience {
 public:
  bool LastsAfter(double score) {
    if (best_ > 0 || score > 0) idle_ = score > best_ ? 0 : idle_ + 1;
    best_ = std::max(best_, score);
    return idle_ < kPatience;
  }
  double best() const { return best_; }

 private:
  double best_ = 0;
  int idle_ = 0;
};

int StepFrom(int count) { return count <= kEveryCount ? 1 : count * 2 / kEveryCount; }

// A decoder and a prefiller that an engine would run together.
struct Pair {
  const Decoder& decoder;
  Capacity capacity;
  const Prefiller& prefiller;
  double prefill_rate = 0;  // This and the next are its Feeder's.
  int least_prefillers = 1;
  Seconds longest_in_prefill;  // Of a benchmark's user; 0 under any other load.

  Layout With(int replicas, int prefill_replicas) const { return {&decoder, replicas, &prefiller, prefill_replicas}; }
};

// No plan with so many decoders does better.
struct Ceiling {
  double requests_per_s = 0;
  Seconds latency;
};

// Where each request takes at least `prefill` to prefill.
Ceiling CeilingOf(const Contest& contest, const Decoder& decoder, Capacity capacity, int replicas, Seconds prefill) {
  prefill += decoder.constants().handover;
  const Aim& aim = contest.aim();
  const serving::Workload& workload = contest.job().workload;
  if (aim.goal == Goal::kGpus) return {};  // That goal asks nothing of these.
  if (aim.concurrency) {
    const auto stay = [&](double running) { return decoder.Stay(running, serving::Loop::kClosed); };
    const double running = serving::LargestCount(decoder.slots(), [&](double count) {
      return replicas * count * (1 + prefill / stay(count)) <= *aim.concurrency;
    });
    const Seconds latency = prefill + stay(running) * (1 - 1 / workload.output);
    return {std::min(replicas * capacity.requests_per_s, *aim.concurrency / (prefill + stay(running)).value()),
            latency};
  }
  if (!aim.requests_per_s) return {replicas * capacity.requests_per_s};
  if (aim.goal != Goal::kLatency) return {*aim.requests_per_s};
  const serving::Service alone = serving::ServeRate(contest.pricer().Deploy({&decoder, replicas}), *aim.requests_per_s);
  return {*aim.requests_per_s, prefill + alone.latency};
}

// Those that could carry the load. Users who are in the other pool, for at most `elsewhere`, need no decoder.
Counts DecodeCounts(const Contest& contest, const Decoder& decoder, Capacity capacity, Seconds elsewhere) {
  const ServingJob& job = contest.job();
  const Aim& aim = contest.aim();
  Counts counts = ReplicaCounts(job, aim, decoder.split, job.pins.replicas, job.gpus);
  if (aim.concurrency) {
    return counts.From(*aim.concurrency / (capacity.running + capacity.requests_per_s * elsewhere.value()));
  }
  if (aim.requests_per_s) return counts.From(*aim.requests_per_s / capacity.requests_per_s);
  if (aim.goal == Goal::kCost) {
    counts.most = std::min(counts.most, std::max({counts.least, kUnitReplicas, kUnitGpus / decoder.split.gpus()}));
  }
  return counts;
}

// In a pool of `count` prefillers, where the rate is known.
Seconds LeastWait(const Contest& contest, const Pair& pair, int count) {
  const std::optional<double> rate = contest.aim().requests_per_s;
  if (!rate) return {};
  const serving::Deployment pool = contest.pricer().Deploy({.prefiller = &pair.prefiller, .prefill_replicas = count});
  const double utilisation = std::min(serving::kMostUtilisation, *rate / (count * pair.prefiller.requests_per_s));
  return PrefillWait(pool, pool.prefill.value_or(serving::PrefillStage()), utilisation,
                     pool.workload.arrival_variability())
      .mean;
}

// Lowers the ceiling of `replicas` decoders to that beside at most `count` prefillers.
Ceiling Beside(const Contest& contest, const Pair& pair, int replicas, int count, Ceiling ceiling) {
  ceiling.requests_per_s = std::min(ceiling.requests_per_s, count * pair.prefill_rate);
  ceiling.latency += LeastWait(contest, pair, count);
  const std::optional<int> users = contest.aim().concurrency;
  if (!users) return ceiling;
  // A steady wait would shorten the burst, but any that is longer than this also lengthens the request.
  const serving::Deployment deployment = contest.pricer().Deploy(pair.With(replicas, count));
  const Seconds lone = GenerationTime(deployment.workload, pair.decoder.At(1, serving::Loop::kClosed).tpot);
  const Seconds free_wait = ceiling.latency - pair.prefiller.latency - lone;
  ceiling.latency += LeastBurst(deployment, deployment.prefill.value_or(serving::PrefillStage()), *users, free_wait);
  ceiling.requests_per_s = std::min(ceiling.requests_per_s, RateOfRun(deployment, *users, ceiling.latency));
  return ceiling;
}

// A prefill pool that costs nothing takes the GPUs that are left, or those left in the scale-up domain, where the KV
// travels faster. Users who get through it sooner fill the decoders, so a smaller one may keep a target that it misses.
void EnterAmplePrefill(Contest& contest, const Pair& pair, int replicas, Counts counts, const Ceiling& ceiling) {
  const ServingJob& job = contest.job();
  const int in_domain =
      (job.system.ScaleUpGpus() - contest.pricer().Gpus(pair.With(replicas, 0))) / pair.prefiller.split.gpus();
  const auto enter = [&](int count) {
    if (count < counts.least) return Miss::kPrompts;
    const auto [rate, latency] = Beside(contest, pair, replicas, count, ceiling);
    return contest.CouldWin(rate, job.gpus, latency) ? contest.Enter(pair.With(replicas, count)).miss : Miss::kPrompts;
  };
  LeastCount({0, contest.aim().concurrency ? counts.most - counts.least : 0},
             [&](int fewer) { return enter(counts.most - fewer) != Miss::kDecoding; });
  if (in_domain < counts.most) enter(in_domain);
}

struct LeanOutcome {
  double score = 0;             // The highest of the layouts entered.
  bool lacks_decoders = false;  // One of them missed the aim, and might not have with more.
};

// A prefill pool that costs GPUs is the smallest that meets the aim, or as much larger as lowers the cost.
LeanOutcome EnterLeanPrefill(Contest& contest, const Pair& pair, int replicas, Counts counts, const Ceiling& ceiling) {
  const Aim& aim = contest.aim();
  const auto could_win = [&](int count, double rate) {
    return contest.CouldWin(rate, contest.pricer().Gpus(pair.With(replicas, count)), ceiling.latency);
  };
  LeanOutcome lean;
  const auto enter = [&](int count) {
    const auto [miss, service, score] = contest.Enter(pair.With(replicas, count));
    const bool queued = service.queue > Milliseconds(1) && aim.AllowsTtft(service.ttft - service.queue, {});
    lean = {std::max(lean.score, score),
            lean.lacks_decoders || miss == Miss::kDecoding || (miss == Miss::kPrompts && queued)};
    return miss;
  };
  if (aim.has_load()) {
    const std::optional<int> least = LeastCount(
        counts, [&](int count) { return !could_win(count, ceiling.requests_per_s) || enter(count) != Miss::kPrompts; });
    if (!least || !CostsUsers(aim)) return lean;
    counts.least = *least + 1;
  }
  // A larger pool may raise the rate by more than its size. Each further replica adds less than the last.
  for (int count = counts.least; count <= counts.most && could_win(count, ceiling.requests_per_s);
       count += StepFrom(count)) {
    if (!could_win(count, std::min(ceiling.requests_per_s, count * pair.prefill_rate))) continue;
    const double before = lean.score;
    if (enter(count) == Miss::kDecoding || (before > 0 && lean.score <= before)) break;
  }
  return lean;
}

// The longest that a prompt can spend in a pool with headroom.
Seconds LongestInPrefill(const Contest& contest, const Pair& pair) {
  const ServingJob& job = contest.job();
  const serving::Deployment deployment = contest.pricer().Deploy(pair.With(1, 1));
  const serving::PrefillStage stage = deployment.prefill.value_or(serving::PrefillStage());
  const int decoders = std::max(1, (job.gpus - contest.pricer().Gpus(pair.With(0, 1))) / pair.decoder.split.gpus());
  const serving::Deployment widest = contest.pricer().Deploy(pair.With(decoders, 1));  // Its KV travels furthest.
  return std::max(stage.idle(), widest.prefill.value_or(stage).idle()) +
         serving::PrefillWait(deployment, stage, serving::kMostUtilisation, 1).mean;
}

// The requests a second that a plan must carry. Users send at least so many, by Little's law.
double LeastRate(const Contest& contest, const Pair& pair) {
  const Aim& aim = contest.aim();
  if (!aim.concurrency) return aim.requests_per_s.value_or(0);
  const double users = std::min<double>(*aim.concurrency, contest.job().workload.requests.value_or(*aim.concurrency));
  return users / (pair.longest_in_prefill.value() + pair.capacity.running / pair.capacity.requests_per_s);
}

// Of the prefill pool beside so many decoders.
Counts PrefillCounts(const Contest& contest, const Pair& pair, int replicas) {
  const ServingJob& job = contest.job();
  const int left = job.gpus - (replicas + job.spare) * pair.decoder.split.gpus();
  return ReplicaCounts(job, contest.aim(), pair.prefiller.split, job.prefill_pins.replicas, left)
      .From(std::max<double>(pair.least_prefillers, LeastRate(contest, pair) / pair.prefill_rate));
}

Counts CountsOf(const Contest& contest, const Pair& pair) {
  Counts counts = DecodeCounts(contest, pair.decoder, pair.capacity, pair.longest_in_prefill);
  const ServingJob& job = contest.job();
  const int left = job.gpus - (PrefillCounts(contest, pair, 0).least + job.spare) * pair.prefiller.split.gpus();
  counts.most = std::min(counts.most, left / pair.decoder.split.gpus() - job.spare);
  return counts;
}

// For a goal that may use every GPU: from the most decoders down, until they alone rule a plan out.
void SizeToFill(Contest& contest, const Pair& pair) {
  const auto [least, most] = CountsOf(contest, pair);
  const auto ceiling_of = [&](int replicas) {
    return CeilingOf(contest, pair.decoder, pair.capacity, replicas, pair.prefiller.latency);
  };
  if (least > most) return;
  // No prompt waits less than in the largest prefill pool.
  const Counts ample = PrefillCounts(contest, pair, least);
  const bool waits = LeastWait(contest, pair, std::max(1, ample.most)) > Seconds();
  for (int replicas = most; replicas >= least; replicas -= StepFrom(replicas)) {
    const Ceiling ceiling = ceiling_of(replicas);
    const Ceiling at_best = Beside(contest, pair, replicas, std::max(1, ample.most), ceiling);
    if (!contest.CouldWin(at_best.requests_per_s, 1, at_best.latency)) break;
    // Where that wait counts, the other end may set a high bar.
    if (replicas == most && waits) EnterAmplePrefill(contest, pair, least, ample, ceiling);
    EnterAmplePrefill(contest, pair, replicas, PrefillCounts(contest, pair, replicas), ceiling);
  }
}

// For a goal that saves GPUs: from the fewest decoders up. Returns the highest score entered.
double SizeToSave(Contest& contest, const Pair& pair) {
  const Aim& aim = contest.aim();
  const bool rate_varies = aim.goal == Goal::kCost && !aim.requests_per_s;
  const auto enter = [&](int replicas) -> std::optional<LeanOutcome> {
    const Ceiling ceiling = CeilingOf(contest, pair.decoder, pair.capacity, replicas, pair.prefiller.latency);
    // More decoders make none of them more productive, though they may share a prefiller better.
    const double gpus_per_rate =
        replicas * pair.decoder.split.gpus() / ceiling.requests_per_s + pair.prefiller.split.gpus() / pair.prefill_rate;
    if (rate_varies && !contest.CouldWinAtRateOfGpu(1 / gpus_per_rate)) return std::nullopt;
    return EnterLeanPrefill(contest, pair, replicas, PrefillCounts(contest, pair, replicas), ceiling);
  };
  Counts counts = CountsOf(contest, pair);
  if (aim.concurrency) {
    // How many users the prefill pool holds is known only loosely, so the first counts may be far too few.
    counts.least = LeastCount(counts, [&](int replicas) {
                     const std::optional<LeanOutcome> lean = enter(replicas);
                     return !lean || lean->score > 0 || !lean->lacks_decoders;
                   }).value_or(counts.most + 1);
  }
  Patience patience;
  for (int replicas = counts.least; replicas <= counts.most; replicas += StepFrom(replicas)) {
    const std::optional<LeanOutcome> lean = enter(replicas);
    if (!lean) break;
    const bool patient =
        patience.LastsAfter(lean->score) && (patience.best() > 0 || replicas < counts.least + kPatience);
    if (CostsUsers(aim) ? !patient : !rate_varies && !lean->lacks_decoders) break;
  }
  return patience.best();
}

}  // namespace

std::vector<Feeder> FeedersOf(const LayoutPricer& pricer, std::span<const Prefiller> prefillers, const Aim& aim) {
  const Seconds handover = pricer.setup().constants.handover;
  // A user does not queue behind itself.
  const double others = aim.concurrency ? 1 - 1.0 / *aim.concurrency : 1;
  const double variability = aim.concurrency ? others : pricer.job().workload.arrival_variability();
  std::vector<Feeder> feeders;
  for (const Prefiller& prefiller : prefillers) {
    if (!aim.AllowsTtft(prefiller.latency + handover, prefiller.latency_p99 + handover)) continue;
    const int most = pricer.job().gpus / prefiller.split.gpus();
    const serving::Deployment pool = pricer.Deploy({.prefiller = &prefiller, .prefill_replicas = most});
    const serving::PrefillStage stage = pool.prefill.value_or(serving::PrefillStage());
    const auto in_time = [&](double utilisation) {
      if (!aim.ttft && !aim.ttft_p99) return true;
      const serving::Wait wait = PrefillWait(pool, stage, others * utilisation, variability);
      return aim.AllowsTtft(prefiller.latency + handover + wait.mean, prefiller.latency + handover + wait.p99);
    };
    const double utilisation = serving::LargestCount(serving::kMostUtilisation, in_time);
    const std::optional<int> least = LeastCount({1, most}, [&](int count) {
      if (!aim.concurrency) return true;
      const serving::Wait burst =
          OpeningBurst(pool, {prefiller, count, count * prefiller.requests_per_s}, *aim.concurrency);
      return aim.AllowsTtft(prefiller.latency + handover + burst.mean, prefiller.latency_p99 + handover + burst.p99);
    });
    const double usable = std::min(serving::kMostUtilisation, utilisation * 1.001);  // Past the bisection's error.
    if (usable > 0 && least) feeders.push_back({&prefiller, usable * prefiller.requests_per_s, *least});
  }
  std::ranges::stable_sort(feeders, std::greater(), &Feeder::per_gpu);
  return feeders;
}

void SizeTwoPools(Contest& contest, const Decoder& decoder, std::span<const Feeder> feeders) {
  const ServingJob& job = contest.job();
  const Aim& aim = contest.aim();
  const int most = ReplicaCounts(job, aim, decoder.split, job.pins.replicas, job.gpus - 1 - job.spare).most;
  if (most < 1 || feeders.empty()) return;
  const auto capacity = CapacityOf(contest, decoder, feeders.front().per_gpu());
  if (!capacity) return;
  const auto latency_of = [](const Feeder& feeder) { return feeder.prefiller->latency; };
  const Ceiling ceiling =
      CeilingOf(contest, decoder, *capacity, most, latency_of(std::ranges::min(feeders, {}, latency_of)));

  Patience patience;
  for (const Feeder& feeder : feeders) {
    const auto promising = [&](double decode_rate, double prefill_rate) {
      return contest.CouldWinAtRateOfGpu(
          1 / (decoder.split.gpus() / decode_rate + feeder.prefiller->split.gpus() / prefill_rate));
    };
    if (!promising(capacity->requests_per_s, feeder.requests_per_s)) break;
    Pair pair{decoder, *capacity, *feeder.prefiller, feeder.requests_per_s, feeder.least};
    const Layout smallest = pair.With(1, feeder.least);
    if (!contest.CouldWin(ceiling.requests_per_s, contest.pricer().Gpus(smallest), ceiling.latency)) continue;

    // The links between the pools may be the narrower limit, and a larger layout's are no wider.
    const double transfers = serving::kMostUtilisation * contest.pricer().TransfersOfGpu(smallest);
    pair.prefill_rate = std::min(pair.prefill_rate, transfers * pair.prefiller.split.gpus());
    if (!promising(std::min(capacity->requests_per_s, transfers * decoder.split.gpus()), pair.prefill_rate) ||
        !serving::BrokenPairRule(contest.pricer().setup(), pair.prefiller.split, decoder.split).empty()) {
      continue;
    }
    if (aim.concurrency) pair.longest_in_prefill = LongestInPrefill(contest, pair);
    if (!aim.saves_gpus()) {
      SizeToFill(contest, pair);
    } else if (!patience.LastsAfter(SizeToSave(contest, pair)) && CostsUsers(aim)) {
      break;
    }
  }
}

}  // namespace podplan::plan
