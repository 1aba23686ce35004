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
std::int64_t AcceptedLength(const serving::Launch& launch, double longest) {
  int times = kLengthAllowance;
  for (const auto& [server, replicas] : launch.pools) {
    const serving::Replica replica(server.setup, server.split, server.role);
    const serving::ServingMemory memory = replica.Memory(1, longest, server.sequences * server.split.attention_dp);
    times = static_cast<int>(std::clamp<double>(memory.kv_capacity / memory.kv, 1, times));
  }
  const double context = launch.setup().model.max_context.value_or(0);
  return static_cast<std::int64_t>(std::ceil(std::max(longest, std::min(longest * times, context))));
}

// The level that joins all the GPUs, which is the one that the transfer was priced on.
KvPath KvPathOf(const hardware::System& system, const ServingPlan& plan) {
  if (!plan.prefill) return KvPath::kNetwork;
  const hardware::Level& level = system.levels[system.LevelSpanning(plan.gpus())];
  if (!level.scale_up() || level.link == hardware::Link::kPcie) return KvPath::kNetwork;
  return system.Nodes(plan.gpus()) > 1 ? KvPath::kLinksAcrossNodes : KvPath::kLinksInNode;
}

// `admitted` requests may run on the replica at once, and `peak` are expected to.
serving::ServerSettings SettingsOf(const serving::Replica& replica, const serving::Workload& workload, int admitted,
                                   double peak) {
  const Role role = replica.role();
  admitted = std::min(admitted, replica.most_running());
  serving::ServerSettings server{{replica.setup(), replica.split(), role}};
  server.kernels = replica.kernels();
  server.sequences = CeilDiv(admitted, replica.split().attention_dp);
  // The engine overlaps only passes that are large enough, so the largest decide whether it may.
  server.overlaps = (role != Role::kDecode && replica.Overlaps(FullPrefillBatch(replica, workload))) ||
                    (role != Role::kPrefill && replica.Overlaps(DecodeBatch(replica, workload, peak)));
  if (const double chunk = replica.Limits(admitted).any; std::isfinite(chunk)) {
    server.chunk = static_cast<std::int64_t>(chunk);
  }
  if (const double share = replica.Memory(0, 0, admitted).share; share < 1) server.memory_share = share;
  return server;
}

std::optional<serving::RouterSettings> RouterOf(const serving::Launch& launch, serving::Routing routing) {
  const auto& [entry, replicas] = launch.pools.front();
  const bool pools = launch.pools.size() > 1;
  const int groups = routing == serving::Routing::kPrefix ? entry.split.attention_dp : 1;
  if (!pools && (entry.role != Role::kBoth || replicas * groups == 1)) return std::nullopt;
  return serving::RouterSettings{.pools = pools, .routing = routing, .groups = groups};
}

}  // namespace

serving::Launch LaunchOf(const serving::ServingSetup& setup, const serving::Workload& workload, const ServingPlan& plan,
                         const LaunchChoices& choices) {
  serving::Launch launch;
  const auto add = [&](const Pool& pool, Role role, int admitted) {
    const serving::Replica replica(setup, pool.split, role);
    launch.pools.push_back({SettingsOf(replica, workload, admitted, plan.peak), pool.replicas});
  };
  if (plan.prefill) add(plan.prefill->pool, Role::kPrefill, plan.prefill->admitted);
  add(plan.pool, RoleOfPool(plan.mode), plan.admitted);
  launch.pools.front().server.host_cache = choices.host_cache;
  launch.router = RouterOf(launch, choices.routing.value_or(serving::UsualRouting(setup.settings.prefix_caching)));

  const std::int64_t length = AcceptedLength(launch, choices.longest.value_or(workload.longest()));
  for (auto& [server, replicas] : launch.pools) {
    server.length = length;
    server.kv_path = KvPathOf(setup.system, plan);
    server.routed = launch.router || server.role != Role::kBoth;
  }
  return launch;
}

}  // namespace podplan::plan
