#include "plan/replay/deployment.h"

#include <algorithm>
#include <cmath>

#include "model/size.h"
#include "serving/engines/traits.h"
#include "serving/replica.h"

namespace podplan::plan {
namespace {

using serving::Replica;

// A replica is launched to run as many requests as it could hold if each were this share of the mean length. A
// recurrent state is set aside for each whether it runs or not, so those models get no such allowance.
constexpr double kShortRequest = 0.25;

double MeanLength(const ReplayQuestion& question, Role role) {
  return question.summary.input.mean + (role == Role::kPrefill ? 0 : question.summary.output.mean);
}

int SequenceCap(const ReplayQuestion& question, const Replica& replica) {
  const serving::ServingSetup& setup = replica.setup();
  if (setup.settings.max_seqs) return replica.most_running();
  const int groups = replica.split().attention_dp;
  const double length = MeanLength(question, replica.role()) * (setup.model.has_state() ? 1 : kShortRequest);
  return std::clamp(replica.MostSequences(length), groups, replica.most_running());
}

// Windows make a sequence's KV grow ever more slowly. The replay takes a straight line through its size at no tokens,
// which is any recurrent state, and at the trace's mean length.
void SetKvRoom(const ReplayQuestion& question, const Replica& replica, serving::ReplicaSpec& spec) {
  const double length = MeanLength(question, replica.role());
  const int cap = spec.most_sequences * spec.groups;
  const serving::ServingMemory memory = replica.Memory(1, length, cap);
  const Bytes state = replica.Memory(1, 0, cap).kv;
  const Bytes per_token = std::max(Bytes(1), (memory.kv - state) / length);
  spec.kv_tokens = memory.kv_capacity / per_token;
  spec.sequence_tokens = state / per_token + (spec.block_tokens - 1) / 2.0;
}

// The constants also count the half of a pass that is under way, which the replay plays. As in the formulas, a prefill
// pool's applies only as far as its prompts share passes.
double PassesAhead(const ReplayQuestion& question, const Replica& replica) {
  const serving::ServingConstants& constants = replica.setup().constants;
  if (replica.role() != Role::kPrefill) return std::max(0.0, constants.pass_wait - 0.5);
  const serving::PrefillRates rates = ServePrefillOnly(replica, question.job.workload);
  const double others = std::max(0.0, rates.requests_per_s * rates.latency.value() - 1);
  return std::max(0.0, constants.prefill_pool_wait - 0.5) * -std::expm1(-others);
}

serving::ReplicaSpec SpecOf(const ReplayQuestion& question, const Replica& replica) {
  const serving::ServingSetup& setup = replica.setup();
  const serving::ServingConstants& constants = setup.constants;
  const serving::EngineTraits& engine = TraitsOf(setup.engine);
  const int groups = replica.split().attention_dp;
  serving::ReplicaSpec spec{
      .role = replica.role(),
      .pass = [replica](const serving::Batch& batch) { return replica.Step(batch).total(); },
      .groups = groups,
      .stages = replica.split().pp,
      .slowest_stage_share = replica.slowest_stage_share(),
      .chunk_tokens = replica.chunk_tokens(),
      .most_sequences = SequenceCap(question, replica) / groups,
      .mixes_prefill = constants.mixes_prefill,
      .alignment_passes = groups > 1 ? constants.alignment_passes : 0,
      .tokens_per_pass = replica.tokens_per_pass(),
      .tokens_verified = 1.0 + setup.settings.speculation.draft_tokens,
      .reserved_output = engine.reserved_output,
      .block_tokens = engine.kv_block_tokens,
      .caches_prefixes = setup.settings.prefix_caching && replica.role() != Role::kDecode,
      .assumed_hit = question.trace.blocks.empty() ? question.job.workload.prefix_hit : 0,
      .front_end = constants.request + (replica.role() == Role::kPrefill ? constants.handover : Seconds()),
      .tokenise = constants.tokenise,
      .passes_ahead = PassesAhead(question, replica)};
  SetKvRoom(question, replica, spec);
  return spec;
}

// One prompt's KV travels between as many GPUs as the narrower replica holds it on. The wider one has links to spare
// for other prompts.
void SetHandover(const ReplayQuestion& question, const ServingPlan& plan, const Replica& decoder,
                 serving::ReplicaSpec& sender, serving::ReplicaSpec& receiver) {
  const hardware::System& system = question.job.system;
  hardware::Level level = system.levels[system.LevelSpanning(plan.gpus())];
  level.bandwidth = level.tapered();
  const pool::Path path = pool::PeerPath(level, question.job.pool_constants);
  const double sending = plan.prefill->pool.split.tp * plan.prefill->pool.split.pp;
  const double receiving = plan.pool.split.tp * plan.pool.split.pp;
  const double lanes = std::min(sending, receiving);
  sender.handover = receiver.handover = [decoder, lanes, path](double tokens) {
    return pool::ReadTime(decoder.KvOfSequence(tokens) / lanes, path);
  };
  sender.handovers_at_once = sending / lanes;
  receiver.handovers_at_once = receiving / lanes;
}

// The tier holds a prompt's KV once, and a group's GPUs each read a part of it and pass on any copies.
serving::OffloadSpec OffloadOf(const ReplayQuestion& question, const Replica& replica) {
  const hardware::System& system = question.job.system;
  const model::Model& model = question.job.model;
  const double length = question.summary.input.mean;
  const Bytes per_token = model::KvBytesPerSequence(model, model.kv, length) / length;
  const int gpus = replica.split().tp * replica.split().pp;
  const bool shared = question.offload->place == OffloadPlace::kPool;
  const Bytes size = shared ? question.offload->size : question.offload->size * gpus / system.gpus_per_node;
  const Bytes copied = std::max(Bytes(), replica.KvOfSequence(length) / length - per_token) / gpus;
  const Seconds copying = copied / system.levels[system.LevelSpanning(replica.split().tp)].tapered();
  return {.tokens = size / per_token,
          .shared = shared,
          .read = [part = per_token / gpus, copying, path = OffloadPath(question)](double tokens) {
            return pool::ReadTime(part * tokens, path) + copying * tokens;
          }};
}

// The longest request that the replica holds alone, if not the trace's longest.
double LongestHeld(const Replica& replica, double longest) {
  if (replica.MostSequences(longest) > 0) return longest;
  double held = 0;
  while (longest - held > 1) {
    const double middle = std::floor((held + longest) / 2);
    (replica.MostSequences(middle) > 0 ? held : longest) = middle;
  }
  return held;
}

}  // namespace

serving::Workload WorkloadOf(const serving::TraceSummary& summary, double assumed_hit) {
  const auto tail = [](const serving::Lengths& lengths) {
    return lengths.p95 > lengths.mean ? std::optional(lengths.p95) : std::nullopt;
  };
  return {.input = summary.input.mean,
          .output = summary.output.mean,
          .input_p95 = tail(summary.input),
          .output_p95 = tail(summary.output),
          .prefix_hit = std::max(summary.reusable, assumed_hit)};
}

pool::Path OffloadPath(const ReplayQuestion& question) {
  const hardware::System& system = question.job.system;
  const auto network = std::ranges::find(system.levels, false, &hardware::Level::scale_up);
  pool::Path path;
  if (question.offload->place == OffloadPlace::kPool) {
    path =
        pool::PeerPath(network == system.levels.end() ? system.levels.back() : *network, question.job.pool_constants);
  } else if (system.host) {
    path = pool::HostPath(*system.host, question.job.pool_constants);
  }
  path.bandwidth = question.offload->bandwidth.value_or(path.bandwidth);
  return path;
}

serving::DeploymentSpec DeploymentOf(const ReplayQuestion& question, const serving::ServingSetup& setup,
                                     const ServingPlan& plan) {
  const int spare = question.job.spare;
  const Replica decoder(setup, plan.pool.split, RoleOfPool(plan.mode));
  serving::DeploymentSpec spec{.pool = {SpecOf(question, decoder), plan.pool.replicas - spare},
                               .routing = question.routing,
                               .seed = question.seed,
                               .longest = LongestHeld(decoder, question.summary.longest)};
  const Replica entry = plan.prefill ? Replica(setup, plan.prefill->pool.split, Role::kPrefill) : decoder;
  if (plan.prefill) {
    spec.prefill = {SpecOf(question, entry), plan.prefill->pool.replicas - spare};
    SetHandover(question, plan, decoder, spec.prefill->replica, spec.pool.replica);
    spec.longest = LongestHeld(entry, spec.longest);
  }
  if (question.offload) spec.offload = OffloadOf(question, entry);
  return spec;
}

double TierOverGpuCaches(const ReplayQuestion& question, const serving::ServingSetup& setup, const ServingPlan& plan) {
  const serving::DeploymentSpec spec = DeploymentOf(question, setup, plan);
  const auto& [replica, replicas] = spec.prefill ? *spec.prefill : spec.pool;
  return spec.offload->tokens / (replica.kv_tokens * (spec.offload->shared ? replicas * replica.groups : 1));
}

serving::Launch LaunchOf(const ReplayQuestion& question, const serving::ServingSetup& setup, ServingPlan plan) {
  const serving::DeploymentSpec spec = DeploymentOf(question, setup, plan);
  plan.admitted = spec.pool.replica.most_sequences * spec.pool.replica.groups;
  plan.peak = plan.admitted;
  if (plan.prefill) plan.prefill->admitted = spec.prefill->replica.most_sequences * spec.prefill->replica.groups;
  LaunchChoices choices{.longest = spec.longest, .routing = question.routing};
  if (question.offload && question.offload->place == OffloadPlace::kHost) {
    choices.host_cache = question.offload->size / setup.system.gpus_per_node;
  }
  return LaunchOf(setup, question.job.workload, plan, choices);
}

}  // namespace podplan::plan
