// What the user asks of the engine. A Replica settles what is left empty, and a launch repeats what it settled.
#pragma once

#include <optional>

#include "base/units.h"
#include "serving/speculation.h"

namespace podplan::serving {

struct EngineSettings {
  std::optional<double> memory_share;  // Of a GPU's memory, in the engine's own sense.
  std::optional<int> chunk_tokens;     // This and the next are for each attention-DP group.
  std::optional<int> max_seqs;
  bool cuda_graphs = true;
  bool prefix_caching = false;  // The traffic counts on it.
  int redundant_experts = 0;    // Further copies of the most used experts, in each layer.
  Speculation speculation;
  Bytes kv_surplus;  // On each GPU, over the predicted capacity, as a running engine logged it. Mostly below zero.
};

}  // namespace podplan::serving
