#include "plan/serving/gates.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "plan/serving/splits.h"

namespace podplan::plan {
namespace {

PoolPins PinsOf(const Pool& pool) {
  const serving::ServingSplit& split = pool.split;
  return {split.tp, split.attention_dp, split.pp, split.ep, split.cp, pool.replicas};
}

// Against the quickest split inside one scale-up domain that holds the same users.
std::optional<Crossing> CrossingOf(const ServingSearch& search, const ServingPlan& plan) {
  const serving::Workload& workload = search.job().workload;
  const auto decode = [&](const serving::Replica& replica) {
    return serving::ServeDecodeOnly(replica, workload, plan.users);
  };
  std::optional<serving::ServingRates> inside;
  for (const serving::ServingSplit& split : EnumerateSplits(search.setup(), {}, search.job().system.ScaleUpGpus())) {
    if (!BrokenRule(search.setup(), split).empty()) continue;
    const serving::Replica replica(search.setup(), split);
    if (replica.MostSequences(workload.longest()) < plan.users) continue;
    if (const serving::ServingRates rates = decode(replica); !inside || rates.tpot < inside->tpot) inside = rates;
  }
  if (!inside) return std::nullopt;
  const serving::ServingRates across = decode(serving::Replica(search.setup(), plan.pool.split));
  const Seconds added = across.decode.communication() - inside->decode.communication();
  return Crossing{.local_saved = inside->tpot - across.tpot + added, .sync_added = added};
}

// A request's time for each of its tokens, so that the KV transfer counts too.
Seconds TokenTimeOn(hardware::System system, const ServingSearch& search, const ServingPlan& plan) {
  ServingJob job = search.job();
  job.system = std::move(system);
  job.mode = plan.mode();
  job.pins = PinsOf(plan.pool);
  if (plan.prefill) job.prefill_pins = PinsOf(plan.prefill->pool);
  const double tokens = job.workload.output;
  const Aim load{.concurrency = static_cast<int>(std::min(plan.concurrency, kMostConcurrency))};
  return ServingSearch(std::move(job)).Estimate(load).value_or(plan).latency / tokens;
}

Gate TaperGate(const ServingSearch& search, const ServingPlan& plan) {
  const hardware::System& system = search.job().system;
  const double taper = Oversubscription(system, plan.prefill ? plan.gpus() : plan.pool.split.gpus());
  if (taper <= 1) return OversubscriptionGate(taper, plan.rates.tpot, plan.rates.tpot);
  return OversubscriptionGate(taper, TokenTimeOn(system, search, plan),
                              TokenTimeOn(WithoutTaper(system), search, plan));
}

// The lenders are the GPUs that the plan leaves idle.
Shortfall ShortfallOf(const ServingSearch& search, const ServingPlan& plan, const serving::ServingMemory& memory) {
  const int gpus = search.job().gpus;
  return {.bytes = memory.total() - memory.capacity,
          .idle_on_peers = memory.capacity * (gpus - plan.gpus()) / plan.pool.gpus(),
          .gpus = gpus,
          .step = plan.rates.tpot};
}

}  // namespace

std::vector<Part<Seconds>> TimeParts(const serving::StepTime& step) {
  std::vector<Part<Seconds>> parts;
  for (std::size_t part = 0; part < serving::kStepPartCount; ++part) {
    parts.push_back({serving::kStepParts.names[part], step[static_cast<serving::StepPart>(part)]});
  }
  return parts;
}

std::vector<Part<Seconds>> TimeParts(const serving::ServingRates& rates) {
  std::vector<Part<Seconds>> parts = TimeParts(rates.decode);
  parts.push_back({"pipeline_wait", rates.pipeline_wait});
  parts.push_back({"prefill_interruptions", rates.interruption});
  return parts;
}

std::vector<Part<Bytes>> MemoryParts(const serving::ServingMemory& memory) {
  return {{"weights", memory.weights},
          {"kv_cache", memory.kv},
          {"workspace", memory.workspace},
          {"free", std::max(Bytes(), memory.capacity - memory.total())}};
}

serving::ServingMemory MemoryOf(const ServingSearch& search, const ServingPlan& plan) {
  return serving::Replica(search.setup(), plan.pool.split).Memory(plan.users, search.job().workload.longest());
}

std::vector<Gate> GatesOf(const ServingSearch& search, const ServingPlan& plan) {
  const ServingJob& job = search.job();
  const serving::ServingSplit& split = plan.pool.split;
  const serving::ServingMemory memory = MemoryOf(search, plan);
  const int domain = job.system.ScaleUpGpus();
  const int micro_batches = std::min(split.pp, CeilDiv(plan.users, split.attention_dp));
  return {CapacityGate(memory.total(), memory.capacity),
          KvHeadsGate(split.tp, job.model.kv_heads(), split.cp),
          CrossNodeGate(split.gpus(), domain, split.gpus() > domain ? CrossingOf(search, plan) : std::nullopt),
          TaperGate(search, plan),
          PipelineGate(split.pp, micro_batches, plan.rates.pipeline_utilisation),
          PoolGate(ShortfallOf(search, plan, memory), job.system, job.pool_constants)};
}

}  // namespace podplan::plan
