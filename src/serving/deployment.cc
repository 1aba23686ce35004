#include "serving/deployment.h"

#include <algorithm>
#include <cmath>

namespace podplan::serving {

Seconds GenerationTime(const Workload& workload, Seconds tpot) { return tpot * (workload.output - 1); }

Seconds SchedulingWait(const LoadCurve& replica, const ServingRates& rates) {
  const ServingConstants& constants = replica.constants();
  const Seconds cycle = rates.tpot * replica.replica().tokens_per_pass();
  const double busy = std::clamp(rates.running - 1, 0.0, 1.0);
  const double unaligned = 1 - 1.0 / replica.replica().split().attention_dp;
  return cycle * (constants.pass_wait * busy + constants.alignment_passes / 2 * unaligned);
}

// A pass takes whatever has arrived, so passes lengthen from a lone prompt's to a full one as the pool fills. A prompt
// rides in such a pass, waits out those under way, and queues where they are all full.
Wait PrefillWait(const Deployment& deployment, const PrefillStage& stage, double utilisation, double variability) {
  const PrefillRates& replica = stage.replica;
  const Seconds full = std::max(replica.full_pass, replica.lone_pass);
  const Seconds pass = replica.lone_pass / (1 - utilisation * (1 - replica.lone_pass / full));
  const double at_once = std::max(1.0, replica.requests_per_s * replica.latency.value());  // On one replica.
  const Queue queue{at_once * stage.replicas, stage.most_requests_per_s,
                    (variability + deployment.workload.input_variability()) / 2};
  const Wait queued = queue.At(utilisation);

  const double busy = -std::expm1(-variability * utilisation * (at_once - 1));
  const Seconds longer = (replica.latency / replica.lone_pass) * (pass - replica.lone_pass) * busy;
  const Seconds ahead = pass * deployment.constants.prefill_pool_wait;
  return {.mean = queued.mean + longer + ahead * busy,
          .p99 = queued.p99 + longer + (ahead + pass / 2) * std::min(1.0, 10 * busy)};
}

Seconds TpotP99(const Deployment& deployment, const Service& service) {
  if (deployment.decoder == nullptr) return {};
  const LoadCurve& decoder = *deployment.decoder;
  const ServingRates rates = decoder.At(service.running, service.loop);
  // The slowest requests find the replica fuller, and more prompts than usual arrive during them.
  const Seconds crowded = decoder.At(service.peak, service.loop).tpot - rates.tpot;
  const double others = std::max(1.0, service.running - 1);
  const Seconds interrupted =
      rates.interruption * kDeviationsToP99 * std::sqrt((1 + deployment.workload.input_variability()) / others);
  const bool drafts = decoder.replica().tokens_per_pass() > 1;
  const double scatter = drafts ? deployment.constants.draft_tail : deployment.constants.tpot_tail;
  return service.tpot * (1 + scatter) + Seconds(std::hypot(crowded.value(), interrupted.value()));
}

}  // namespace podplan::serving
