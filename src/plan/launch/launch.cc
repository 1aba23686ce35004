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

// An engine starts only if one group has room for a request of the full length, and all pools need the same.
double AcceptedLength(const serving::ServingSetup& setup, const LaunchRequest& request) {
  int times = kLengthAllowance;
  for (const PoolToLaunch& one : request.pools) {
    const serving::Replica replica(setup, one.pool.split, one.role);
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
  const serving::Replica replica(setup, split, one.role);
  const int admitted = std::min(one.admitted, replica.most_running());
  serving::ServerSettings server{{setup, split, one.role}};
  server.kernels = replica.kernels();
  server.sequences = CeilDiv(admitted, split.attention_dp);
  server.overlaps = one.overlaps;
  if (const double chunk = replica.Limits(admitted).any; std::isfinite(chunk))
    server.chunk = static_cast<std::int64_t>(chunk);
  if (const double share = replica.Memory(0, 0, admitted).share; share < 1) server.memory_share = share;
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
  const auto add = [&](const Pool& pool, Role role, int admitted) {
    // The engine overlaps only passes that are large enough, so the largest decide whether it may.
    const serving::Replica replica(setup, pool.split, role);
    const bool overlaps = (role != Role::kDecode && replica.Overlaps(FullPrefillBatch(replica, workload))) ||
                          (role != Role::kPrefill && replica.Overlaps(DecodeBatch(replica, workload, plan.peak)));
    request.pools.push_back({pool, role, admitted, overlaps});
  };
  if (plan.prefill) add(plan.prefill->pool, Role::kPrefill, plan.prefill->admitted);
  add(plan.pool, RoleOfPool(plan.mode), plan.admitted);
  return LaunchOf(setup, request);
}

}  // namespace podplan::plan
