// The functions of serving/deployment.h that price a benchmark's users.
#include <algorithm>
#include <cmath>

#include "serving/deployment.h"

namespace podplan::serving {
namespace {

constexpr double kUsualWaves = 10;  // The requests that each user sends in InferenceX's benchmarks.

// Past this, a prefill pool's wait is that of the users whom it cannot keep up with.
constexpr double kBacklogged = 0.95;

double Waves(const Workload& workload, double users) {
  return workload.requests ? std::max(1.0, *workload.requests / users) : kUsualWaves;
}

// What one more prompt adds to the wait of those behind it in a burst.
Seconds BurstGap(const Deployment& deployment, double prompts_per_s, int front_ends) {
  const ServingConstants& constants = deployment.constants;
  return Seconds(1 / prompts_per_s) + ((deployment.prefill ? constants.pool_admit : constants.admit) +
                                       constants.tokenise * deployment.workload.input) /
                                          front_ends;
}

// How many of a burst's `prompts` are ahead of the one that marks the 99th percentile of the whole run.
double AheadOfP99(double prompts, double requests) { return std::max(0.0, prompts - 1 - requests / 100); }

// Users beyond those that run wait their turn, by Little's law. The first to start wait less than the rest.
Wait TurnWait(Seconds stay, double users, double running, double waves) {
  const Seconds steady = stay * (users / running - 1);
  return {.mean = steady * (1 - std::max(running, users / 2) / (users * waves)), .p99 = steady};
}

void AddOwnPrefill(const Deployment& deployment, const LoadCurve& replica, const ServingRates& rates, double requests,
                   Service& service) {
  const ServingConstants& constants = deployment.constants;
  const Workload& workload = deployment.workload;
  const PrefillRates& prompts = replica.prompts();
  const Seconds gap = BurstGap(deployment, prompts.requests_per_s, 1);
  const Seconds burst = gap * (rates.running - 1);

  // Equal requests that start together stay together, so in a stated run of them every wave is a smaller burst.
  Seconds wait = SchedulingWait(replica, rates) + rates.prompt_pass * constants.prompt_wait * rates.prefilling();
  Seconds ahead;
  if (workload.requests && !workload.output_p95) {
    ahead = std::min(burst / 2, prompts.full_pass * constants.lockstep_passes);
    wait = std::max(wait, ahead);
  }
  const double first_wave = rates.running / requests;
  service.burst = std::max(Seconds(), burst / 2 - wait) * first_wave;
  const Seconds own = FrontEnd(constants, workload.input) + rates.prefill;
  service.ttft += own + wait + service.burst;
  service.ttft_p99 += own * (prompts.latency_p99 / prompts.latency) +
                      std::max(gap * AheadOfP99(rates.running, requests), std::min(burst, wait + rates.prompt_pass));

  // A prompt that a request waits behind does not also interrupt it.
  if (burst > Seconds()) service.tpot -= rates.interruption * (first_wave / 2 + (1 - first_wave) * (ahead / burst));
}

Service OnOnePool(const Deployment& deployment, const LoadCurve& replica, double users, double waves) {
  const double each = std::max(1.0, users / deployment.replicas);
  const ServingRates rates = replica.At(std::min<double>(each, replica.most_running()), Loop::kClosed);
  const Wait turn = TurnWait(rates.stay, each, rates.running, waves);
  Service service{.requests_per_s = rates.requests_per_s() * users / each,
                  .running = rates.running,
                  .tpot = rates.tpot,
                  .ttft = turn.mean,
                  .ttft_p99 = turn.p99,
                  .queue = turn.mean,
                  .has_headroom = each <= replica.slots()};
  if (replica.prefills()) AddOwnPrefill(deployment, replica, rates, each * waves, service);
  return service;
}

// The users divide between the pools so that both pass requests on at the same rate.
Service WithPrefillPool(const Deployment& deployment, const PrefillStage& stage, double users, double waves) {
  const LoadCurve* decoder = deployment.decoder;
  const double others = 1 - 1 / users;  // A user does not queue behind itself.
  const auto wait_at = [&](double rate) {
    return PrefillWait(deployment, stage, std::min(others * rate / stage.most_requests_per_s, kBacklogged), others);
  };
  Service service{.requests_per_s = std::min(users / stage.idle().value(), stage.most_requests_per_s)};
  Seconds stay;
  if (decoder != nullptr) {
    const auto rate_at = [&](double running) {
      return deployment.replicas * running / decoder->Stay(running, Loop::kClosed).value();
    };
    const double running = LargestCount(decoder->most_running(), [&](double count) {
      const double rate = rate_at(count);
      const double decoding = deployment.replicas * count;
      return rate <= stage.most_requests_per_s && decoding <= users &&
             decoding + rate * (stage.idle() + wait_at(rate).mean).value() <= users;
    });
    const ServingRates rates = decoder->At(std::max(1.0, running), Loop::kClosed);
    service = {.requests_per_s = running > 0 ? rate_at(running) : stage.most_requests_per_s,
               .running = rates.running,
               .tpot = rates.tpot};
    stay = rates.stay;
  }
  const bool decoders_full = decoder != nullptr && service.running >= decoder->most_running();
  service.prefill_utilisation = service.requests_per_s / stage.most_requests_per_s;
  const Wait wait = wait_at(service.requests_per_s);
  Seconds backlog;
  if (decoders_full || service.prefill_utilisation > kBacklogged) {
    backlog = std::max(Seconds(), Seconds(users / service.requests_per_s) - stay - stage.idle() - wait.mean);
  }
  (decoders_full ? service.queue : service.prefill_wait) = backlog * (1 - 1 / (2 * waves));
  service.prefill_wait += wait.mean;

  const Wait burst = OpeningBurst(deployment, stage, users);
  service.burst = LeastBurst(deployment, stage, users, wait.mean + backlog);
  service.ttft = stage.idle() + service.prefill_wait + service.queue + service.burst;
  service.ttft_p99 = stage.replica.latency_p99 + stage.transfer + std::max(burst.p99, wait.p99 + backlog);
  service.has_headroom = service.prefill_utilisation <= kMostUtilisation &&
                         (decoder == nullptr || (service.running <= decoder->slots() && backlog == Seconds()));
  return service;
}

}  // namespace

Wait OpeningBurst(const Deployment& deployment, const PrefillStage& stage, double users) {
  const double waves = Waves(deployment.workload, users);
  const Seconds gap = BurstGap(deployment, stage.most_requests_per_s, stage.replicas);
  return {.mean = gap * std::max(0.0, users - stage.replicas) / 2 / waves,
          .p99 = gap * AheadOfP99(users, users * waves)};
}

// The first wave waits for the burst in place of the steady wait.
Seconds LeastBurst(const Deployment& deployment, const PrefillStage& stage, double users, Seconds most_wait) {
  users = std::min(users, deployment.workload.requests.value_or(users));
  const Seconds replaced = most_wait / Waves(deployment.workload, users);
  return std::max(Seconds(), OpeningBurst(deployment, stage, users).mean - replaced);
}

double RateOfRun(const Deployment& deployment, double users, Seconds latency) {
  users = std::min(users, deployment.workload.requests.value_or(users));
  const double waves = Waves(deployment.workload, users);
  const double draining = deployment.constants.drain * (1 - 1 / users) * (1 - 1 / waves) / waves;
  return users / latency.value() / (1 + draining);
}

Service ServeUsers(const Deployment& deployment, double users) {
  users = std::min(users, deployment.workload.requests.value_or(users));
  const double waves = Waves(deployment.workload, users);
  Service service = deployment.prefill ? WithPrefillPool(deployment, *deployment.prefill, users, waves)
                                       : OnOnePool(deployment, *deployment.decoder, users, waves);
  service.loop = Loop::kClosed;
  service.concurrency = users;
  service.peak = service.running;
  service.ttft_p99 = std::max(service.ttft_p99, service.ttft);
  service.latency = service.ttft + GenerationTime(deployment.workload, service.tpot);
  service.requests_per_s = std::min(service.requests_per_s, RateOfRun(deployment, users, service.latency));
  return service;
}

}  // namespace podplan::serving
