#pragma once

#include "base/names.h"

namespace podplan::model {

enum class NumberFormat { kBf16, kFp16, kFp8, kNvfp4, kMxfp4, kInt8, kInt4 };
inline constexpr EnumNames<NumberFormat, 7> kNumberFormats{"number format",
                                                           {"bf16", "fp16", "fp8", "nvfp4", "mxfp4", "int8", "int4"}};

constexpr int BitsOf(NumberFormat format) {
  switch (format) {
    case NumberFormat::kBf16:
    case NumberFormat::kFp16:
      return 16;
    case NumberFormat::kFp8:
    case NumberFormat::kInt8:
      return 8;
    default:
      return 4;
  }
}

}  // namespace podplan::model
