#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "base/arithmetic.h"
#include "base/text.h"
#include "io/launch/common.h"
#include "io/launch/launchers.h"
#include "serving/engines/traits.h"

namespace podplan::io {
namespace {

// Between the ports of replicas on one node. Engines take further ports just above the one that they are given.
constexpr int kPortStride = 1000;
constexpr int kKvPortStride = 16;

struct ReplicaPlace {
  const serving::ServerSettings* server = nullptr;
  int node = 0;  // Its first.
  int gpu = 0;
};

struct NodeLayout {
  std::vector<ReplicaPlace> places;
  int nodes = 0;
  int segment = 0;  // If set, each run of this many nodes must lie in one scale-up domain.
};

// The larger replicas first. One that fits in a node, or in a segment, never straddles two.
NodeLayout LayOut(const serving::Launch& launch) {
  const hardware::System& system = launch.setup().system;
  std::vector<const serving::PoolLaunch*> pools;
  for (const serving::PoolLaunch& pool : launch.pools) pools.push_back(&pool);
  std::ranges::stable_sort(pools, std::greater(),
                           [](const serving::PoolLaunch* pool) { return pool->server.split.gpus(); });
  const int node = system.gpus_per_node;
  const int domain = system.Nodes(system.ScaleUpGpus());
  const serving::ServerSettings& largest = pools.front()->server;
  const bool one_domain = largest.kv_path == serving::KvPath::kLinksAcrossNodes;

  NodeLayout layout;
  if (UsesDomainAcrossNodes(launch) && !one_domain) layout.segment = std::min(largest.nodes(), domain);
  int next = 0;  // The first free GPU.
  for (const serving::PoolLaunch* pool : pools) {
    const int gpus = pool->server.nodes() > 1 ? pool->server.nodes() * node : pool->server.split.gpus();
    for (int replica = 0; replica < pool->replicas; ++replica) {
      for (const int unit : {node, layout.segment * node}) {
        if (unit > 0 && next % unit + gpus > unit) next = CeilDiv(next, unit) * unit;
      }
      layout.places.push_back({&pool->server, next / node, next % node});
      next += gpus;
    }
  }
  layout.nodes = CeilDiv(next, node);
  if (one_domain) layout.segment = std::min(layout.nodes, domain);
  if (layout.segment > 0) layout.nodes = CeilDiv(layout.nodes, layout.segment) * layout.segment;
  return layout;
}

std::string BatchHeader(const serving::Launch& launch, const NodeLayout& layout) {
  const int node = launch.setup().system.gpus_per_node;
  const ReplicaPlace& last = layout.places.back();
  const int gpus = layout.nodes > 1 ? node : last.gpu + last.server->split.gpus();
  std::string text = fmt::format("#!/bin/bash\n#SBATCH --job-name={}\n#SBATCH --nodes={}\n#SBATCH --gpus-per-node={}\n",
                                 DeploymentName(launch), layout.nodes, gpus);
  text += "#SBATCH --exclusive\n#SBATCH --mem=0\n";
  if (layout.segment > 1) text += fmt::format("#SBATCH --segment={}\n", layout.segment);
  text += LaunchPreface(launch);
  text += "# Add your partition and time limit, and submit it from a folder that every node shares.\nset -eu\n";
  text += launch.checkpoint ? fmt::format("export MODEL={}\n", ShellWord(*launch.checkpoint))
                            : "export MODEL=\"${MODEL:?}\"\n";
  if (launch.setup().settings.speculation.method == serving::Drafter::kEagle) text += "export DRAFT=\"${DRAFT:?}\"\n";
  return text + "mapfile -t NODES < <(scontrol show hostnames \"$SLURM_JOB_NODELIST\")\n";
}

// A pool's files, and the function that each of a replica's tasks runs.
std::string PoolFunction(const serving::EngineTraits& engine, const serving::ServerSettings& server) {
  const serving::Command command = engine.server_command(server, R"("$MODEL")");
  return fmt::format("\n{0}{1}() {{\n{2}}}\nexport -f {1}\n", command.preparation(), serving::kRoles[server.role],
                     Indented(command.Line(), 2));
}

// A step sees all of the job's GPUs, so that KV can cross between the replicas of a node, and picks its own.
std::string StartFunction(const hardware::Gpu& gpu) {
  const std::string_view devices = gpu.vendor == hardware::Vendor::kAmd      ? "HIP_VISIBLE_DEVICES=$GPUS CUDA"
                                   : gpu.vendor == hardware::Vendor::kHuawei ? "ASCEND_RT"
                                                                             : "CUDA";
  return fmt::format(R"sh(
# start ROLE FIRST_NODE NODES GPUS PORT KV_PORT SRUN_FLAG...
start() {{
  local role=$1 nodes=("${{NODES[@]:$2:$3}}")
  HEAD=${{nodes[0]}} GPUS=$4 PORT=$5 KV_PORT=$6 \
    srun --overlap --kill-on-bad-exit --export=ALL --cpu-bind=none --nodelist "$(IFS=,; echo "${{nodes[*]}}")" \
    --output "slurm-%j-$role-%s.out" "${{@:7}}" \
    bash -c 'export HOST=$SLURMD_NODENAME NODE_RANK=$SLURM_NODEID {}_VISIBLE_DEVICES=$GPUS; "$0"' "$role" &
}}
)sh",
                     devices);
}

std::string StartLine(const serving::EngineTraits& engine, const ReplicaPlace& place) {
  const serving::ServerSettings& server = *place.server;
  std::string gpus = std::to_string(place.gpu);
  for (int gpu = 1; gpu < CeilDiv(server.split.gpus(), server.nodes()); ++gpu)
    gpus += fmt::format(",{}", place.gpu + gpu);
  const int port = kReplicaPort + kPortStride * place.gpu;
  const int kv_port = kKvPort + kKvPortStride * place.gpu;
  const std::string tasks = engine.mpi && server.nodes() > 1
                                ? SrunForMpi(server)
                                : fmt::format("--nodes {0} --ntasks {0} --ntasks-per-node 1", server.nodes());
  std::string text = fmt::format("start {} {} {} {} {} {} {}\n", serving::kRoles[server.role], place.node,
                                 server.nodes(), gpus, port, kv_port, tasks);
  const std::string address = fmt::format("${{NODES[{}]}}:{}", place.node, port);
  if (server.role == serving::Role::kPrefill && engine.routes_by_kv_port) {
    return text + fmt::format("PREFILL_KV+=\" {} {}\"\n", address, kv_port);
  }
  return server.routed ? text + fmt::format("{}+=\" {}\"\n", AddressList(server.role), address) : text;
}

}  // namespace

std::string SlurmLaunch(const serving::Launch& launch) {
  const serving::EngineTraits& engine = TraitsOf(launch.setup().engine);
  const NodeLayout layout = LayOut(launch);
  std::string text = BatchHeader(launch, layout);
  for (const serving::PoolLaunch& pool : launch.pools) text += PoolFunction(engine, pool.server);
  text += StartFunction(launch.setup().system.gpu()) + "\n";
  for (const ReplicaPlace& place : layout.places) text += StartLine(engine, place);
  if (launch.router) {
    const serving::Command router = engine.router_command(*launch.router);
    std::string line = router.Line();
    text += "\n" + router.preparation() + line.insert(line.size() - 1, " &");
  }
  if (launch.router || !launch.pools.front().server.routed) {
    text += fmt::format("echo \"Serving at http://${{NODES[0]}}:{} once the replicas have loaded\"\n",
                        serving::kServicePort);
  }
  return text + "\n# The job ends when any part of it does.\nwait -n\n";
}

}  // namespace podplan::io
