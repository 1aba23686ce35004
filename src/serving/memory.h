// A GPU's memory as the engine divides it. docs/model/serving.md has the rules.
#pragma once

#include "base/units.h"
#include "serving/engines/kernels.h"
#include "serving/setup.h"
#include "serving/split.h"

namespace podplan::serving {

// What an engine needs on a GPU besides weights and KV.
struct WorkingMemory {
  Bytes runtime;      // The driver's reserve, the CUDA context and the collectives' buffers.
  Bytes activations;  // At their peak.
  Bytes graphs;
  Bytes exchange;  // The buffers of the experts' exchange.

  Bytes total() const { return runtime + activations + graphs + exchange; }
};

// On one GPU.
struct ServingMemory {
  Bytes capacity;
  Bytes weights;
  WorkingMemory working;
  double share = 1;   // The engine's setting, in its own sense.
  Bytes kv_capacity;  // Below zero where even the weights do not fit.
  Bytes kv;           // In use.

  // What the share keeps from the engine, beyond the working memory.
  Bytes unused() const { return capacity - weights - working.total() - kv_capacity; }
  Bytes total() const { return capacity - kv_capacity + kv; }
  bool fits() const { return kv <= kv_capacity; }
};

// The most tokens in a pass of one attention-DP group: the user's choice or the engine's, within the kernels' limit.
double ChunkTokens(const ServingSetup& setup, const ServingSplit& split, const Kernels& kernels);

// The activations that a pass has alive at once, for each token of each attention-DP group.
Bytes ActivationsOfToken(const ServingSetup& setup, const ServingSplit& split, const Kernels& kernels);

// The size of a replica's largest passes, in tokens of one attention-DP group.
struct PassLimits {
  double decode = 0;
  double any = 0;
};
WorkingMemory WorkingMemoryOf(const ServingSetup& setup, const ServingSplit& split, const Kernels& kernels, Role role,
                              PassLimits limits, Bytes activations_of_token);

// The user's share, or else the engine's default. That is raised, as far as is safe, where it would leave almost no KV
// cache, and lowered where the working memory would not fit beside it.
double MemoryShare(const ServingSetup& setup, const ServingSplit& split, Bytes weights, const WorkingMemory& working,
                   double chunk_tokens);

// With no KV in use.
ServingMemory DivideMemory(const ServingSetup& setup, Bytes weights, const WorkingMemory& working, double share);

}  // namespace podplan::serving
