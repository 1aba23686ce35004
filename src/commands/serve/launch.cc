#include "commands/serve/launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include "base/arithmetic.h"
#include "base/names.h"
#include "base/text.h"
#include "plan/serving/splits.h"

namespace podplan::commands {
namespace {

using plan::Role;
using serving::Engine;

constexpr std::size_t kLineWidth = 100;

// Requests past the planned length are still accepted, up to this many times as long.
constexpr int kLengthAllowance = 4;

// A replica admits up to this many times its planned users, as far as its targets and its KV cache allow.
constexpr int kUserAllowance = 4;

// What SGLang's DeepEP buffers hold unless told otherwise.
constexpr int kDeepEpTokens = 128;

// For each attention-DP group of a prefill pool, where the chunk of tokens is the real limit.
constexpr int kPromptsAtOnce = 64;

constexpr EnumNames<Role, 3> kRoles{"role", {"server", "prefill", "decode"}};

// One replica's settings, in no engine's terms.
struct ServerSettings {
  Role role = Role::kBoth;
  std::string model;  // A shell word.
  serving::ServingSplit split;
  int nodes = 1;
  std::int64_t length = 0;  // The longest request that it accepts.
  int sequences = 0;        // For each attention-DP group, as is `chunk`.
  std::int64_t chunk = 0;   // 0 leaves it to the engine.
  double memory_share = 1;  // Everything; 1 leaves it to the engine.
  double static_share = 1;  // Weights and KV alone.
  bool fp8_kv = false;
  bool amd = false;
  bool aligned_prefill = false;
  bool dispatches = false;  // As serving::Dispatches.
  bool one_domain = false;  // A stage lies in one scale-up domain.
};

// A command that breaks its lines between flags.
class CommandText {
 public:
  explicit CommandText(std::string start) : text_(std::move(start)), column_(text_.size()) {}

  void Add(std::string_view words) {
    const bool full = column_ + words.size() > kLineWidth;
    text_.append(full ? " \\\n  " : " ").append(words);
    column_ = (full ? 2 : column_ + 1) + words.size();
  }
  void AddIf(bool wanted, std::string_view words) {
    if (wanted) Add(words);
  }
  // A flag whose default is 1.
  void AddSize(std::string_view flag, std::int64_t size) { AddIf(size > 1, fmt::format("{} {}", flag, size)); }

  std::string text() const { return text_ + "\n"; }

 private:
  std::string text_;
  std::size_t column_;
};

void AddVllmNodes(const ServerSettings& server, CommandText& command) {
  const serving::ServingSplit& split = server.split;
  if (split.attention_dp % server.nodes != 0) {
    command.Add(fmt::format(R"(--nnodes {} --node-rank "$NODE_RANK" --master-addr "$HEAD")", server.nodes));
    command.Add(R"($([ "$NODE_RANK" = 0 ] || echo --headless))");
    return;
  }
  const int local = split.attention_dp / server.nodes;
  command.Add(fmt::format(R"(--data-parallel-size-local {} --data-parallel-address "$HEAD")", local));
  command.Add("--data-parallel-rpc-port 13345");
  command.Add(fmt::format(
      R"($([ "$NODE_RANK" = 0 ] || echo --headless --data-parallel-start-rank $((NODE_RANK * {}))))", local));
}

std::string VllmExchange(const ServerSettings& server) {
  if (server.amd) return "mori";
  if (server.one_domain) return "flashinfer_nvlink_one_sided";
  return server.role == Role::kPrefill ? "deepep_high_throughput" : "deepep_low_latency";
}

std::string VllmCommand(const ServerSettings& server) {
  const serving::ServingSplit& split = server.split;
  const std::string_view channel =
      server.role == Role::kBoth
          ? ""
          : "VLLM_NIXL_SIDE_CHANNEL_HOST=\"$HOST\" VLLM_NIXL_SIDE_CHANNEL_PORT=\"$KV_PORT\" \\\n";
  CommandText command("vllm serve " + server.model);
  command.Add(fmt::format("--tensor-parallel-size {}", split.tp));
  command.AddSize("--pipeline-parallel-size", split.pp);
  command.AddSize("--data-parallel-size", split.attention_dp);
  command.AddSize("--decode-context-parallel-size", split.cp);
  command.AddIf(split.ep > 1, "--enable-expert-parallel");
  command.AddIf(server.dispatches, "--all2all-backend " + VllmExchange(server));
  command.Add(fmt::format("--max-model-len {}", server.length));
  command.Add(fmt::format("--max-num-seqs {}", server.sequences));
  command.AddSize("--max-num-batched-tokens", server.chunk);
  command.AddIf(server.memory_share < 1, fmt::format("--gpu-memory-utilization {:.2f}", server.memory_share));
  command.AddIf(server.fp8_kv, "--kv-cache-dtype fp8");
  if (server.role != Role::kBoth) {
    command.Add(R"(--port "$PORT")");
    command.Add(fmt::format(R"(--kv-transfer-config '{{"kv_connector":"NixlConnector","kv_role":"{}"}}')",
                            server.role == Role::kPrefill ? "kv_producer" : "kv_consumer"));
  }
  if (server.nodes > 1) AddVllmNodes(server, command);
  return std::string(channel) + command.text();
}

// SGLang's TP, batch and chunk count all the attention-DP groups together.
std::string SglangCommand(const ServerSettings& server) {
  const serving::ServingSplit& split = server.split;
  CommandText command("python3 -m sglang.launch_server --model-path " + server.model);
  command.Add(fmt::format("--tp-size {}", split.stage_gpus()));
  command.AddSize("--pp-size", split.pp);
  command.AddIf(split.attention_dp > 1, fmt::format("--dp-size {} --enable-dp-attention", split.attention_dp));
  command.AddSize("--ep-size", split.ep);
  command.AddIf(server.dispatches, fmt::format("--moe-a2a-backend {}", server.amd ? "mori" : "deepep"));
  command.Add(fmt::format("--context-length {}", server.length));
  command.Add(fmt::format("--max-running-requests {}", std::int64_t{server.sequences} * split.attention_dp));
  command.AddSize("--chunked-prefill-size", server.chunk * split.attention_dp);
  command.AddIf(server.memory_share < 1, fmt::format("--mem-fraction-static {:.2f}", server.static_share));
  command.AddIf(server.fp8_kv, "--kv-cache-dtype fp8_e4m3");
  command.AddIf(server.role != Role::kBoth,
                fmt::format(R"(--disaggregation-mode {} --host "$HOST" --port "$PORT")", kRoles[server.role]));
  command.AddIf(server.role == Role::kPrefill, R"(--disaggregation-bootstrap-port "$KV_PORT")");
  command.AddIf(server.nodes > 1,
                fmt::format(R"(--nnodes {} --node-rank "$NODE_RANK" --dist-init-addr "$HEAD:5000")", server.nodes));
  const int tokens = CeilDiv(server.sequences, split.tp);
  if (!server.dispatches || server.amd || server.role == Role::kPrefill || tokens <= kDeepEpTokens)
    return command.text();
  return fmt::format("SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK={} \\\n{}",
                     std::bit_ceil(static_cast<unsigned>(tokens)), command.text());
}

std::string TrtllmCommand(const ServerSettings& server) {
  const serving::ServingSplit& split = server.split;
  std::string config = fmt::format("cat > {}.yaml <<'EOF'\nenable_chunked_prefill: true\n", kRoles[server.role]);
  if (split.attention_dp > 1) config += "enable_attention_dp: true\n";
  if (split.attention_dp > 1 && server.aligned_prefill && server.role == Role::kBoth) {
    config += "attention_dp_config: {enable_balance: true}\n";
  }
  if (server.fp8_kv) config += "kv_cache_config: {dtype: fp8}\n";
  config += server.role == Role::kPrefill
                ? "disable_overlap_scheduler: true\n"
                : fmt::format("cuda_graph_config: {{enable_padding: true, max_batch_size: {}}}\n", server.sequences);
  if (server.role != Role::kBoth) config += "cache_transceiver_config: {backend: NIXL}\n";

  const int per_node = CeilDiv(split.gpus(), server.nodes);
  CommandText command(
      server.nodes == 1
          ? "trtllm-serve"
          : fmt::format("srun --nodes {} --ntasks {} --ntasks-per-node {} --mpi pmix trtllm-llmapi-launch trtllm-serve",
                        server.nodes, split.gpus(), per_node));
  command.Add(server.model);
  command.Add(fmt::format("--tp_size {}", split.stage_gpus()));
  command.AddSize("--pp_size", split.pp);
  command.AddSize("--ep_size", split.ep);
  command.AddIf(server.nodes > 1, fmt::format("--gpus_per_node {}", per_node));
  command.Add(fmt::format("--max_seq_len {}", server.length));
  command.Add(fmt::format("--max_batch_size {}", server.sequences));
  command.AddSize("--max_num_tokens", server.chunk);
  command.AddIf(server.role != Role::kBoth, R"(--host "$HOST" --port "$PORT")");
  command.Add(fmt::format("--config {}.yaml", kRoles[server.role]));
  return config + "EOF\n" + command.text();
}

std::string_view RouterCommand(Engine engine) {
  if (engine == Engine::kVllm) {
    return R"(# Router: this is the sample in vLLM's source tree. Each list has a word for each replica.
python3 tests/v1/kv_connector/nixl_integration/toy_proxy_server.py --port 8000 \
  --prefiller-hosts $PREFILL_HOSTS --prefiller-ports $PREFILL_PORTS \
  --decoder-hosts $DECODE_HOSTS --decoder-ports $DECODE_PORTS
)";
  }
  if (engine == Engine::kSglang) {
    return R"(# Router: PREFILL lists "HOST:PORT KV_PORT" for each replica, and DECODE lists "HOST:PORT".
python3 -m sglang_router.launch_router --pd-disaggregation --port 8000 \
  $(printf -- '--prefill http://%s %s ' $PREFILL) $(printf -- '--decode http://%s ' $DECODE)
)";
  }
  return R"(# Router: PREFILL and DECODE list "HOST:PORT" for each replica.
cat > router.yaml <<EOF
hostname: localhost
port: 8000
backend: pytorch
context_servers: {num_instances: $(echo $PREFILL | wc -w), urls: [$(printf '"%s",' $PREFILL)]}
generation_servers: {num_instances: $(echo $DECODE | wc -w), urls: [$(printf '"%s",' $DECODE)]}
EOF
trtllm-serve disaggregated -c router.yaml
)";
}

// How often and where to run a server's command, and the variables that it reads.
std::string Instructions(const ServerSettings& server, int replicas, const serving::ServingSetup& setup) {
  std::string text;
  if (server.role != Role::kBoth) {
    text = fmt::format("# {} pool: start {}, each with its node's address in HOST and its own PORT{}.\n",
                       server.role == Role::kPrefill ? "Prefill" : "Decode", replicas,
                       setup.engine == Engine::kTrtllm ? "" : " and KV_PORT");
  } else if (replicas > 1) {
    text = fmt::format("# Start {} of these behind a load balancer.\n", replicas);
  }
  if (server.split.gpus() < setup.system.gpus_per_node && !text.empty()) {
    text += fmt::format("# Replicas that share a node each need their own CUDA_VISIBLE_DEVICES{}.\n",
                        server.role == Role::kBoth ? " and --port" : "");
  }
  if (server.nodes > 1 && setup.engine != Engine::kTrtllm) {
    text += fmt::format(
        "# Run it on each of a replica's {} nodes, with NODE_RANK from 0 and the first one's address in HEAD.\n",
        server.nodes);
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
    const ServerSettings server{.role = role,
                                .model = named ? ShellWord(setup.model.name) : R"("$MODEL")",
                                .split = pool.split,
                                .nodes = setup.system.Nodes(pool.split.gpus()),
                                .length = static_cast<std::int64_t>(std::max(longest, allowed)),
                                .sequences = CeilDiv(users, pool.split.attention_dp),
                                .chunk = std::isfinite(chunk) ? static_cast<std::int64_t>(chunk) : 0,
                                .memory_share = setup.constants.memory_share,
                                .static_share = 1 - memory.workspace / memory.capacity,
                                .fp8_kv = setup.model.kv == model::NumberFormat::kFp8,
                                .amd = plan::IsAmd(setup.system.gpu()),
                                .aligned_prefill = setup.constants.aligned_prefill,
                                .dispatches = serving::Dispatches(setup, pool.split),
                                .one_domain = pool.split.stage_gpus() <= setup.system.ScaleUpGpus()};
    const auto command = setup.engine == Engine::kVllm     ? VllmCommand
                         : setup.engine == Engine::kSglang ? SglangCommand
                                                           : TrtllmCommand;
    return Instructions(server, pool.replicas, setup) + command(server);
  };

  std::string preface = named ? ""
                              : fmt::format("# Set MODEL to a checkpoint of this model in {}.\n",
                                            model::kNumberFormats[model::MainFormat(setup.model)]);
  if (plan::IsAscend(setup.system.gpu())) {
    preface += "# These flags are for GPUs. The engine's Ascend port has its own back ends and device variables.\n";
  }
  const int admitted = std::min(plan.most_users, kUserAllowance * std::max(plan.users, plan.pool.split.attention_dp));
  if (!plan.prefill) return preface + script(Role::kBoth, plan.pool, admitted);
  const plan::Pool& prefill = plan.prefill->pool;
  return fmt::format("{}{}\n{}\n{}", preface,
                     script(Role::kPrefill, prefill, kPromptsAtOnce * prefill.split.attention_dp),
                     script(Role::kDecode, plan.pool, admitted), RouterCommand(setup.engine));
}

}  // namespace podplan::commands
