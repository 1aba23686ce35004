#include <fmt/core.h>

#include <bit>

#include "base/arithmetic.h"
#include "serving/engines/traits.h"

namespace podplan::serving {
namespace sglang {
namespace {

// What SGLang's DeepEP buffers hold unless told otherwise.
constexpr int kDeepEpTokens = 128;

constexpr Rule kRules[] = {
    {"EP must divide the number of experts", [](const Candidate& c) { return c.has_uneven_experts(); }},
    {"only vLLM has decode CP within a TP group", [](const Candidate& c) { return c.split.cp > 1; }},
    {"this engine's decode pool takes no PP or CP",
     [](const Candidate& c) { return c.role == Role::kDecode && (c.split.pp > 1 || c.split.cp > 1); }},
};

Kernels ChooseKernels(const Candidate& c) {
  using enum ExpertKernel;
  if (!c.can_dispatch() || !c.has_dispatch_library()) return {};
  if (c.on_amd()) return {.decode = kMoriLowLatency, .prefill = kMoriHighThroughput};
  return {.decode = kDeepEpLowLatency, .prefill = kDeepEpHighThroughput};
}

// SGLang's TP, batch and chunk count all the attention-DP groups together.
std::string Command(const ServerSettings& server) {
  const ServingSplit& split = server.split;
  CommandText command("python3 -m sglang.launch_server --model-path " + server.model);
  command.Add(fmt::format("--tp-size {}", split.stage_gpus()));
  command.AddSize("--pp-size", split.pp);
  command.AddIf(split.attention_dp > 1, fmt::format("--dp-size {} --enable-dp-attention", split.attention_dp));
  command.AddSize("--ep-size", split.ep);
  command.AddIf(server.kernels.dispatches(), fmt::format("--moe-a2a-backend {}", server.on_amd() ? "mori" : "deepep"));
  command.Add(fmt::format("--context-length {}", server.length));
  command.Add(fmt::format("--max-running-requests {}", std::int64_t{server.sequences} * split.attention_dp));
  command.AddSize("--chunked-prefill-size", server.chunk * split.attention_dp);
  command.AddIf(server.setup.constants.memory_share < 1,
                fmt::format("--mem-fraction-static {:.2f}", server.static_share));
  command.AddIf(server.fp8_kv(), "--kv-cache-dtype fp8_e4m3");
  command.AddIf(server.role != Role::kBoth,
                fmt::format(R"(--disaggregation-mode {} --host "$HOST" --port "$PORT")", kRoles[server.role]));
  command.AddIf(server.role == Role::kPrefill, R"(--disaggregation-bootstrap-port "$KV_PORT")");
  command.AddIf(server.nodes() > 1,
                fmt::format(R"(--nnodes {} --node-rank "$NODE_RANK" --dist-init-addr "$HEAD:5000")", server.nodes()));
  const int tokens = CeilDiv(server.sequences, split.tp);
  if (!server.kernels.dispatches() || server.on_amd() || server.role == Role::kPrefill || tokens <= kDeepEpTokens)
    return command.text();
  return fmt::format("SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK={} \\\n{}",
                     std::bit_ceil(static_cast<unsigned>(tokens)), command.text());
}

constexpr std::string_view kRouter =
    R"(# Router: PREFILL lists "HOST:PORT KV_PORT" for each replica, and DECODE lists "HOST:PORT".
python3 -m sglang_router.launch_router --pd-disaggregation --port 8000 \
  $(printf -- '--prefill http://%s %s ' $PREFILL) $(printf -- '--decode http://%s ' $DECODE)
)";

}  // namespace
}  // namespace sglang

extern const EngineTraits kSglangTraits = {.title = "SGLang",
                                           .library = collective::Library::kSglang,
                                           .spare_layers = SpareLayers::kLastStages,
                                           .rules = sglang::kRules,
                                           .kernels = sglang::ChooseKernels,
                                           .kv_port = true,
                                           .server_command = sglang::Command,
                                           .router_command = sglang::kRouter};

}  // namespace podplan::serving
