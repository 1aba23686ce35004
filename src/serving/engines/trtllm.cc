// TensorRT-LLM's trtllm-serve, as read at NVIDIA/TensorRT-LLM@00458fc and in its documentation for release 1.3.
#include <fmt/core.h>

#include "base/arithmetic.h"
#include "base/text.h"
#include "serving/engines/deepep.h"
#include "serving/engines/traits.h"

namespace podplan::serving {
namespace trtllm {
namespace {

using model::NumberFormat;

constexpr EnumNames<Routing, 3> kRouterTypes{"router", {"round_robin", "load_balancing", "kv_cache_aware"}};

constexpr Rule kRules[] = {
    {"TensorRT-LLM runs only on NVIDIA GPUs",
     [](const Candidate& c) { return c.on_amd() || c.gpu().vendor == hardware::Vendor::kHuawei; }},
    {"TensorRT-LLM has no FP8 weights or cache before Ada",
     [](const Candidate& c) {
       return c.gpu().Before(hardware::kAda) && (c.fp8_kv() || c.has_weights_in(NumberFormat::kFp8));
     }},
    {"TensorRT-LLM has no 4-bit floating-point weights before Hopper",
     [](const Candidate& c) {
       return c.gpu().Before(hardware::kHopper) &&
              (c.has_weights_in(NumberFormat::kNvfp4) || c.has_weights_in(NumberFormat::kMxfp4));
     }},
    {"podplan plans decode CP only for vLLM", [](const Candidate& c) { return c.split.cp > 1; }},
    {"TensorRT-LLM's attention DP takes every GPU of a stage",
     [](const Candidate& c) { return c.split.attention_dp > 1 && c.split.tp > 1; }},
};

Kernels ChooseKernels(const Candidate& c) {
  if (!c.can_dispatch()) return {};
  return c.stage_in_one_domain() ? Kernels::Only(ExpertKernel::kNvlinkOneSided) : deepep::InOneMode(c);
}

// One-sided NVLink is its first choice. Elsewhere it would try others before the one that was priced.
void SetExchange(const ServerSettings& server, Command& command) {
  const ExpertKernel kernel = server.kernels.decode;
  if (server.split.attention_dp == 1 || kernel == ExpertKernel::kNvlinkOneSided) return;
  const bool low_latency = kernel == ExpertKernel::kDeepEpLowLatency;
  command.Set("TRTLLM_FORCE_COMM_METHOD",
              kernel == ExpertKernel::kGather ? "ALLGATHER" : (low_latency ? "DEEPEPLOWLATENCY" : "DEEPEP"));
  if (!low_latency || !server.chunk) return;
  command.Set("TRTLLM_DEEP_EP_TOKEN_LIMIT", *server.chunk);
  deepep::SetQueueDepth(command, *server.chunk);
}

// A line of YAML, or nothing where there are no entries.
std::string Mapping(std::string_view key, const std::vector<std::string>& entries) {
  return entries.empty() ? "" : fmt::format("{}: {{{}}}\n", key, Join(entries, ", "));
}

std::string ExpertsConfig(const ServerSettings& server) {
  std::string config = server.split.attention_dp > 1 ? "enable_attention_dp: true\n" : "";
  if (server.split.attention_dp > 1 && server.setup.constants.aligned_prefill && server.role == Role::kBoth) {
    config += Mapping("attention_dp_config", {"enable_balance: true"});
  }
  std::vector<std::string> moe;
  if (server.has_weights_in(NumberFormat::kNvfp4) && !server.gpu().MultipliesIn(NumberFormat::kNvfp4)) {
    config += Mapping("nvfp4_gemm_config", {"allowed_backends: [marlin]"});
    if (server.model().has_experts()) moe.emplace_back("backend: MARLIN");
  }
  if (server.redundant_experts() > 0) {
    moe.push_back(fmt::format("load_balancer: {{num_slots: {}, layer_updates_per_iter: 1}}", server.expert_slots()));
  }
  return config + Mapping("moe_config", moe);
}

std::string CacheConfig(const ServerSettings& server) {
  std::vector<std::string> cache;
  if (server.memory_share) cache.push_back(fmt::format("free_gpu_memory_fraction: {:.3g}", *server.memory_share));
  if (server.fp8_kv()) cache.emplace_back("dtype: fp8");
  if (server.model().has_state() && !server.setup.settings.prefix_caching)
    cache.emplace_back("enable_block_reuse: false");
  if (server.host_cache > Bytes()) cache.push_back(fmt::format("host_cache_size: {:.0f}", server.host_cache.value()));
  // Its router follows the caches by these events.
  if (server.role == Role::kPrefill && server.setup.settings.prefix_caching)
    cache.emplace_back("event_buffer_max_size: 1024");
  return Mapping("kv_cache_config", cache) +
         (server.role == Role::kBoth ? "" : Mapping("cache_transceiver_config", {"backend: NIXL"}));
}

std::string BatchingConfig(const ServerSettings& server) {
  std::string config = "enable_chunked_prefill: true\n";
  if (server.role == Role::kPrefill) {
    config += "disable_overlap_scheduler: true\n";
  } else if (server.setup.settings.cuda_graphs) {
    config +=
        Mapping("cuda_graph_config", {"enable_padding: true", fmt::format("max_batch_size: {}", server.sequences)});
  } else {
    config += "cuda_graph_config: null\n";
  }
  const Speculation& speculation = server.speculation();
  if (!speculation.on()) return config;
  const std::string method = speculation.method == Drafter::kMtp     ? "MTP"
                             : speculation.method == Drafter::kEagle ? R"(Eagle3, speculative_model: "$DRAFT")"
                                                                     : "NGram, max_matching_ngram_size: 4";
  return config + Mapping("speculative_config",
                          {"decoding_type: " + method, fmt::format("max_draft_len: {}", speculation.draft_tokens)});
}

Command ServerCommand(const ServerSettings& server, const std::string& model) {
  const ServingSplit& split = server.split;
  Command command(fmt::format("{}trtllm-serve {}", server.nodes() > 1 ? "trtllm-llmapi-launch " : "", model));
  command.Prepare(fmt::format("cat > {}.yaml <<EOF\n{}{}{}EOF\n", kRoles[server.role], BatchingConfig(server),
                              ExpertsConfig(server), CacheConfig(server)));
  SetExchange(server, command);
  if (server.kv_path == KvPath::kLinksAcrossNodes) command.Set("UCX_CUDA_IPC_ENABLE_MNNVL", "y");
  command.Add(fmt::format("--tp_size {}", split.stage_gpus()));
  command.AddSize("--pp_size", split.pp);
  command.AddSize("--ep_size", split.ep);
  command.AddIf(server.nodes() > 1, fmt::format("--gpus_per_node {}", CeilDiv(split.gpus(), server.nodes())));
  command.Add(fmt::format("--max_seq_len {}", server.length));
  command.Add(fmt::format("--max_batch_size {}", server.sequences));
  command.AddSize("--max_num_tokens", server.chunk.value_or(0));
  command.AddAddress(server);
  command.Add(fmt::format("--config {}.yaml", kRoles[server.role]));
  return command;
}

// It has no router of its own for plain replicas, but speaks the HTTP that vllm-router forwards.
Command RouterCommand(const RouterSettings& router) {
  if (!router.pools) {
    Command command("vllm-router", "vllm-router");
    AddRouterFlags(command, router);
    return command;
  }
  const auto pool = [](std::string_view key, std::string_view list, Routing routing) {
    return Mapping(key, {fmt::format("num_instances: $(echo ${} | wc -w)", list),
                         fmt::format(R"(urls: [$(printf '"%s",' ${})])", list),
                         fmt::format("router: {{type: {}}}", kRouterTypes[routing])});
  };
  Command command("trtllm-serve disaggregated -c router.yaml --server_start_timeout 3600");
  command.Prepare(fmt::format("cat > router.yaml <<EOF\nhostname: 0.0.0.0\nport: {}\nbackend: pytorch\n{}{}EOF\n",
                              kServicePort, pool("context_servers", "PREFILL", router.routing),
                              pool("generation_servers", "DECODE", Routing::kLeastLoaded)));
  return command;
}

constexpr MemoryRules kMemory = {
    .covers = ShareCovers::kKv,
    .usual_share = [](const hardware::Gpu&, int, double) { return 0.9; },
    .usual_chunk = [](const hardware::Gpu&) { return 8192; },
    .usual_sequences = [](const hardware::Gpu& gpu) { return gpu.memory < GiB(60) ? 256 : 512; }};

constexpr Controls kControls = {.max_seqs = "--max_batch_size",
                                .chunk_tokens = "--max_num_tokens",
                                .memory_share = "free_gpu_memory_fraction",
                                .eager = "cuda_graph_config: null",
                                .no_cache = "enable_block_reuse: false",
                                .running = "numActiveRequests in /metrics",
                                .kv_use = "usedNumBlocks over maxNumBlocks in /metrics",
                                .benchmark =
                                    "python -m tensorrt_llm.serve.scripts.benchmark_serving --dataset-name random "
                                    "--random-ids --ignore-eos --save-result --result-filename"};

}  // namespace
}  // namespace trtllm

extern const EngineTraits kTrtllmTraits = {.title = "TensorRT-LLM",
                                           .version = "1.3",
                                           .library = collective::Library::kTrtllm,
                                           .memory = trtllm::kMemory,
                                           .controls = trtllm::kControls,
                                           .spare_layers = model::SpareLayers::kFirstStages,
                                           .converts_kv = true,
                                           .kv_block_tokens = 32,
                                           .reserved_output = 1,  // Its default policy, GUARANTEED_NO_EVICT.
                                           .rules = trtllm::kRules,
                                           .kernels = trtllm::ChooseKernels,
                                           .mpi = true,
                                           .server_command = trtllm::ServerCommand,
                                           .router_command = trtllm::RouterCommand};

}  // namespace podplan::serving
