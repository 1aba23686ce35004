#include "commands/serve/launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/arithmetic.h"
#include "base/text.h"
#include "serving/engines/traits.h"

namespace podplan::commands {
namespace {

using serving::Role;
using serving::ServerSettings;

// Requests past the planned length are still accepted, up to this many times as long.
constexpr int kLengthAllowance = 4;

// A replica admits up to this many times its planned users, as far as its targets and its KV cache allow.
constexpr int kUserAllowance = 4;

// For each attention-DP group of a prefill pool, where the chunk of tokens is the real limit.
constexpr int kPromptsAtOnce = 64;

// How often and where to run a server's command, and the variables that it reads.
std::string Instructions(const ServerSettings& server, int replicas) {
  const serving::EngineTraits& engine = TraitsOf(server.setup.engine);
  std::string text;
  if (server.role != Role::kBoth) {
    text = fmt::format("# {} pool: start {}, each with its node's address in HOST and its own PORT{}.\n",
                       server.role == Role::kPrefill ? "Prefill" : "Decode", replicas,
                       engine.kv_port ? " and KV_PORT" : "");
  } else if (replicas > 1) {
    text = fmt::format("# Start {} of these behind a load balancer.\n", replicas);
  }
  if (server.split.gpus() < server.setup.system.gpus_per_node && !text.empty()) {
    text += fmt::format("# Replicas that share a node each need their own CUDA_VISIBLE_DEVICES{}.\n",
                        server.role == Role::kBoth ? " and --port" : "");
  }
  if (server.nodes() > 1 && !engine.mpi) {
    text += fmt::format(
        "# Run it on each of a replica's {} nodes, with NODE_RANK from 0 and the first one's address in HEAD.\n",
        server.nodes());
  }
  return text;
}

// A lone config file describes a model but holds no weights.
bool NamesCheckpoint(const std::string& name) {
  const std::string lower = Lower(name);
  return !name.empty() && !name.starts_with('-') && !lower.ends_with(".json") && !lower.ends_with(".yaml") &&
         !lower.ends_with(".yml");
}

}  // namespace

std::string LaunchScript(const serving::ServingSetup& setup, const serving::Workload& workload,
                         const plan::ServingPlan& plan, bool requantised) {
  const bool named = !requantised && NamesCheckpoint(setup.model.name);
  // The engine starts only if one group has room for a request of the full length.
  const double longest = workload.longest();
  const int room = serving::Replica(setup, plan.pool.split).MostSequences(longest) / plan.pool.split.attention_dp;
  const double allowed =
      std::min<double>(longest * std::min(kLengthAllowance, room), setup.model.max_context.value_or(0));

  const auto script = [&](Role role, const plan::Pool& pool, int users) {
    const serving::Replica replica(setup, pool.split);
    const serving::ServingMemory memory = replica.Memory(1, longest);
    const double chunk = setup.constants.chunk_tokens;
    ServerSettings server{{setup, pool.split, role}};
    server.kernels = KernelsOf(setup, pool.split, role);
    server.model = named ? ShellWord(setup.model.name) : R"("$MODEL")";
    server.length = static_cast<std::int64_t>(std::max(longest, allowed));
    server.sequences = CeilDiv(users, pool.split.attention_dp);
    server.chunk = std::isfinite(chunk) ? static_cast<std::int64_t>(chunk) : 0;
    server.static_share = 1 - memory.workspace / memory.capacity;
    return Instructions(server, pool.replicas) + TraitsOf(setup.engine).server_command(server);
  };

  std::string preface = named ? ""
                              : fmt::format("# Set MODEL to a checkpoint of this model in {}.\n",
                                            model::kNumberFormats[model::MainFormat(setup.model)]);
  if (serving::Candidate{setup}.on_ascend()) {
    preface += "# These flags are for GPUs. The engine's Ascend port has its own back ends and device variables.\n";
  }
  const int admitted = std::min(plan.most_users, kUserAllowance * std::max(plan.users, plan.pool.split.attention_dp));
  if (!plan.prefill) return preface + script(Role::kBoth, plan.pool, admitted);
  const plan::Pool& prefill = plan.prefill->pool;
  return fmt::format("{}{}\n{}\n{}", preface,
                     script(Role::kPrefill, prefill, kPromptsAtOnce * prefill.split.attention_dp),
                     script(Role::kDecode, plan.pool, admitted), TraitsOf(setup.engine).router_command);
}

}  // namespace podplan::commands
