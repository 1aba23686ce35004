// A hyper-connection, which stands before a block where the residual is several streams. From the streams it works out
// how to sum them into the block's input, how to mix them with each other, and how to add the block's result to each.
#pragma once

#include "model/blocks/vocabulary.h"

namespace podplan::model {

struct HyperConnection {
  static constexpr std::string_view kKind = "hyper";

  int streams = 0;

  std::vector<Key> Keys() { return {Required("streams", streams, kMostStreams)}; }

  Block Lower(double hidden) const {
    constexpr double kKernels = 2;  // The product, and the mixing afterwards. The sum goes with the norm.
    return {.matrices = {Plain(Whole("fn", streams * hidden, (2.0 + streams) * streams))}, .kernels = kKernels};
  }
};

}  // namespace podplan::model
