// How a checkpoint stores one matrix.
#pragma once

#include "base/units.h"
#include "model/number_format.h"

namespace podplan::model {

struct Format {
  NumberFormat number = NumberFormat::kBf16;
  // One scale serves `group` neighbouring inputs of `rows` neighbouring outputs. With no group there is one for a whole
  // row or tensor, too few to count.
  int group = 0;
  int rows = 1;
  int scale_bits = 0;
  bool zero_points = false;   // One beside each scale, as wide as a weight.
  bool weights_only = false;  // Activations stay at 16 bits on any GPU.

  constexpr bool quantised() const { return BitsOf(number) < 16; }
  constexpr bool block_scaled() const { return rows > 1; }

  // With its share of the scales and zero points.
  constexpr Bytes BytesPerWeight() const {
    const int bits = BitsOf(number);
    const double shared = group == 0 ? 0 : (scale_bits + (zero_points ? bits : 0)) / (1.0 * group * rows);
    return Bytes((bits + shared) / 8);
  }

  bool operator==(const Format&) const = default;
};

// What a bare name means: the group that NVFP4 and MXFP4 define, and INT4's most common one.
constexpr Format UsualFormat(NumberFormat number) {
  switch (number) {
    case NumberFormat::kNvfp4:
      return {.number = number, .group = 16, .scale_bits = 8};
    case NumberFormat::kMxfp4:
      return {.number = number, .group = 32, .scale_bits = 8};
    case NumberFormat::kInt4:
      return {.number = number, .group = 128, .scale_bits = 16};
    default:
      return {.number = number};
  }
}

constexpr Bytes BytesPerValue(NumberFormat number) { return UsualFormat(number).BytesPerWeight(); }

// DeepSeek's FP8.
inline constexpr Format kBlockFp8{.number = NumberFormat::kFp8, .group = 128, .rows = 128, .scale_bits = 32};

// Where only the name is known. Published FP8 is scaled by blocks in expert models, and by tensors in dense ones.
constexpr Format PublishedFormat(NumberFormat number, bool has_experts) {
  return has_experts && number == NumberFormat::kFp8 ? kBlockFp8 : UsualFormat(number);
}

}  // namespace podplan::model
