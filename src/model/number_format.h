#pragma once

#include "base/names.h"

namespace podplan::model {

enum class NumberFormat { kBf16, kFp16, kFp8, kNvfp4, kMxfp4, kInt8, kInt4 };
// As PyTorch, the engines and quantisation tools spell them.
inline constexpr Alias kNumberFormatAliases[] = {
    {"bfloat16", "bf16"}, {"float16", "fp16"},   {"half", "fp16"}, {"float8", "fp8"},        {"fp8_e4m3", "fp8"},
    {"fp8_e5m2", "fp8"},  {"fp8_ds_mla", "fp8"}, {"e4m3", "fp8"},  {"float8_e4m3fn", "fp8"}, {"modelopt_fp4", "nvfp4"},
    {"awq", "int4"},      {"gptq", "int4"},      {"w4a16", "int4"}};
inline constexpr EnumNames<NumberFormat, 7> kNumberFormats{
    "number format", {"bf16", "fp16", "fp8", "nvfp4", "mxfp4", "int8", "int4"}, kNumberFormatAliases};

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
