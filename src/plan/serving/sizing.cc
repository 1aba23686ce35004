#include "plan/serving/sizing.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "plan/serving/splits.h"

namespace podplan::plan {
namespace {

// More replicas only ever lighten each one's load. So a goal that saves GPUs takes the fewest that meet the aim, and
// any other takes them all.
template <typename MakeLayout>
void EnterBestCount(Contest& contest, Counts counts, MakeLayout layout) {
  if (counts.least > counts.most) return;
  const Aim& aim = contest.aim();
  if (!aim.saves_gpus() || !aim.has_load()) {
    contest.Enter(layout(counts.most));
    return;
  }
  LeastCount(counts, [&](int count) {
    const int gpus = contest.pricer().Gpus(layout(count));
    const double rate = aim.requests_per_s.value_or(std::numeric_limits<double>::infinity());
    return !contest.CouldWin(rate, gpus) || contest.Enter(layout(count)).miss == Miss::kNone;
  });
}

}  // namespace

Counts Counts::From(double count) const {
  return {static_cast<int>(std::clamp<double>(std::ceil(count * (1 - 1e-9)), least, std::max(least, most + 1))), most};
}

Counts ReplicaCounts(const ServingJob& job, const Aim& aim, const serving::ServingSplit& split, std::optional<int> pin,
                     int gpus) {
  if (pin) return {*pin - job.spare, std::min(*pin, gpus / split.gpus()) - job.spare};
  const int most = std::min(MostReplicas(job.system, split.gpus(), job.gpus), gpus / split.gpus()) - job.spare;
  return {1, std::min(most, aim.concurrency.value_or(most))};
}

std::optional<Capacity> CapacityOf(const Contest& contest, const Decoder& decoder, double prefill_rate) {
  const Aim& aim = contest.aim();
  const serving::Deployment alone = contest.pricer().Deploy({&decoder, 1});
  const auto promising = [&](double rate) {
    return contest.CouldWinAtRateOfGpu(1 / (decoder.split.gpus() / rate + 1 / prefill_rate));
  };
  // A load that misses the targets and could not win either rules out all lighter ones.
  bool hopeless = false;
  Capacity capacity;
  const auto holds = [&](double running) {
    if (hopeless) return false;
    double rate = 0;
    bool met = false;
    if (aim.concurrency) {
      const serving::ServingRates rates = decoder.At(running, serving::Loop::kClosed);
      rate = rates.requests_per_s();
      met = aim.AllowsTpot(rates.tpot, rates.tpot);
    } else {
      const serving::Service service = serving::ServeMeanRunning(alone, running);
      rate = service.requests_per_s;
      met = MissOf(alone, service, aim) == Miss::kNone;
    }
    if (met) capacity = {running, rate};
    hopeless = !met && !promising(rate);
    return met;
  };
  if (serving::LargestCount(decoder.slots(), holds) == 0 || hopeless) return std::nullopt;
  return promising(capacity.requests_per_s) ? std::optional(capacity) : std::nullopt;
}

void SizeOnePool(Contest& contest, const Decoder& decoder) {
  const ServingJob& job = contest.job();
  const Aim& aim = contest.aim();
  Counts counts = ReplicaCounts(job, aim, decoder.split, job.pins.replicas, job.gpus);
  if (counts.least > counts.most) return;
  if (aim.concurrency) {
    counts = counts.From(1.0 * *aim.concurrency / decoder.slots());
  } else if (aim.goal != Goal::kLatency) {
    const auto capacity = CapacityOf(contest, decoder, std::numeric_limits<double>::infinity());
    if (!capacity) return;
    if (!aim.requests_per_s) {
      // Replicas that fill only one node or domain strand no GPUs, which may be the cheaper.
      const int in_block = PackingBlock(job.system, decoder.split.gpus()) / decoder.split.gpus() - job.spare;
      for (const int count : {counts.most, std::clamp(in_block, counts.least, counts.most)}) {
        const Layout layout{&decoder, count};
        if (count < counts.most && StrandedGpus(job.system, decoder.split.gpus(), counts.most + job.spare) == 0) break;
        contest.Enter(layout, serving::ServeMeanRunning(contest.pricer().Deploy(layout), capacity->running));
      }
      return;
    }
    counts = counts.From(*aim.requests_per_s / capacity->requests_per_s);
  }
  EnterBestCount(contest, counts, [&](int count) { return Layout{&decoder, count}; });
}

void SizeOnePool(Contest& contest, const Prefiller& prefiller) {
  const ServingJob& job = contest.job();
  EnterBestCount(contest, ReplicaCounts(job, contest.aim(), prefiller.split, job.pins.replicas, job.gpus),
                 [&](int count) { return Layout{.prefiller = &prefiller, .prefill_replicas = count}; });
}

}  // namespace podplan::plan
