#include "serving/constants.h"

namespace podplan::serving {

ServingConstants ReadServingConstants(const evidence::Constants& constants, Engine engine,
                                      std::string_view generation) {
  const auto get = [&](std::string_view name) { return constants.Get(kEngines[engine], name); };
  return {.memory_share = get("memory_share"),
          .chunk_tokens = get("chunk_tokens"),
          .mixes_prefill = get("mixes_prefill") > 0,
          .aligned_prefill = get("alignment_passes") > 0,
          .weight_read_efficiency = get("weight_read_efficiency"),
          .kv_read_efficiency = get("kv_read_efficiency"),
          .matmul_efficiency = get("matmul_efficiency"),
          .attention_efficiency = get("attention_efficiency"),
          .block_scaled_efficiency = get("block_scaled_efficiency"),
          .weight_only_efficiency = get("weight_only_efficiency"),
          .knee = get("knee"),
          .query_tile = get("query_tile"),
          .sparse_query_tile = get("sparse_query_tile"),
          .fp4_row_tile = get("fp4_row_tile"),
          .expert_tile = get("expert_tile"),
          .narrow_width = get("narrow_width"),
          .copies_kv_projections = true,
          .routing_variance = get("routing_variance"),
          .load_variance = get("load_variance"),
          .straggler = get("straggler"),
          .hidden_trips = get("hidden_trips"),
          .inner_trips = get("inner_trips"),
          .routed_trips = get("routed_trips"),
          .kernel = Seconds(get("kernel_s") * constants.Get(generation, "kernel_factor")),
          .eager_launch = Seconds(get("eager_launch_s")),
          .quantise_kernels = get("quantise_kernels"),
          .block_quantise_kernels = get("block_quantise_kernels"),
          .latent_kernels = get("latent_kernels"),
          .routing_kernels = get("routing_kernels"),
          .step = Seconds(get("step_s")),
          .sequence = Seconds(get("sequence_s")),
          .runtime = Bytes(get("runtime_bytes")),
          .activation_copies = get("activation_copies"),
          .output_held = get("output_held"),
          .clumping = get("clumping"),
          .alignment_passes = get("alignment_passes"),
          .request = Seconds(get("request_s")),
          .admit = Seconds(get("admit_s")),
          .tokenise = Seconds(get("tokenise_s")),
          .pass_wait = get("pass_wait"),
          .prompt_wait = get("prompt_wait"),
          .burst_share = get("burst_share")};
}

}  // namespace podplan::serving
