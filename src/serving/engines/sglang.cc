// SGLang and its router, as read at sgl-project/sglang@d315eb7. Its TP, batch and chunk count all the attention-DP
// groups together.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "serving/engines/deepep.h"
#include "serving/engines/traits.h"

namespace podplan::serving {
namespace sglang {
namespace {

using model::NumberFormat;

// Tokens on one GPU in a low-latency pass, and in a group's chunk with MoRI.
constexpr std::int64_t kDefaultDeepEpTokens = 128;
constexpr double kMostDeepEpTokens = 1024;
constexpr std::int64_t kDefaultMoriTokens = 4096;

// The runner that takes the experts' tokens from DeepEP. Empty for those that have none, and "auto" where it is found
// unaided.
std::string_view DeepEpRunner(const Candidate& c) {
  const model::Format format = *c.expert_format();
  if (!format.quantised()) return "deep_gemm";
  if (format.number == NumberFormat::kNvfp4 && c.gpu().MultipliesIn(format.number) && !format.weights_only) {
    return "flashinfer_cutedsl";
  }
  return format.block_scaled() ? "auto" : "";
}

Kernels DeepEpKernels(const Candidate& c) {
  if (DeepEpRunner(c).empty() || !deepep::RunsLowLatency(c)) return {};
  const double tokens = std::min(deepep::MostLowLatencyTokens(c, c.split.tp), kMostDeepEpTokens) * c.split.tp;
  if (c.role == Role::kDecode || DeepEpRunner(c) == "flashinfer_cutedsl" || !deepep::RunsHighThroughput(c)) {
    return Kernels::Only(ExpertKernel::kDeepEpLowLatency, tokens);
  }
  if (c.role == Role::kPrefill) return Kernels::Only(ExpertKernel::kDeepEpHighThroughput);
  return {.decode = ExpertKernel::kDeepEpLowLatency,
          .prefill = ExpertKernel::kDeepEpHighThroughput,
          .most_decode_tokens = tokens};
}

// Inside a node it keeps its default, which gathers. So must experts with biases, as in gpt-oss.
Kernels ChooseKernels(const Candidate& c) {
  const bool biased = c.model().AnyBlock([](const model::Block& block) { return block.routing && block.biased; });
  if (!c.can_dispatch() || !c.stage_spans_nodes() || biased) return {};
  if (!c.on_amd()) return DeepEpKernels(c);
  return {.decode = ExpertKernel::kMoriLowLatency, .prefill = ExpertKernel::kMoriHighThroughput};
}

constexpr Rule kRules[] = {
    {"EP must divide the number of experts", [](const Candidate& c) { return !c.has_even_experts(); }},
    {"TP must divide the vocabulary", [](const Candidate& c) { return c.CutsVocabulary(c.split.tp); }},
    {"podplan plans decode CP only for vLLM", [](const Candidate& c) { return c.split.cp > 1; }},
    {"without a dispatch kernel, SGLang splits the shared expert over a whole stage, which cuts its columns or groups",
     [](const Candidate& c) { return c.CutsSharedExpert(c.split.stage_gpus()) && !ChooseKernels(c).dispatches(); }},
    {"a replica's nodes must hold equal shares of its GPUs",
     [](const Candidate& c) { return c.split.gpus() % c.nodes() != 0; }},
    {"SGLang does not speculate with PP", [](const Candidate& c) { return c.speculation().on() && c.split.pp > 1; }},
    {"SGLang's n-gram drafts do not work with attention DP",
     [](const Candidate& c) { return c.speculation().method == Drafter::kNgram && c.split.attention_dp > 1; }},
};

constexpr PairRule kPairRules[] = {
    {"SGLang's decode pool has no PP, or that of the prefill pool",
     [](const Candidate& prefill, const Candidate& decode) {
       return decode.split.pp != 1 && decode.split.pp != prefill.split.pp;
     }},
};

void AddDeepEp(const ServerSettings& server, Command& command) {
  constexpr std::int64_t kTokenStep = 4;  // DeepEP needs that to divide ranks × tokens.
  const bool fast_decodes = server.kernels.decode == ExpertKernel::kDeepEpLowLatency;
  const bool fast_prompts = server.kernels.prefill == ExpertKernel::kDeepEpLowLatency;
  command.Add(fmt::format("--moe-a2a-backend deepep --deepep-mode {}",
                          fast_prompts ? "low_latency" : (fast_decodes ? "auto" : "normal")));
  command.AddIf(DeepEpRunner(server) != "auto", fmt::format("--moe-runner-backend {}", DeepEpRunner(server)));
  if (!fast_decodes) return;
  const std::int64_t chunk = fast_prompts && server.role != Role::kDecode ? server.chunk.value_or(0) : 0;
  const std::int64_t tokens =
      CeilDiv(std::max(chunk, server.decode_tokens()), kTokenStep * server.split.tp) * kTokenStep;
  command.Set("SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK", std::max(tokens, kDefaultDeepEpTokens));
  deepep::SetQueueDepth(command, tokens);
}

void AddExperts(const ServerSettings& server, Command& command) {
  const ServingSplit& split = server.split;
  if (split.attention_dp > 1) {
    command.Add(fmt::format("--dp-size {} --enable-dp-attention --enable-dp-lm-head", split.attention_dp));
    // Otherwise a dense FFN is split over the whole stage.
    const bool has_dense_ffn =
        server.model().AnyBlock([](const model::Block& block) { return !block.heads && !block.routing; });
    command.AddIf(has_dense_ffn && (split.tp == 1 || server.CutsDenseFfn(split.stage_gpus())), "--moe-dense-tp-size 1");
  }
  command.AddSize("--ep-size", split.ep);
  if (const int redundant = server.redundant_experts(); redundant > 0) {
    command.Add(fmt::format("--enable-eplb --ep-num-redundant-experts {}", redundant));
  }
  command.AddIf(server.on_amd() && server.has_weights_in(NumberFormat::kNvfp4), "--quantization quark_mxfp4");
  if (!server.kernels.dispatches()) return;
  command.AddIf(server.overlaps, "--enable-two-batch-overlap");
  if (!server.on_amd()) return AddDeepEp(server, command);
  command.Add("--moe-a2a-backend mori");
  command.Set("SGLANG_USE_AITER", 1);
  if (server.role != Role::kDecode && server.chunk > kDefaultMoriTokens) {
    command.Set("SGLANG_MORI_NUM_MAX_DISPATCH_TOKENS_PER_RANK", *server.chunk);
  }
}

void AddBatching(const ServerSettings& server, Command& command) {
  const std::int64_t groups = server.split.attention_dp;
  command.Add(fmt::format("--context-length {}", server.length));
  if (server.past_context()) command.Set("SGLANG_ALLOW_OVERWRITE_LONGER_CONTEXT_LEN", 1);
  command.Add(fmt::format("--max-running-requests {}", server.sequences * groups));
  command.AddSize("--chunked-prefill-size", server.chunk.value_or(0) * groups);
  if (!server.setup.settings.cuda_graphs) {
    command.Add("--disable-cuda-graph");
  } else if (server.role != Role::kPrefill) {
    command.Add(
        fmt::format("--cuda-graph-max-bs-decode {}", CeilDiv(server.sequences, server.split.tp) * server.split.tp));
  }
  const Speculation& speculation = server.speculation();
  if (!speculation.on()) return;
  command.Add(speculation.method == Drafter::kMtp ? "--speculative-algorithm EAGLE"
              : speculation.method == Drafter::kEagle
                  ? R"(--speculative-algorithm EAGLE3 --speculative-draft-model-path "$DRAFT")"
                  : "--speculative-algorithm NGRAM");
  command.AddIf(speculation.method != Drafter::kNgram,
                fmt::format("--speculative-num-steps {} --speculative-eagle-topk 1", speculation.draft_tokens));
  command.Add(fmt::format("--speculative-num-draft-tokens {}", speculation.draft_tokens + 1));
}

void AddCache(const ServerSettings& server, Command& command) {
  if (server.memory_share) command.Add(fmt::format("--mem-fraction-static {:.3g}", *server.memory_share));
  command.AddIf(server.fp8_kv(), "--kv-cache-dtype fp8_e4m3");
  if (server.model().has_state()) {
    // Left alone, it gives the states nearly half the cache, and admits only as many requests as that holds.
    const bool caching = server.setup.settings.prefix_caching && server.role != Role::kDecode;
    command.AddIf(!caching, "--disable-radix-cache");
    command.Add(
        fmt::format("--max-mamba-cache-size {}", std::int64_t{server.sequences} * server.split.attention_dp *
                                                     (caching ? TraitsOf(Engine::kSglang).memory.cached_states : 1)));
  }
  command.AddIf(server.host_cache > Bytes(),
                fmt::format("--enable-hierarchical-cache --hicache-size {:.0f}", std::ceil(server.host_cache / GB(1))));
  if (server.role == Role::kBoth) return;

  command.Add(fmt::format("--disaggregation-mode {}", kRoles[server.role]));
  command.AddIf(server.role == Role::kPrefill, R"(--disaggregation-bootstrap-port "$KV_PORT")");
  if (server.kv_path == KvPath::kNetwork || server.gpu().vendor != hardware::Vendor::kNvidia) return;
  const bool across = server.kv_path == KvPath::kLinksAcrossNodes;
  command.Set("SGLANG_MOONCAKE_CUSTOM_MEM_POOL", across ? "NVLINK" : "INTRA_NODE_NVLINK");
  command.Set(across ? "MC_FORCE_MNNVL" : "MC_INTRANODE_NVLINK", across ? "True" : "true");
}

Command ServerCommand(const ServerSettings& server, const std::string& model) {
  Command command("python3 -m sglang.launch_server --model-path " + model);
  command.Add(fmt::format("--tp-size {}", server.split.stage_gpus()));
  command.AddSize("--pp-size", server.split.pp);
  AddExperts(server, command);
  AddBatching(server, command);
  AddCache(server, command);
  command.AddAddress(server);
  command.AddIf(server.nodes() > 1,
                fmt::format(R"(--nnodes {} --node-rank "$NODE_RANK" --dist-init-addr "$HEAD:5000")", server.nodes()));
  return command;
}

Command RouterCommand(const RouterSettings& router) {
  Command command("python3 -m sglang_router.launch_router", "sglang-router");
  command.AddIf(router.pools, "--pd-disaggregation");
  command.AddIf(router.groups > 1, "--dp-aware");
  AddRouterFlags(command, router);
  command.AddIf(router.pools, "$(printf -- '--prefill http://%s %s ' $PREFILL_KV)");
  return command;
}

// It runs no trial pass, and holds back a reserve by a rule of thumb. 1.5 GiB of that is for graphs and the context.
// Its own default counts every GPU, which would take 18 GiB from a replica of 144; a launch sets the share anyway.
double UsualShare(const hardware::Gpu& gpu, int replica_gpus, double chunk_tokens) {
  const Bytes reserve = GiB(1.5) + MiB(1.5) * chunk_tokens + MiB(128) * std::min(replica_gpus, 16);
  return 1 - std::max(reserve, gpu.memory > GiB(60) ? GiB(10) : Bytes()) / gpu.memory;
}

int UsualChunk(const hardware::Gpu& gpu) {
  return gpu.memory < GiB(35) ? 2048 : gpu.memory < GiB(60) ? 4096 : gpu.memory < GiB(160) ? 8192 : 16384;
}

constexpr MemoryRules kMemory = {
    .covers = ShareCovers::kWeightsAndKv,
    .usual_share = UsualShare,
    .usual_chunk = UsualChunk,
    .usual_sequences = [](const hardware::Gpu& gpu) { return gpu.memory < GiB(60) ? 256 : 512; },
    .cached_states = 5};

constexpr Controls kControls = {
    .max_seqs = "--max-running-requests",
    .chunk_tokens = "--chunked-prefill-size",
    .memory_share = "--mem-fraction-static",
    .eager = "--disable-cuda-graph",
    .no_cache = "--disable-radix-cache",
    .running = "sglang:num_running_reqs",
    .kv_use = "sglang:token_usage",
    .benchmark = "python -m sglang.bench_serving --dataset-name random --random-range-ratio 1 --output-file"};

}  // namespace
}  // namespace sglang

extern const EngineTraits kSglangTraits = {.title = "SGLang",
                                           .version = "d315eb7 (August 2026)",
                                           .library = collective::Library::kSglang,
                                           .memory = sglang::kMemory,
                                           .controls = sglang::kControls,
                                           .spare_layers = model::SpareLayers::kLastStages,
                                           .kv_block_tokens = 1,
                                           .reserved_output = 0.1,  // What its new_token_ratio decays to.
                                           .rules = sglang::kRules,
                                           .pair_rules = sglang::kPairRules,
                                           .kernels = sglang::ChooseKernels,
                                           .overlaps = [](const Candidate&) { return true; },
                                           .kv_port = true,
                                           .routes_by_kv_port = true,
                                           .image = "lmsysorg/sglang:latest",
                                           .server_command = sglang::ServerCommand,
                                           .router_command = sglang::RouterCommand};

}  // namespace podplan::serving
