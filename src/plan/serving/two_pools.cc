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

int StepFrom(int count) { return count <= kEveryCount ? 1 : count * 2 / kEveryCount; }

// A decoder and a prefiller that an engine would run together.
struct Pair {
  const Decoder& decoder;
  Capacity capacity;
  const Prefiller& prefiller;

  Layout With(int replicas, int prefill_replicas) const { return {&decoder, replicas, &prefiller, prefill_replicas}; }
  double prefill_rate() const { return serving::kMostUtilisation * prefiller.requests_per_s; }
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

// A prefill pool that costs nothing takes the GPUs that are left, or those left in the scale-up domain, where the KV
// travels faster. Users who get through it sooner fill the decoders, so a smaller one may keep a target that it misses.
void EnterAmplePrefill(Contest& contest, const Pair& pair, int replicas, Counts counts, const Ceiling& ceiling) {
  const ServingJob& job = contest.job();
  const int in_domain =
      (job.system.ScaleUpGpus() - contest.pricer().Gpus(pair.With(replicas, 0))) / pair.prefiller.split.gpus();
  const auto enter = [&](int count) {
    const double rate = std::min(ceiling.requests_per_s, count * pair.prefill_rate());
    if (count < counts.least || !contest.CouldWin(rate, job.gpus, ceiling.latency + LeastWait(contest, pair, count))) {
      return Miss::kPrompts;
    }
    return contest.Enter(pair.With(replicas, count)).miss;
  };
  for (int count = counts.most; enter(count) == Miss::kDecoding && contest.aim().concurrency;) count -= StepFrom(count);
  if (in_domain < counts.most) enter(in_domain);
}

// Returns whether more decoders could still help.
bool EnterLeanPrefill(Contest& contest, const Pair& pair, int replicas, Counts counts, const Ceiling& ceiling) {
  const Aim& aim = contest.aim();
  const auto could_win = [&](int count, double rate) {
    return contest.CouldWin(rate, contest.pricer().Gpus(pair.With(replicas, count)), ceiling.latency);
  };
  if (aim.has_load()) {
    Seconds queue;
    const std::optional<int> least = LeastCount(counts, [&](int count) {
      if (!could_win(count, ceiling.requests_per_s)) return true;
      const Contest::Outcome outcome = contest.Enter(pair.With(replicas, count));
      queue = outcome.service.queue;
      return outcome.miss != Miss::kPrompts;
    });
    if (!least) return queue > Milliseconds(1);
    if (aim.goal == Goal::kGpus || aim.requests_per_s) return true;
    counts.least = *least + 1;
  }
  // The cost follows the rate, which a larger pool may raise by more than its size.
  for (int count = counts.least; count <= counts.most && could_win(count, ceiling.requests_per_s);
       count += StepFrom(count)) {
    if (!could_win(count, std::min(ceiling.requests_per_s, count * pair.prefill_rate()))) continue;
    if (contest.Enter(pair.With(replicas, count)).miss == Miss::kDecoding) break;
  }
  return true;
}

// The longest that a prompt can spend in a pool with headroom.
Seconds LongestInPrefill(const Contest& contest, const Pair& pair) {
  const serving::Deployment deployment = contest.pricer().Deploy(pair.With(1, 1));
  const serving::PrefillStage stage = deployment.prefill.value_or(serving::PrefillStage());
  return stage.idle() + serving::PrefillWait(deployment, stage, serving::kMostUtilisation, 1).mean;
}

// Of the prefill pool beside so many decoders.
Counts PrefillCounts(const Contest& contest, const Pair& pair, int replicas) {
  const ServingJob& job = contest.job();
  const int left = job.gpus - (replicas + job.spare) * pair.decoder.split.gpus();
  return ReplicaCounts(job, contest.aim(), pair.prefiller.split, job.prefill_pins.replicas, left)
      .From(contest.aim().requests_per_s.value_or(0) / pair.prefill_rate());
}

// Starts from the end that the goal favours, and stops where the decoders alone rule a plan out.
void SizePair(Contest& contest, const Pair& pair) {
  const ServingJob& job = contest.job();
  const Aim& aim = contest.aim();
  const int decoder_gpus = pair.decoder.split.gpus();
  const int prefiller_gpus = pair.prefiller.split.gpus();
  const Seconds elsewhere = aim.concurrency ? LongestInPrefill(contest, pair) : Seconds();
  auto [least, most] = DecodeCounts(contest, pair.decoder, pair.capacity, elsewhere);
  const double least_prefillers = std::max(1.0, aim.requests_per_s.value_or(0) / pair.prefill_rate());
  const double prefill_gpus = (least_prefillers + job.spare) * prefiller_gpus;
  most = static_cast<int>(std::clamp<double>((job.gpus - prefill_gpus) / decoder_gpus - job.spare + 1e-9, 0, most));

  if (least > most) return;
  if (aim.goal == Goal::kLatency && aim.requests_per_s) {
    // The most decoders beside the most prefillers would be quicker than any real plan. The fewest may set a high bar.
    const Counts ample = PrefillCounts(contest, pair, least);
    const Ceiling ceiling = CeilingOf(contest, pair.decoder, pair.capacity, most, pair.prefiller.latency);
    if (ample.least > ample.most || !contest.CouldWin(0, 1, ceiling.latency + LeastWait(contest, pair, ample.most)))
      return;
    EnterAmplePrefill(contest, pair, least, ample, ceiling);
  }
  const int direction = aim.saves_gpus() ? 1 : -1;
  for (int replicas = direction > 0 ? least : most; replicas >= least && replicas <= most;
       replicas += direction * StepFrom(replicas)) {
    const int decode_gpus = (replicas + job.spare) * decoder_gpus;
    const Ceiling ceiling = CeilingOf(contest, pair.decoder, pair.capacity, replicas, pair.prefiller.latency);
    if (aim.goal == Goal::kCost && !aim.requests_per_s) {
      // More decoders make none of them more productive, though they may share a prefiller better.
      const double gpus_per_rate =
          replicas * decoder_gpus / ceiling.requests_per_s + prefiller_gpus / pair.prefill_rate();
      if (!contest.CouldWinAtRateOfGpu(1 / gpus_per_rate)) break;
    } else if (!contest.CouldWin(ceiling.requests_per_s, decode_gpus + prefill_gpus, ceiling.latency)) {
      break;
    }
    const Counts counts = PrefillCounts(contest, pair, replicas);
    if (counts.least > counts.most) continue;
    if (!aim.saves_gpus()) {
      EnterAmplePrefill(contest, pair, replicas, counts, ceiling);
    } else if (!EnterLeanPrefill(contest, pair, replicas, counts, ceiling)) {
      break;
    }
  }
}

}  // namespace

void SizeTwoPools(Contest& contest, const Decoder& decoder, std::span<const Prefiller> prefillers) {
  const ServingJob& job = contest.job();
  const Aim& aim = contest.aim();
  const int least_gpus = (1 + job.spare) * (decoder.split.gpus() + 1);
  const Seconds quickest = std::ranges::min(prefillers, {}, &Prefiller::latency).latency;
  if (least_gpus > job.gpus || !aim.AllowsTtft(quickest, quickest)) return;
  const auto capacity = CapacityOf(contest, decoder, serving::kMostUtilisation * prefillers.front().per_gpu());
  if (!capacity) return;
  const int most = ReplicaCounts(job, aim, decoder.split, job.pins.replicas, job.gpus).most;
  if (most < 1) return;
  const Ceiling ceiling = CeilingOf(contest, decoder, *capacity, most, quickest);

  for (const Prefiller& prefiller : prefillers) {
    const Pair pair{decoder, *capacity, prefiller};
    const double gpus_per_rate =
        decoder.split.gpus() / capacity->requests_per_s + prefiller.split.gpus() / pair.prefill_rate();
    if (!contest.CouldWinAtRateOfGpu(1 / gpus_per_rate)) break;
    if (aim.AllowsTtft(prefiller.latency, prefiller.latency_p99) &&
        contest.CouldWin(ceiling.requests_per_s, contest.pricer().Gpus(pair.With(1, 1)), ceiling.latency) &&
        serving::BrokenPairRule(contest.pricer().setup(), prefiller.split, decoder.split).empty()) {
      SizePair(contest, pair);
    }
  }
}

}  // namespace podplan::plan
