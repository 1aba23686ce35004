// How an engine divides a GPU's memory, and its defaults for that.
#pragma once

#include "base/units.h"
#include "hardware/gpu.h"

namespace podplan::serving {

// What the engine's memory share is a share of, and what must fit in it.
enum class ShareCovers {
  kEverything,    // Of the whole GPU: the weights, the working memory and the KV cache.
  kWeightsAndKv,  // Of what is free before the weights load. The working memory must fit outside it.
  kKv,            // Of what is free after a trial pass.
};

struct MemoryRules {
  ShareCovers covers = ShareCovers::kEverything;
  double (*usual_share)(const hardware::Gpu& gpu, int replica_gpus, double chunk_tokens) = nullptr;
  int (*usual_chunk)(const hardware::Gpu& gpu) = nullptr;
  int (*usual_sequences)(const hardware::Gpu& gpu) = nullptr;  // That it sets aside room to sample for.
  int cached_states = 1;  // Recurrent states that a request counts as while prefixes are cached.
};

}  // namespace podplan::serving
