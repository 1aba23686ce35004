#pragma once

#include "base/names.h"
#include "base/units.h"

namespace podplan::model {

enum class NumberFormat { kBf16, kFp16, kFp8, kNvfp4, kMxfp4, kInt8, kInt4 };
inline constexpr EnumNames<NumberFormat, 7> kNumberFormats{"number format",
                                                           {"bf16", "fp16", "fp8", "nvfp4", "mxfp4", "int8", "int4"}};

// Storage for one value, with its share of the block scales: a byte per 16 values for NVFP4, a byte per 32 for MXFP4,
// and two bytes per 128 for INT4. The scales of the 8-bit formats are negligible.
constexpr Bytes BytesPerValue(NumberFormat format) {
  switch (format) {
    case NumberFormat::kBf16:
    case NumberFormat::kFp16:
      return Bytes(2);
    case NumberFormat::kFp8:
    case NumberFormat::kInt8:
      return Bytes(1);
    case NumberFormat::kNvfp4:
      return Bytes(0.5 + 1.0 / 16);
    case NumberFormat::kMxfp4:
      return Bytes(0.5 + 1.0 / 32);
    case NumberFormat::kInt4:
      return Bytes(0.5 + 2.0 / 128);
  }
  return Bytes(2);
}

}  // namespace podplan::model
