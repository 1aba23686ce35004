// What a split holds and sends, whatever the hardware and the engine.
#pragma once

#include <string_view>
#include <vector>

#include "base/units.h"
#include "collective/op.h"
#include "model/size.h"

namespace podplan::serving {

// Takes tp × pp × dp × cp GPUs. EP regroups those of one stage.
struct Degrees {
  int tp = 1;
  int pp = 1;
  int dp = 1;
  int ep = 1;
  int cp = 1;
};

// On the fullest GPU.
struct Footprint {
  model::Weights weights;
  Bytes kv;

  Bytes total() const { return weights.total() + kv; }
};

// For one sequence of `tokens`. Layers are dealt evenly, and the first stages take any remainder.
Footprint FootprintOf(const model::Model& model, Degrees degrees, double tokens);

// Collectives of one kind. Their size is as in nccl-tests, at 16 bits a value.
struct Traffic {
  std::string_view split;  // "tp", "sp", "pp", "dp", "ep" or "cp".
  collective::Op op;
  int ranks = 1;
  Bytes size;
  int count = 0;  // In a forward pass through all stages; for "dp", in a training step.
  std::string_view what;
};

// For a pass over `tokens`, for each degree above 1. The "sp" entries are an alternative to "tp", not an addition.
std::vector<Traffic> TrafficOf(const model::Model& model, Degrees degrees, double tokens);

}  // namespace podplan::serving
