// ServeRate and ServeMeanRunning of serving/deployment.h.
//
// A replica shares its passes among the requests that it runs, so it is a processor-sharing server whose speed depends
// on their number. A Poisson arrival finds the mean number there and adds itself; evenly spaced ones keep it steady.
#include <algorithm>
#include <cmath>

#include "serving/deployment.h"

namespace podplan::serving {
namespace {

// A plan has headroom while requests wait for room for at most this share of their stay.
constexpr double kMostQueueShare = 0.05;

// The formulas for queues stop here. Beyond it, the wait is the backlog that the run builds up.
constexpr double kSaturated = 0.99;

// How long an overload lasts where the run has no stated end.
constexpr Seconds kUsualRun{600};

double Found(const LoadCurve& replica, double mean) {
  return std::clamp<double>(mean + replica.workload().arrival_variability(), 1, replica.slots());
}

double RateOfOne(const LoadCurve& replica, double mean) {
  return mean / replica.Stay(Found(replica, mean), Loop::kOpen).value();
}

// Means add up. Tails seldom come together, so what they add to their means is summed as variances are.
class FirstToken {
 public:
  void Add(Wait part) {
    mean_ += part.mean;
    tails_ += std::pow(std::max(Seconds(), part.p99 - part.mean).value(), 2);
  }
  void Add(Seconds fixed) { mean_ += fixed; }

  Seconds mean() const { return mean_; }
  Seconds p99() const { return mean_ + Seconds(std::sqrt(tails_)); }

 private:
  Seconds mean_;
  double tails_ = 0;
};

// Prompts take turns in the passes of each attention-DP group. Short ones share a pass, and wait only for its start.
Wait PromptWait(const LoadCurve& replica, const ServingRates& rates, double requests_per_s) {
  const Workload& workload = replica.workload();
  const PrefillRates& prompts = replica.prompts();
  const ServingSplit& split = replica.replica().split();
  const Seconds decoding = rates.decode.total() * replica.replica().tokens_per_pass();
  const Queue queue{.servers = 1.0 * split.attention_dp,
                    .most_per_s = prompts.requests_per_s * (prompts.full_pass / (prompts.full_pass + decoding)),
                    .variability = (workload.arrival_variability() + workload.input_variability()) / 2};
  const Wait queued = queue.At(std::min(requests_per_s / queue.most_per_s, kSaturated));
  const double interrupted = rates.prefilling() * workload.arrival_variability();
  const Seconds pass = rates.prompt_pass * replica.replica().slowest_stage_share();
  return {.mean = std::max(queued.mean, pass * interrupted / 2),
          .p99 = std::max(queued.p99, interrupted > 0.01 ? pass * (1 - 0.01 / interrupted) : Seconds())};
}

void AddDecoder(const LoadCurve& replica, double mean, double requests_per_s, Service& service, FirstToken& first) {
  const Workload& workload = replica.workload();
  const double slots = replica.slots();
  const ServingRates rates = replica.At(Found(replica, mean), Loop::kOpen);
  const Seconds full_stay = replica.Stay(slots, Loop::kOpen);
  service.running = rates.running;
  service.tpot = rates.tpot;
  service.utilisation = requests_per_s * full_stay.value() / slots;

  // Near its limit the replica is like so many servers of a fixed speed that have the same slack.
  const double utilisation = std::min(service.utilisation, kSaturated);
  const Queue queue{.servers = std::max(1.0, (slots - mean) / (1 - utilisation)),
                    .most_per_s = slots / full_stay.value(),
                    .variability = (workload.arrival_variability() + workload.output_variability()) / 2};
  Wait wait = queue.At(utilisation);
  if (replica.prefills()) {
    const Wait behind = PromptWait(replica, rates, requests_per_s);
    const Seconds own = FrontEnd(replica.constants(), workload.input) + rates.prefill;
    const Seconds scheduling = SchedulingWait(replica, rates);
    first.Add({own, own * (replica.prompts().latency_p99 / replica.prompts().latency)});
    first.Add({scheduling, scheduling + rates.decode.total() / 2});
    first.Add(behind);
    // A replica that is full because its prompts back up has one queue, not two.
    wait = {std::max(Seconds(), wait.mean - behind.mean), std::max(Seconds(), wait.p99 - behind.p99)};
  }
  first.Add(wait);
  service.queue = wait.mean;
  service.has_headroom = service.utilisation <= kMostUtilisation && wait.mean <= rates.stay * kMostQueueShare;

  // Each further request slows the others, which then stay longer. That feedback makes the count negative binomial:
  // wider than Poisson's, skewed, and slower to change. Without it, averaging over a stay leaves 2/3 of the variance.
  const Seconds slowing = (full_stay - rates.stay) / std::max(1.0, slots - rates.running);
  const double feedback = std::min(requests_per_s * slowing.value(), kSaturated);
  const double variance = workload.arrival_variability() * mean / (1 - feedback) * (2 + feedback) / 3;
  const double skew = (kDeviationsToP99 * kDeviationsToP99 - 1) / 6 * (1 + feedback) / (1 - feedback);
  const double deviation = std::sqrt(variance);
  service.peak = std::min(slots, rates.running + kDeviationsToP99 * deviation + std::min(skew, deviation));
}

// `mean` requests run on each decoding replica while `requests_per_s` pass through.
Service Flowing(const Deployment& deployment, double mean, double requests_per_s) {
  const Workload& workload = deployment.workload;
  Service service{.requests_per_s = requests_per_s};
  FirstToken first;
  if (deployment.decoder != nullptr) {
    AddDecoder(*deployment.decoder, mean, requests_per_s / deployment.replicas, service, first);
  }
  if (const auto& stage = deployment.prefill) {
    service.prefill_utilisation = requests_per_s / stage->most_requests_per_s;
    const Wait wait = PrefillWait(deployment, *stage, std::min(service.prefill_utilisation, kSaturated),
                                  workload.arrival_variability());
    first.Add({stage->replica.latency, stage->replica.latency_p99});
    first.Add(stage->transfer);
    first.Add(wait);
    service.prefill_wait = wait.mean;
    service.has_headroom = service.has_headroom && service.prefill_utilisation <= kMostUtilisation * (1 + 1e-9);
  }
  service.ttft = first.mean();
  service.ttft_p99 = first.p99();
  service.latency = service.ttft + GenerationTime(workload, service.tpot);
  service.concurrency = requests_per_s * service.latency.value();
  return service;
}

}  // namespace

Service ServeMeanRunning(const Deployment& deployment, double mean) {
  return Flowing(deployment, mean, deployment.replicas * RateOfOne(*deployment.decoder, mean));
}

Service ServeRate(const Deployment& deployment, double requests_per_s) {
  const LoadCurve* decoder = deployment.decoder;
  const std::optional<double> requests = deployment.workload.requests;
  double carried = requests_per_s;
  if (deployment.prefill) carried = std::min(carried, deployment.prefill->most_requests_per_s);
  double mean = 0;
  if (decoder != nullptr) {
    carried = std::min(carried, deployment.replicas * RateOfOne(*decoder, decoder->slots()));
    const double each = carried / deployment.replicas;
    mean = LargestCount(decoder->slots(), [&](double count) { return RateOfOne(*decoder, count) <= each; });
    if (requests) mean = std::min(mean, (*requests - 1) / deployment.replicas);  // A short run never fills it.
  }
  Service service = Flowing(deployment, mean, carried);
  if (carried >= requests_per_s) return service;

  // The last request waits for all that the run has fallen behind, and the mean one for half of it.
  const double count = requests.value_or(requests_per_s * kUsualRun.value());
  const Seconds behind(count / carried - count / requests_per_s);
  const Seconds steady = service.queue + service.prefill_wait;
  const Seconds added = std::max(Seconds(), behind / 2 - steady);
  (service.prefill_utilisation > service.utilisation ? service.prefill_wait : service.queue) += added;
  service.ttft += added;
  service.latency += added;
  service.ttft_p99 = std::max(service.ttft_p99, service.ttft + behind / 2);
  service.keeps_up = false;
  return service;
}

}  // namespace podplan::serving
