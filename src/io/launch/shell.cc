#include <fmt/core.h>

#include "base/text.h"
#include "io/launch/common.h"
#include "io/launch/launchers.h"
#include "serving/engines/traits.h"

namespace podplan::io {
namespace {

// How often and where to run a pool's command, and the variables that it reads.
std::string PoolInstructions(const serving::PoolLaunch& pool) {
  const serving::ServerSettings& server = pool.server;
  const serving::EngineTraits& engine = TraitsOf(server.setup.engine);
  constexpr EnumNames<serving::Role, 3> kTitles{"title", {"Replicas", "Prefill pool", "Decode pool"}};
  std::string text;
  if (server.routed) {
    text = fmt::format("# {}: start {}, each with its node's address in HOST, and its own {}PORT{}.\n",
                       kTitles[server.role], pool.replicas,

                       server.split.gpus() < server.setup.system.gpus_per_node ? "GPUs and " : "",
                       engine.kv_port && server.role != serving::Role::kBoth ? " and KV_PORT" : "");
  }
  if (server.nodes() > 1 && !engine.mpi) {
    text += fmt::format(
        "# Run it on each of a replica's {} nodes, with NODE_RANK from 0 and the first one's address in HEAD.\n",
        server.nodes());
  }
  return text;
}

std::string RouterInstructions(const serving::EngineTraits& engine, const serving::RouterSettings& router) {
  if (!router.pools) return "# Router: SERVERS lists HOST:PORT for each replica.\n";
  if (!engine.routes_by_kv_port) return "# Router: PREFILL and DECODE list HOST:PORT for each replica.\n";
  return "# Router: PREFILL_KV lists HOST:PORT and KV_PORT for each replica, and DECODE lists HOST:PORT.\n";
}

}  // namespace

std::string ShellLaunch(const serving::Launch& launch) {
  const serving::EngineTraits& engine = TraitsOf(launch.setup().engine);
  std::string text = LaunchPreface(launch);
  for (const serving::PoolLaunch& pool : launch.pools) {
    const serving::Command command =
        engine.server_command(pool.server, launch.checkpoint ? ShellWord(*launch.checkpoint) : R"("$MODEL")");
    const bool mpi = engine.mpi && pool.server.nodes() > 1;
    text += PoolInstructions(pool) + command.preparation() + command.Line(mpi ? "srun " + SrunForMpi(pool.server) : "");
  }
  if (!launch.router) return text;
  const serving::Command router = engine.router_command(*launch.router);
  return text + RouterInstructions(engine, *launch.router) + router.preparation() + router.Line();
}

}  // namespace podplan::io
