#include "plan/serving/gates.h"

#include <algorithm>
#include <cmath>

#include "plan/serving/splits.h"
#include "serving/engines/rules.h"

namespace podplan::plan {
namespace {

// Against the quickest split inside one scale-up domain that holds the same requests.
std::optional<Crossing> CrossingOf(ServingSearch& search, const ServingPlan& plan) {
  const serving::Workload& workload = search.job().workload;
  const Role role = plan.decodes() ? Role::kDecode : Role::kPrefill;
  const auto price = [&](const serving::Replica& replica) -> serving::ServingRates {
    if (plan.decodes()) return serving::SteadyState(replica, workload, plan.running);
    // The same prompts, whatever the chunk and the number of groups that share them.
    const serving::Batch full = serving::FullPrefillBatch(replica, workload);
    serving::ServingRates rates;
    rates.decode.Add(replica.Step(full), workload.input / (full.prompt_tokens * replica.split().attention_dp));
    rates.tpot = rates.decode.total();
    return rates;
  };
  std::optional<serving::ServingRates> inside;
  for (const serving::ServingSplit& split : EnumerateSplits(search.setup(), {}, search.job().system.ScaleUpGpus())) {
    if (!BrokenRule(search.setup(), split).empty()) continue;
    const serving::Replica replica = search.ReplicaOf(split, role);
    if (serving::KvRoom(replica, workload) < std::max(1.0, plan.running)) continue;
    if (const serving::ServingRates rates = price(replica); !inside || rates.tpot < inside->tpot) inside = rates;
  }
  if (!inside) return std::nullopt;
  const serving::ServingRates across = price(search.ReplicaOf(plan.pool.split, role));
  const Seconds added = across.decode.communication() - inside->decode.communication();
  return Crossing{.local_saved = inside->tpot - across.tpot + added, .sync_added = added};
}

// A request's time for each of its tokens, so that the KV transfer counts too.
Seconds TokenTimeOn(hardware::System system, const ServingSearch& search, const ServingPlan& plan) {
  ServingJob job = PinnedTo(search.job(), plan, /*replicas=*/true);
  job.system = std::move(system);
  const double tokens = plan.decodes() ? job.workload.output : 1;
  return ServingSearch(std::move(job)).Estimate(LoadOf(plan)).value_or(plan).latency / tokens;
}

Gate TaperGate(const ServingSearch& search, const ServingPlan& plan) {
  const hardware::System& system = search.job().system;
  const double taper = Oversubscription(system, plan.prefill ? plan.gpus() : plan.pool.split.gpus());
  if (taper <= 1) return OversubscriptionGate(taper, plan.latency, plan.latency);
  return OversubscriptionGate(taper, TokenTimeOn(system, search, plan),
                              TokenTimeOn(WithoutTaper(system), search, plan));
}

// The lenders are the GPUs that the plan leaves idle.
Shortfall ShortfallOf(const ServingSearch& search, const ServingPlan& plan, const serving::ServingMemory& memory) {
  const int gpus = search.job().gpus;
  return {.bytes = memory.total() - memory.capacity,
          .idle_on_peers = memory.capacity * (gpus - plan.gpus()) / plan.pool.gpus(),
          .gpus = gpus,
          .step = plan.decodes() ? plan.tpot : plan.ttft};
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
          {"free", std::max(Bytes(), memory.capacity - memory.total())},
          {"activations", memory.working.activations},
          {"graphs", memory.working.graphs},
          {"exchange_buffers", memory.working.exchange},
          {"runtime", memory.working.runtime},
          {"outside_the_share", memory.unused()}};
}

serving::ServingMemory MemoryOf(ServingSearch& search, const ServingPlan& plan) {
  const serving::Workload& workload = search.job().workload;
  const serving::ServingSplit& split = plan.pool.split;
  const serving::Replica replica = search.ReplicaOf(split, RoleOfPool(plan.mode));
  if (!plan.decodes()) return replica.Memory(split.attention_dp * split.pp, workload.longest_input());
  const double in_group = std::ceil(plan.peak / split.attention_dp - 1e-9);
  return replica.Memory(plan.peak, serving::TokensReserved(workload, in_group), plan.admitted);
}

std::vector<Gate> GatesOf(ServingSearch& search, const ServingPlan& plan) {
  const ServingJob& job = search.job();
  const serving::ServingSplit& split = plan.pool.split;
  const serving::ServingMemory memory = MemoryOf(search, plan);
  const int domain = job.system.ScaleUpGpus();
  const int micro_batches =
      plan.decodes() ? std::min(split.pp, static_cast<int>(std::ceil(plan.running / split.attention_dp))) : split.pp;
  return {CapacityGate(memory.total(), memory.capacity),
          KvHeadsGate(split.tp, job.model.kv_heads(), split.cp),
          CrossNodeGate(split.gpus(), domain, split.gpus() > domain ? CrossingOf(search, plan) : std::nullopt),
          TaperGate(search, plan),
          PipelineGate(split.pp, micro_batches, plan.rates.pipeline_utilisation),
          PoolGate(ShortfallOf(search, plan, memory), job.system, job.pool_constants)};
}

}  // namespace podplan::plan
