#include "serving/constants.h"

#include <algorithm>
#include <cmath>
#include <string>

namespace podplan::serving {
namespace {

// No measurement says how wide an extrapolated range should be. It is taken as twice that of all engines together, on a
// logarithmic scale, and never narrower than the engine's own.
Spreads ReadSpreads(const evidence::Constants& constants, Engine engine, const std::string& metric) {
  const std::string low = metric + ".range_low";
  const std::string high = metric + ".range_high";
  const evidence::Spread own{constants.Get(kEngines[engine], low), constants.Get(kEngines[engine], high)};
  return {own,
          {std::min(own.low, std::pow(constants.Get(low), 2)), std::max(own.high, std::pow(constants.Get(high), 2))}};
}

}  // namespace

ServingConstants ReadServingConstants(const evidence::Constants& constants, Engine engine,
                                      std::string_view generation) {
  const auto get = [&](std::string_view name) { return constants.Get(kEngines[engine], name); };
  const bool measured = constants.Has(std::string(generation) + ".kernel_factor");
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
          .burst_share = get("burst_share"),
          .basis = measured ? evidence::Basis::kCalibrated : evidence::Basis::kExtrapolated,
          .tpot_spreads = ReadSpreads(constants, engine, "tpot"),
          .ttft_spreads = ReadSpreads(constants, engine, "ttft")};
}

}  // namespace podplan::serving
