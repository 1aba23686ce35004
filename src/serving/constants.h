// The parameters that separate a real engine from the ideal model. The defaults are the ideal model;
// data/calibration/serving.json says what each means, and docs/model/serving.md where it enters.
#pragma once

#include "base/units.h"
#include "evidence/constants.h"
#include "hardware/gpu.h"
#include "serving/engines/engine.h"

namespace podplan::serving {

struct DispatchConstants {
  Seconds start;
  double efficiency = 1;  // Of the scale-up links.
};

struct ServingConstants {
  bool ideal = true;  // No working memory, padding, copied projections or chunks.

  // Engine settings that the estimates assume, for a launch command to repeat.
  bool mixes_prefill = true;     // A pass with prompts also carries the decodes.
  bool aligned_prefill = false;  // Attention-DP groups wait to prefill together.

  // Shares of the GPU's peaks.
  double weight_read_efficiency = 1;
  double kv_read_efficiency = 1;
  double latent_read_factor = 1;
  double matmul_efficiency = 1;
  double attention_efficiency = 1;
  double fp8_attention_speedup = 1;
  double block_scaled_efficiency = 1;  // This and the next two multiply matmul_efficiency.
  double weight_only_efficiency = 1;
  double expert_efficiency = 1;
  double block_scaled_experts = 1;  // Multiplies expert_efficiency.

  // How shapes depart from the roofline.
  double knee = 0;
  double query_tile = 0;
  double sparse_query_tile = 0;
  double fp4_row_tile = 0;
  double expert_tile = 0;
  double narrow_width = 0;
  double verify_reread = 0;
  bool dense_short_prompts = false;

  double routing_variance = 0;
  double load_variance = 0;
  double balanced_variance = 0;
  double straggler = 0;

  // Trips that values make to or from memory.
  double hidden_trips = 0;
  double inner_trips = 0;
  double routed_trips = 0;
  double score_trips = 0;
  double chunk_state_trips = 2;

  // Fixed costs of a pass.
  Seconds kernel;
  Seconds eager_launch;
  double graph_prompt_tokens = 0;
  double quantise_kernels = 0;
  double block_quantise_kernels = 0;
  double latent_kernels = 0;
  double routing_kernels = 0;
  Seconds step;
  Seconds sequence;
  Seconds group_sync;
  Seconds draft_step;
  double draft_yield = 1;

  // Communication.
  double collective_cost = 1;
  double network_cost = 1;
  DispatchConstants low_latency, high_throughput, one_sided;
  double dispatch_trips = 1;
  double dispatch_network_efficiency = 1;
  double dispatch_cost = 1;
  double overlap_efficiency = 0;

  // Memory.
  Bytes driver_reserve;
  Bytes runtime;
  Bytes collective_buffers;
  Bytes graphs;
  double logit_copies = 0;
  double output_held = 1;

  // Requests.
  double clumping = 0;
  double alignment_passes = 0;
  Seconds request;
  Seconds admit;
  Seconds pool_admit;
  Seconds tokenise;
  Seconds handover;
  double pass_wait = 0;
  double prompt_wait = 0;
  double lockstep_passes = 0;
  double prefill_pool_wait = 0;
  double drain = 0;
  double tpot_tail = 0;
  double draft_tail = 0;
};

// From data/calibration/serving.json. Each is the engine's, the GPU's, or the product of one of each.
ServingConstants ReadServingConstants(const evidence::Constants& constants, Engine engine, const hardware::Gpu& gpu);

}  // namespace podplan::serving
