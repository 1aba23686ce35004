#include "plan/serving/layout.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "plan/serving/splits.h"

namespace podplan::plan {
namespace {

// Unless told a number, a replica is launched to run this many times its planned requests, and at least so many in each
// attention-DP group, as far as it has room. Arrivals then seldom find it full.
constexpr double kAdmittedOverPlanned = 4;
constexpr int kLeastAdmitted = 16;

// In each attention-DP group of a prefill pool, where the chunk of tokens is the real limit.
constexpr int kPromptsAtOnce = 64;

int Admitted(const Prefiller& prefiller, const serving::EngineSettings& settings) {
  return settings.max_seqs.value_or(kPromptsAtOnce) * prefiller.split.attention_dp;
}

int Admitted(const Decoder& decoder, const serving::Service& service) {
  const serving::Replica& replica = decoder.replica();
  if (replica.setup().settings.max_seqs) return replica.most_running();
  const int groups = decoder.split.attention_dp;
  const double ample = std::max<double>(kAdmittedOverPlanned * service.running, kLeastAdmitted * groups);
  const double admitted = std::max(service.running, std::min<double>(ample, decoder.slots()));
  return CeilDiv(static_cast<int>(std::ceil(admitted)), groups) * groups;
}

std::optional<serving::Service> AtHighestRate(const serving::Deployment& deployment, const Aim& aim) {
  const auto serve = [&](double load) {
    return deployment.decoder != nullptr
               ? serving::ServeMeanRunning(deployment, load)
               : serving::ServeRate(deployment, load * deployment.prefill->most_requests_per_s);
  };
  const double most = deployment.decoder != nullptr ? deployment.decoder->slots() : serving::kMostUtilisation;
  const double load =
      serving::LargestCount(most, [&](double tried) { return MissOf(deployment, serve(tried), aim) == Miss::kNone; });
  return load > 0 ? std::optional(serve(load)) : std::nullopt;
}

}  // namespace

LayoutPricer::LayoutPricer(const ServingJob& job, const serving::ServingSetup& setup) : job_(job), setup_(setup) {
  for (hardware::Level level : job.system.levels) {
    level.bandwidth = level.tapered();  // Every GPU sends at once.
    paths_.push_back(pool::PeerPath(level, job.pool_constants));
  }
}

Pool LayoutPricer::MainPool(const Layout& layout) const {
  const auto& [decoder, replicas, prefiller, prefill_replicas] = layout;
  Pool pool = decoder != nullptr ? Pool{decoder->split, replicas + job_.spare}
                                 : Pool{prefiller->split, prefill_replicas + job_.spare};
  if ((decoder == nullptr || prefiller == nullptr) && !job_.pins.replicas) {
    pool.stranded = StrandedGpus(job_.system, pool.split.gpus(), pool.replicas);
  }
  return pool;
}

int LayoutPricer::Gpus(const Layout& layout) const {
  const bool both = layout.decoder != nullptr && layout.prefiller != nullptr;
  return MainPool(layout).gpus() + (both ? (layout.prefill_replicas + job_.spare) * layout.prefiller->split.gpus() : 0);
}

double LayoutPricer::TransfersOfGpu(const Layout& layout) const {
  return 1 / (layout.decoder->prompt_kv / paths_[job_.system.LevelSpanning(Gpus(layout))].bandwidth).value();
}

serving::Deployment LayoutPricer::Deploy(const Layout& layout) const {
  const auto& [decoder, replicas, prefiller, prefill_replicas] = layout;
  serving::Deployment deployment{setup_.constants, job_.workload, decoder, replicas};
  if (prefiller == nullptr) return deployment;
  serving::PrefillStage& stage = deployment.prefill.emplace(
      serving::PrefillStage{*prefiller, prefill_replicas, prefill_replicas * prefiller->requests_per_s});
  if (decoder == nullptr) return deployment;

  // One prompt's KV travels between as many GPUs as the narrower replica holds it on, and all prompts' between as many
  // as the smaller pool has.
  const pool::Path& path = paths_[job_.system.LevelSpanning(Gpus(layout))];
  const int lanes = std::min(prefiller->split.tp * prefiller->split.pp, decoder->split.tp * decoder->split.pp);
  const int links = std::min(prefill_replicas * prefiller->split.gpus(), replicas * decoder->split.gpus());
  stage.transfer = pool::ReadTime(decoder->prompt_kv / lanes, path) + setup_.constants.handover;
  stage.most_requests_per_s = std::min(stage.most_requests_per_s, links * TransfersOfGpu(layout));
  return deployment;
}

ServingPlan LayoutPricer::Describe(const Layout& layout, const serving::Service& service) const {
  const auto& [decoder, replicas, prefiller, prefill_replicas] = layout;
  ServingPlan plan{service};
  plan.pool = MainPool(layout);
  if (decoder == nullptr) {
    plan.mode = Mode::kPrefill;
    plan.admitted = Admitted(*prefiller, job_.settings);
    return plan;
  }
  const serving::Deployment deployment = Deploy(layout);
  plan.mode = decoder->prefills() ? Mode::kAggregated : prefiller != nullptr ? Mode::kDisaggregated : Mode::kDecode;
  if (const auto& stage = deployment.prefill) {
    plan.prefill = {{prefiller->split, prefill_replicas + job_.spare},
                    prefiller->latency,
                    stage->transfer,
                    decoder->prompt_kv,
                    Admitted(*prefiller, job_.settings)};
  }
  plan.rates = decoder->At(service.running, service.loop);
  plan.rates.interruption -= plan.rates.tpot - service.tpot;  // A benchmark's requests wait out some prompts instead.
  plan.rates.tpot = service.tpot;
  plan.tpot_p99 = serving::TpotP99(deployment, service);
  plan.admitted = Admitted(*decoder, service);
  return plan;
}

Miss MissOf(const serving::Deployment& deployment, const serving::Service& service, const Aim& aim) {
  if (service.prefill_utilisation > serving::kMostUtilisation * (1 + 1e-9) ||
      !aim.AllowsTtft(service.ttft, service.ttft_p99)) {
    return Miss::kPrompts;
  }
  const bool decodes = service.has_headroom && service.keeps_up && aim.AllowsTpot(service.tpot, {}) &&
                       (!aim.tpot_p99 || aim.AllowsTpot({}, serving::TpotP99(deployment, service)));
  return decodes ? Miss::kNone : Miss::kDecoding;
}

std::optional<serving::Service> Under(const serving::Deployment& deployment, const Aim& aim) {
  if (aim.concurrency) return serving::ServeUsers(deployment, *aim.concurrency);
  if (aim.requests_per_s) return serving::ServeRate(deployment, *aim.requests_per_s);
  return AtHighestRate(deployment, aim);
}

}  // namespace podplan::plan
