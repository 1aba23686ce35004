#include <fmt/core.h>

#include "serving/engines/traits.h"

namespace podplan::serving {
namespace vllm {
namespace {

constexpr Rule kRules[] = {
    {"this engine's decode pool takes no PP or CP",
     [](const Candidate& c) { return c.role == Role::kDecode && (c.split.pp > 1 || c.split.cp > 1); }},
    {"vLLM cannot send linear attention's state from pipeline stages",
     [](const Candidate& c) { return c.role == Role::kPrefill && c.split.pp > 1 && c.has_recurrent_state(); }},
    {"vLLM's EP is off, or equals TP × attention DP",
     [](const Candidate& c) { return c.split.ep != 1 && c.split.ep != c.split.stage_gpus(); }},
    {"with attention DP, vLLM cannot give each pipeline stage its own nodes",
     [](const Candidate& c) {
       return c.split.pp > 1 && c.split.attention_dp > 1 && c.split.gpus() > c.setup.system.ScaleUpGpus();
     }},
};

Kernels ChooseKernels(const Candidate& c) {
  using enum ExpertKernel;
  if (!c.can_dispatch() || !c.has_dispatch_library()) return {};
  const bool prefills = c.role == Role::kPrefill;
  if (c.on_amd()) return Kernels::Only(prefills ? kMoriHighThroughput : kMoriLowLatency);
  if (c.stage_in_one_domain()) return Kernels::Only(kNvlinkOneSided);
  return Kernels::Only(prefills ? kDeepEpHighThroughput : kDeepEpLowLatency);
}

void AddNodes(const ServerSettings& server, CommandText& command) {
  const ServingSplit& split = server.split;
  if (split.attention_dp % server.nodes() != 0) {
    command.Add(fmt::format(R"(--nnodes {} --node-rank "$NODE_RANK" --master-addr "$HEAD")", server.nodes()));
    command.Add(R"($([ "$NODE_RANK" = 0 ] || echo --headless))");
    return;
  }
  const int local = split.attention_dp / server.nodes();
  command.Add(fmt::format(R"(--data-parallel-size-local {} --data-parallel-address "$HEAD")", local));
  command.Add("--data-parallel-rpc-port 13345");
  command.Add(fmt::format(
      R"($([ "$NODE_RANK" = 0 ] || echo --headless --data-parallel-start-rank $((NODE_RANK * {}))))", local));
}

std::string Backend(const ServerSettings& server) {
  if (server.on_amd()) return "mori";
  if (server.stage_in_one_domain()) return "flashinfer_nvlink_one_sided";
  return server.role == Role::kPrefill ? "deepep_high_throughput" : "deepep_low_latency";
}

std::string Command(const ServerSettings& server) {
  const ServingSplit& split = server.split;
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
  command.AddIf(server.kernels.dispatches(), "--all2all-backend " + Backend(server));
  command.Add(fmt::format("--max-model-len {}", server.length));
  command.Add(fmt::format("--max-num-seqs {}", server.sequences));
  command.AddSize("--max-num-batched-tokens", server.chunk);
  command.AddIf(server.setup.constants.memory_share < 1,
                fmt::format("--gpu-memory-utilization {:.2f}", server.setup.constants.memory_share));
  command.AddIf(server.fp8_kv(), "--kv-cache-dtype fp8");
  if (server.role != Role::kBoth) {
    command.Add(R"(--port "$PORT")");
    command.Add(fmt::format(R"(--kv-transfer-config '{{"kv_connector":"NixlConnector","kv_role":"{}"}}')",
                            server.role == Role::kPrefill ? "kv_producer" : "kv_consumer"));
  }
  if (server.nodes() > 1) AddNodes(server, command);
  return std::string(channel) + command.text();
}

constexpr std::string_view kRouter =
    R"(# Router: this is the sample in vLLM's source tree. Each list has a word for each replica.
python3 tests/v1/kv_connector/nixl_integration/toy_proxy_server.py --port 8000 \
  --prefiller-hosts $PREFILL_HOSTS --prefiller-ports $PREFILL_PORTS \
  --decoder-hosts $DECODE_HOSTS --decoder-ports $DECODE_PORTS
)";

}  // namespace
}  // namespace vllm

extern const EngineTraits kVllmTraits = {.title = "vLLM",
                                         .library = collective::Library::kVllm,
                                         // The last stage also runs the output head.
                                         .spare_layers = SpareLayers::kBeforeLastStage,
                                         .rules = vllm::kRules,
                                         .kernels = vllm::ChooseKernels,
                                         .kv_port = true,
                                         .server_command = vllm::Command,
                                         .router_command = vllm::kRouter};

}  // namespace podplan::serving
