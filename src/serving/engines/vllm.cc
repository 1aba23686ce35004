// vLLM, as read at vllm-project/vllm@425c4ea, and its router at vllm-project/router@03e9af5.
#include <fmt/core.h>

#include <algorithm>

#include "base/arithmetic.h"
#include "serving/engines/deepep.h"
#include "serving/engines/traits.h"

namespace podplan::serving {
namespace vllm {
namespace {

constexpr Rule kRules[] = {
    {"vLLM's EP is off, or equals TP × attention DP",
     [](const Candidate& c) { return c.split.ep != 1 && c.split.ep != c.split.stage_gpus(); }},
    {"TP must divide the vocabulary", [](const Candidate& c) { return c.CutsVocabulary(c.split.tp); }},
    {"vLLM's decode pool takes no PP or CP",
     [](const Candidate& c) { return c.role == Role::kDecode && (c.split.pp > 1 || c.split.cp > 1); }},
    {"vLLM cannot send a recurrent state from pipeline stages",
     [](const Candidate& c) { return c.role == Role::kPrefill && c.split.pp > 1 && c.model().has_state(); }},
    {"with attention DP, vLLM cannot give each pipeline stage its own nodes",
     [](const Candidate& c) {
       return c.split.pp > 1 && c.split.attention_dp > 1 && c.split.gpus() > c.setup.system.ScaleUpGpus();
     }},
    {"a replica's nodes must hold equal shares of its GPUs",
     [](const Candidate& c) { return c.split.gpus() % c.nodes() != 0; }},
};

constexpr PairRule kPairRules[] = {
    {"with NIXL, one pool's TP must divide the other's",
     [](const Candidate& prefill, const Candidate& decode) {
       return prefill.split.tp % decode.split.tp != 0 && decode.split.tp % prefill.split.tp != 0;
     }},
    {"with NIXL, a prefill TP that copies KV heads may not exceed the decode TP",
     [](const Candidate& prefill, const Candidate& decode) {
       return !prefill.model().has_latent_attention() &&
              prefill.split.tp > std::max(prefill.model().kv_heads(), decode.split.tp);
     }},
};

bool HasFp8Experts(const Candidate& c) { return c.expert_format()->number == model::NumberFormat::kFp8; }

// Inside a node it keeps its default, all-gather and reduce-scatter.
Kernels ChooseKernels(const Candidate& c) {
  if (!c.can_dispatch() || !c.stage_spans_nodes()) return {};
  if (c.on_amd()) {
    if (!c.has_even_experts()) return {};
    return Kernels::Only(c.role == Role::kPrefill ? ExpertKernel::kMoriHighThroughput : ExpertKernel::kMoriLowLatency);
  }
  if (!c.stage_in_one_domain()) return deepep::InOneMode(c);
  return HasFp8Experts(c) && !c.expert_format()->block_scaled() ? Kernels()
                                                                : Kernels::Only(ExpertKernel::kNvlinkOneSided);
}

void AddExperts(const ServerSettings& server, Command& command) {
  command.AddIf(server.split.ep > 1, "--enable-expert-parallel");
  if (const int redundant = server.redundant_experts(); redundant > 0) {
    command.Add(fmt::format(R"(--enable-eplb --eplb-config '{{"num_redundant_experts":{}}}')", redundant));
  }
  const ExpertKernel kernel = server.kernels.decode;
  if (kernel == ExpertKernel::kGather) return;
  const bool one_sided = kernel == ExpertKernel::kNvlinkOneSided;
  command.Add(fmt::format("--all2all-backend {}{}", one_sided ? "flashinfer_" : "", kExpertKernels[kernel]));
  command.AddIf(server.overlaps, "--enable-dbo");
  if (server.on_amd()) command.Set("VLLM_ROCM_USE_AITER", 1);
  if (kernel == ExpertKernel::kDeepEpLowLatency) deepep::SetQueueDepth(command, server.chunk.value_or(0));
  if (one_sided && HasFp8Experts(server)) command.Prepare("# FP8 experts over NVLink need vLLM 0054842 or later.\n");
}

void AddBatching(const ServerSettings& server, Command& command) {
  constexpr std::int64_t kLargestDefaultGraph = 512;
  constexpr std::int64_t kGraphStep = 16;
  command.Add(fmt::format("--max-model-len {}", server.length));
  if (server.past_context()) command.Set("VLLM_ALLOW_LONG_MAX_MODEL_LEN", 1);
  command.Add(fmt::format("--max-num-seqs {}", server.sequences));
  command.AddSize("--max-num-batched-tokens", server.chunk.value_or(0));
  if (!server.setup.settings.cuda_graphs) {
    command.Add("--enforce-eager");
  } else if (server.decode_tokens() > std::min(2 * std::int64_t{server.sequences}, kLargestDefaultGraph)) {
    command.AddSize("--max-cudagraph-capture-size", CeilDiv(server.decode_tokens(), kGraphStep) * kGraphStep);
  }
  if (const Speculation& speculation = server.speculation(); speculation.on()) {
    const std::string_view method = speculation.method == Drafter::kMtp     ? R"("mtp")"
                                    : speculation.method == Drafter::kEagle ? R"("eagle3","model":"'"$DRAFT"'")"
                                                                            : R"("ngram","prompt_lookup_max":4)";
    command.Add(fmt::format(R"(--speculative-config '{{"method":{},"num_speculative_tokens":{}}}')", method,
                            speculation.draft_tokens));
  }
}

void AddCache(const ServerSettings& server, Command& command) {
  if (server.memory_share) command.Add(fmt::format("--gpu-memory-utilization {:.3g}", *server.memory_share));
  command.AddIf(server.fp8_kv(), "--kv-cache-dtype fp8");
  command.AddIf(server.fp8_kv() && server.gpu().Before(hardware::kAda), "--attention-backend FLASHINFER");
  command.AddIf(server.setup.settings.prefix_caching && server.model().has_state(), "--enable-prefix-caching");
  const double offloaded_gib = server.host_cache * server.split.tp * server.split.pp / GiB(1);
  if (server.role == Role::kBoth) {
    command.AddIf(offloaded_gib > 0, fmt::format("--kv-offloading-size {:.1f}", offloaded_gib));
    return;
  }

  std::string connector = fmt::format(R"({{"kv_connector":"NixlConnector","kv_role":"{}"}})",
                                      server.role == Role::kPrefill ? "kv_producer" : "kv_consumer");
  if (offloaded_gib > 0) {
    connector = fmt::format(
        R"({{"kv_connector":"MultiConnector","kv_role":"kv_both","kv_connector_extra_config":{{"connectors":[{},)"
        R"({{"kv_connector":"OffloadingConnector","kv_role":"kv_both","kv_connector_extra_config":)"
        R"({{"cpu_bytes_to_use":{:.0f}}}}}]}}}})",
        connector, GiB(offloaded_gib).value());
  }
  command.Add(fmt::format("--kv-transfer-config '{}'", connector));
  command.Set("VLLM_NIXL_SIDE_CHANNEL_HOST", R"("$HOST")");
  command.Set("VLLM_NIXL_SIDE_CHANNEL_PORT", R"("$KV_PORT")");
  if (server.model().has_state()) command.Set("VLLM_SSM_CONV_STATE_LAYOUT", "DS");
  if (server.kv_path == KvPath::kLinksAcrossNodes) {
    command.Set("UCX_CUDA_IPC_ENABLE_MNNVL", "y");
    command.Add("--enable-cumem-allocator");
  }
  if (server.split.pp > 1) command.Prepare("# Pipeline stages in a prefill pool need vLLM 0341c29 or later.\n");
}

// Whole attention-DP groups on each node are started as such, and anything else as one group of ranks.
void AddNodes(const ServerSettings& server, Command& command) {
  if (server.split.attention_dp % server.nodes() != 0) {
    command.Add(fmt::format(R"(--nnodes {} --node-rank "$NODE_RANK" --master-addr "$HEAD")", server.nodes()));
    command.Add(R"($([ "$NODE_RANK" = 0 ] || echo --headless))");
    return;
  }
  const int local = server.split.attention_dp / server.nodes();
  command.Add(fmt::format(R"(--data-parallel-size-local {} --data-parallel-address "$HEAD")", local));
  command.Add("--data-parallel-rpc-port 13345");
  command.Add(fmt::format(
      R"($([ "$NODE_RANK" = 0 ] || echo --headless --data-parallel-start-rank $((NODE_RANK * {}))))", local));
}

Command ServerCommand(const ServerSettings& server, const std::string& model) {
  const ServingSplit& split = server.split;
  Command command("vllm serve " + model);
  command.Add(fmt::format("--tensor-parallel-size {}", split.tp));
  command.AddSize("--pipeline-parallel-size", split.pp);
  command.AddSize("--data-parallel-size", split.attention_dp);
  command.AddSize("--decode-context-parallel-size", split.cp);
  command.AddIf(server.gpu().Before(hardware::kAmpere), "--dtype float16");
  AddExperts(server, command);
  AddBatching(server, command);
  AddCache(server, command);
  command.AddAddress(server);
  if (server.nodes() > 1) AddNodes(server, command);
  return command;
}

Command RouterCommand(const RouterSettings& router) {
  Command command(router.pools ? "vllm-router --vllm-pd-disaggregation" : "vllm-router", "vllm-router");
  command.AddSize("--intra-node-data-parallel-size", router.groups);
  AddRouterFlags(command, router);
  command.AddIf(router.pools, "$(printf -- '--prefill http://%s ' $PREFILL)");
  return command;
}

// Small GPUs and the A100 get smaller batches.
bool IsLarge(const hardware::Gpu& gpu) { return gpu.memory >= GiB(70) && !gpu.Before(hardware::kAda); }

constexpr MemoryRules kMemory = {.covers = ShareCovers::kEverything,
                                 .usual_share = [](const hardware::Gpu&, int, double) { return 0.92; },
                                 .usual_chunk = [](const hardware::Gpu& gpu) { return IsLarge(gpu) ? 8192 : 2048; },
                                 .usual_sequences = [](const hardware::Gpu& gpu) { return IsLarge(gpu) ? 1024 : 256; }};

constexpr Controls kControls = {
    .max_seqs = "--max-num-seqs",
    .chunk_tokens = "--max-num-batched-tokens",
    .memory_share = "--gpu-memory-utilization",
    .eager = "--enforce-eager",
    .no_cache = "--no-enable-prefix-caching",
    .running = "vllm:num_requests_running",
    .kv_use = "vllm:kv_cache_usage_perc",
    .benchmark = "vllm bench serve --dataset-name random --ignore-eos --save-result --result-filename"};

}  // namespace
}  // namespace vllm

extern const EngineTraits kVllmTraits = {
    .title = "vLLM",
    .version = "425c4ea (July 2026)",
    .library = collective::Library::kVllm,
    .memory = vllm::kMemory,
    .controls = vllm::kControls,
    .spare_layers = model::SpareLayers::kBeforeLastStage,  // The last also runs the output head.
    .kv_block_tokens = 16,
    .reserved_output = 0,
    .buffers_whole_pass = true,
    .rules = vllm::kRules,
    .pair_rules = vllm::kPairRules,
    .kernels = vllm::ChooseKernels,
    .overlaps = [](const Candidate& c) { return !c.on_amd(); },
    .kv_port = true,
    .image = "vllm/vllm-openai:latest",
    .server_command = vllm::ServerCommand,
    .router_command = vllm::RouterCommand};

}  // namespace podplan::serving
