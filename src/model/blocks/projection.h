// A plain linear map, whole on every rank. It joins a draft layer's two inputs, stands in for a pruned block, or mixes
// a layer's own embedding into the hidden state.
#pragma once

#include "model/blocks/vocabulary.h"

namespace podplan::model {

struct Projection {
  static constexpr std::string_view kKind = "projection";

  int inputs = 1;  // Hidden states, side by side.
  int rank = 0;    // If set, it goes through this many values.

  std::vector<Key> Keys() { return {Optional("inputs", inputs, kMostStreams), Optional("rank", rank, kWidestMatrix)}; }

  Block Lower(double hidden) const {
    const double in = std::max(1, inputs) * hidden;
    if (rank == 0) return {.matrices = {Plain(Whole("proj", in, hidden))}, .kernels = 1};
    return {.matrices = {Plain(Whole("down", in, rank)), Plain(Whole("up", rank, hidden))}, .kernels = 3};
  }
};

}  // namespace podplan::model
