#include <fmt/core.h>

#include "base/arithmetic.h"
#include "serving/engines/traits.h"

namespace podplan::serving {
namespace trtllm {
namespace {

constexpr Rule kRules[] = {
    {"EP must divide the number of experts", [](const Candidate& c) { return c.has_uneven_experts(); }},
    {"only vLLM has decode CP within a TP group", [](const Candidate& c) { return c.split.cp > 1; }},
    {"TensorRT-LLM runs only on NVIDIA GPUs", [](const Candidate& c) { return c.on_amd() || c.on_ascend(); }},
    {"TensorRT-LLM's attention DP takes every GPU of a stage",
     [](const Candidate& c) { return c.split.attention_dp > 1 && c.split.tp > 1; }},
};

Kernels ChooseKernels(const Candidate& c) {
  using enum ExpertKernel;
  if (!c.can_dispatch()) return {};
  if (c.stage_in_one_domain()) return Kernels::Only(kNvlinkOneSided);
  return {.decode = kDeepEpLowLatency, .prefill = kDeepEpHighThroughput};
}

std::string Command(const ServerSettings& server) {
  const ServingSplit& split = server.split;
  std::string config = fmt::format("cat > {}.yaml <<'EOF'\nenable_chunked_prefill: true\n", kRoles[server.role]);
  if (split.attention_dp > 1) config += "enable_attention_dp: true\n";
  if (split.attention_dp > 1 && server.setup.constants.aligned_prefill && server.role == Role::kBoth) {
    config += "attention_dp_config: {enable_balance: true}\n";
  }
  if (server.fp8_kv()) config += "kv_cache_config: {dtype: fp8}\n";
  config += server.role == Role::kPrefill
                ? "disable_overlap_scheduler: true\n"
                : fmt::format("cuda_graph_config: {{enable_padding: true, max_batch_size: {}}}\n", server.sequences);
  if (server.role != Role::kBoth) config += "cache_transceiver_config: {backend: NIXL}\n";

  const int per_node = CeilDiv(split.gpus(), server.nodes());
  CommandText command(
      server.nodes() == 1
          ? "trtllm-serve"
          : fmt::format("srun --nodes {} --ntasks {} --ntasks-per-node {} --mpi pmix trtllm-llmapi-launch trtllm-serve",
                        server.nodes(), split.gpus(), per_node));
  command.Add(server.model);
  command.Add(fmt::format("--tp_size {}", split.stage_gpus()));
  command.AddSize("--pp_size", split.pp);
  command.AddSize("--ep_size", split.ep);
  command.AddIf(server.nodes() > 1, fmt::format("--gpus_per_node {}", per_node));
  command.Add(fmt::format("--max_seq_len {}", server.length));
  command.Add(fmt::format("--max_batch_size {}", server.sequences));
  command.AddSize("--max_num_tokens", server.chunk);
  command.AddIf(server.role != Role::kBoth, R"(--host "$HOST" --port "$PORT")");
  command.Add(fmt::format("--config {}.yaml", kRoles[server.role]));
  return config + "EOF\n" + command.text();
}

constexpr std::string_view kRouter = R"(# Router: PREFILL and DECODE list "HOST:PORT" for each replica.
cat > router.yaml <<EOF
hostname: localhost
port: 8000
backend: pytorch
context_servers: {num_instances: $(echo $PREFILL | wc -w), urls: [$(printf '"%s",' $PREFILL)]}
generation_servers: {num_instances: $(echo $DECODE | wc -w), urls: [$(printf '"%s",' $DECODE)]}
EOF
trtllm-serve disaggregated -c router.yaml
)";

}  // namespace
}  // namespace trtllm

extern const EngineTraits kTrtllmTraits = {.title = "TensorRT-LLM",
                                           .library = collective::Library::kTrtllm,
                                           .spare_layers = SpareLayers::kFirstStages,
                                           .converts_kv = true,
                                           .rules = trtllm::kRules,
                                           .kernels = trtllm::ChooseKernels,
                                           .mpi = true,
                                           .server_command = trtllm::Command,
                                           .router_command = trtllm::kRouter};

}  // namespace podplan::serving
