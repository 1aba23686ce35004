// The parameters that separate a real engine from the ideal model. The defaults are the ideal model;
// data/calibration/serving.json says what each means, and docs/model/serving.md where it enters.
#pragma once

#include <limits>
#include <string_view>

#include "base/units.h"
#include "evidence/constants.h"
#include "serving/engines/engine.h"

namespace podplan::serving {

struct ServingConstants {
  // Engine settings that the estimates assume, for a launch command to repeat.
  double memory_share = 1;                                        // Of a GPU's memory, for weights, workspace and KV.
  double chunk_tokens = std::numeric_limits<double>::infinity();  // The most prompt tokens in one step.
  bool mixes_prefill = true;                                      // A pass with prompts also carries the decodes.
  bool aligned_prefill = false;                                   // Attention-DP groups wait to prefill together.

  // Shares of the GPU's peaks.
  double weight_read_efficiency = 1;
  double kv_read_efficiency = 1;
  double matmul_efficiency = 1;
  double attention_efficiency = 1;
  double block_scaled_efficiency = 1;  // This and the next multiply matmul_efficiency.
  double weight_only_efficiency = 1;

  // How shapes depart from the roofline.
  double knee = 0;
  double query_tile = 0;
  double sparse_query_tile = 0;
  double fp4_row_tile = 0;
  double expert_tile = 0;
  double narrow_width = 0;
  bool copies_kv_projections = false;

  double routing_variance = 0;
  double load_variance = 0;
  double straggler = 0;

  // Trips that 16-bit activations make to or from memory.
  double hidden_trips = 0;
  double inner_trips = 0;
  double routed_trips = 0;

  Seconds kernel;
  Seconds eager_launch;
  double quantise_kernels = 0;
  double block_quantise_kernels = 0;
  double latent_kernels = 0;
  double routing_kernels = 0;
  Seconds step;
  Seconds sequence;

  Bytes runtime;
  double activation_copies = 0;
  double output_held = 1;  // The share of a request's output that has KV set aside, on average.

  double clumping = 0;
  double alignment_passes = 0;
  Seconds request;
  Seconds admit;
  Seconds tokenise;
  double pass_wait = 0;
  double prompt_wait = 0;
  double burst_share = 0;
};

// From data/calibration/serving.json.
ServingConstants ReadServingConstants(const evidence::Constants& constants, Engine engine, std::string_view generation);

}  // namespace podplan::serving
