#include "plan/launch/launch.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "serving/replica.h"

namespace podplan::plan {
namespace {

using serving::KvPath;

// Requests past the planned length are still accepted, up to this many times as long.
constexpr int kLengthAllowance = 4;

// A replica admits up to this many times its planned users, as far as its targets and its KV cache allow.
constexpr int kUserAllowance = 4;

// For each attention-DP group of a prefill pool, where the chunk of tokens is the real limit.
constexpr int kPromptsAtOnce = 64;

// An engine starts only if one group has room for a request of the full length, and all pools need the same.
double AcceptedLength(const serving::ServingSetup& setup, const LaunchRequest& request) {
  int times = kLengthAllowance;
  for (const PoolToLaunch& one : request.pools) {
    const serving::Replica replica(setup, one.pool.split);
    times = std::min(times, replica.MostSequences(request.longest) / one.pool.split.attention_dp);
  }
  return std::max(request.longest, std::min<double>(request.longest * times, setup.model.max_context.value_or(0)));
}

// The level that joins all the GPUs, which is the one that the transfer was priced on.
KvPath KvPathOf(const hardware::System& system, const LaunchRequest& request) {
  if (request.pools.size() == 1) return KvPath::kNetwork;
  const int gpus = request.pools.front().pool.gpus() + request.pools.back().pool.gpus();
  const hardware::Level& level = system.levels[system.LevelSpanning(gpus)];
  if (!level.scale_up() || level.link == hardware::Link::kPcie) return KvPath::kNetwork;
  return system.Nodes(gpus) > 1 ? KvPath::kLinksAcrossNodes : KvPath::kLinksInNode;
}

serving::ServerSettings SettingsOf(const serving::ServingSetup& setup, const PoolToLaunch& one) {
  const serving::ServingSplit& split = one.pool.split;
  const serving::Replica replica(setup, split);
  serving::ServerSettings server{{setup, split, one.role}};
  server.kernels = KernelsOf(setup, split, one.role);
  const double chunk = std::min(setup.constants.chunk_tokens, server.kernels.most_chunk_tokens);
  if (std::isfinite(chunk)) server.chunk = static_cast<std::int64_t>(chunk);
  const double most_decodes =
      std::min(chunk, server.kernels.most_decode_tokens) / (1 + server.speculation().draft_tokens);
  server.sequences = static_cast<int>(std::clamp<double>(most_decodes, 1, CeilDiv(one.admitted, split.attention_dp)));
  const serving::ServingMemory memory = replica.Memory(1, 1);
  if (memory.workspace > Bytes()) server.memory_share = 1 - memory.workspace / memory.capacity;
  return server;
}

}  // namespace

serving::Launch LaunchOf(const serving::ServingSetup& setup, const LaunchRequest& request) {
  serving::Launch launch;
  const PoolToLaunch& entry = request.pools.front();
  const bool pools = request.pools.size() > 1;
  const int groups = request.routing == serving::Routing::kPrefix ? entry.pool.split.attention_dp : 1;
  if (pools || (entry.role == Role::kBoth && entry.pool.replicas * groups > 1)) {
    launch.router = {.pools = pools, .routing = request.routing, .groups = groups};
  }
  const double length = AcceptedLength(setup, request);
  for (const PoolToLaunch& one : request.pools) {
    serving::ServerSettings server = SettingsOf(setup, one);
    server.length = static_cast<std::int64_t>(std::ceil(length));
    server.kv_path = KvPathOf(setup.system, request);
    server.routed = launch.router || one.role != Role::kBoth;
    if (&one == &entry) server.host_cache = request.host_cache;
    launch.pools.push_back({server, one.pool.replicas});
  }
  return launch;
}

serving::Launch LaunchOf(const serving::ServingSetup& setup, const serving::Workload& workload,
                         const ServingPlan& plan) {
  LaunchRequest request{.longest = workload.longest()};
  if (setup.settings.prefix_caching) request.routing = serving::Routing::kPrefix;
  if (plan.prefill) {
    const Pool& prefill = plan.prefill->pool;
    request.pools.push_back(
        {prefill, Role::kPrefill, setup.settings.max_seqs.value_or(kPromptsAtOnce) * prefill.split.attention_dp});
  }
  const int admitted = std::min(plan.most_users, kUserAllowance * std::max(plan.users, plan.pool.split.attention_dp));
  request.pools.push_back({plan.pool, RoleOfDecoder(plan.mode()), std::max(1, admitted)});
  return LaunchOf(setup, request);
}

}  // namespace podplan::plan
