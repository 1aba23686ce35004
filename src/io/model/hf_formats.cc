#include "io/model/hf_formats.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "model/limits.h"

namespace podplan::io {
namespace {

using model::Format;
using model::NumberFormat;

constexpr Format kMxfp8{.number = NumberFormat::kFp8, .group = 32, .scale_bits = 8};

[[noreturn]] void RefuseFormat(const Field& field) {
  field.Fail(fmt::format("podplan cannot price the quantisation {}", Quoted(field.Text())),
             "Use the unquantised model's config and choose the nearest format with --weights");
}

// -1 and null stand for a whole row.
int GroupSize(const Field& field) { return field ? std::max(0, field.Int(-1, model::kWidestMatrix)) : 0; }

NumberFormat IntegerOf(const Field& bits) {
  const int count = bits.Int(1, 64);
  if (count != 4 && count != 8) RefuseFormat(bits);
  return count == 4 ? NumberFormat::kInt4 : NumberFormat::kInt8;
}

// No GPU multiplies in INT4, so only INT8 needs telling that it is for weights alone.
Format IntegerFormat(NumberFormat number, int group, bool zero_points, bool weights_only) {
  return {.number = number,
          .group = group,
          .scale_bits = group > 0 ? 16 : 0,
          .zero_points = zero_points,
          .weights_only = weights_only && number == NumberFormat::kInt8};
}

// `shape` is [outputs, inputs].
Format Fp8Blocks(const Field& shape, int scale_bits) {
  return {.number = NumberFormat::kFp8,
          .group = shape.Item(1).Int(1, model::kWidestMatrix),
          .rows = shape.Item(0).Int(1, model::kWidestMatrix),
          .scale_bits = scale_bits};
}

// In blocks if a checkpoint gives their `shape`, and otherwise in groups of `size`.
Format Fp8Scaled(const Field& shape, int size) {
  if (shape) return Fp8Blocks(shape, model::kBlockFp8.scale_bits);
  return size == 32 ? kMxfp8 : Format{.number = NumberFormat::kFp8, .group = size, .scale_bits = size > 0 ? 16 : 0};
}

// NF4 and FP4 have an FP32 scale for 64 weights, which double quantisation shrinks to a byte.
Format BitsAndBytesFormat(const Field& section) {
  if (section["load_in_8bit"].value() == true) return UsualFormat(NumberFormat::kInt8);
  const bool nested = section["bnb_4bit_use_double_quant"].value() == true;
  return {.number = NumberFormat::kInt4, .group = 64, .scale_bits = nested ? 8 : 32};
}

// AutoRound names a floating-point family, and gives its width in `bits`.
Format AutoRoundFloatFormat(const Field& type, const Field& bits, bool weights_only) {
  const bool four = IntegerOf(bits) == NumberFormat::kInt4;
  Format format = UsualFormat(four ? NumberFormat::kNvfp4 : NumberFormat::kFp8);
  if (type.Text().starts_with("mx_fp")) {
    format = four ? UsualFormat(NumberFormat::kMxfp4) : kMxfp8;
  } else if (!type.Text().starts_with(four ? "nv_fp" : "fp")) {
    RefuseFormat(type);
  }
  format.weights_only = weights_only;
  return format;
}

// Quark may quantise in two stages: FP8 and then INT4, or FP4 and then its scales. The narrower is what is stored.
Field QuarkStoredStage(const Field& weight) {
  if (weight.value().kind() != Value::Kind::kArray) return weight;
  const std::vector<Field> stages = weight.Items();
  if (stages.empty()) weight.Fail("is empty");
  return std::ranges::min(stages, {},
                          [](const Field& stage) { return model::BitsOf(NamedFormat(stage["dtype"]).number); });
}

}  // namespace

Format NamedFormat(const Field& field) {
  constexpr std::pair<std::string_view, Format> kFragments[] = {{"mxfp4", UsualFormat(NumberFormat::kMxfp4)},
                                                                {"fp4", UsualFormat(NumberFormat::kNvfp4)},
                                                                {"w4", UsualFormat(NumberFormat::kInt4)},
                                                                {"int4", UsualFormat(NumberFormat::kInt4)},
                                                                {"mxfp8", kMxfp8},
                                                                {"fp8_pb", model::kBlockFp8},
                                                                {"fp8_block", model::kBlockFp8},
                                                                {"fp8", UsualFormat(NumberFormat::kFp8)},
                                                                {"int8", UsualFormat(NumberFormat::kInt8)},
                                                                {"w8", UsualFormat(NumberFormat::kInt8)}};
  const std::string name = Lower(field.Text());
  for (auto [fragment, format] : kFragments) {
    if (name.find(fragment) == std::string::npos) continue;
    format.weights_only = name.find("a16") != std::string::npos && format.number != NumberFormat::kInt4;
    return format;
  }
  RefuseFormat(field);
}

Format ModelOptFormat(const Field& section) {
  Format format = NamedFormat(section["quant_algo"]);
  if (format.group > 0 && !format.block_scaled() && section["group_size"])
    format.group = GroupSize(section["group_size"]);
  if (format.number == NumberFormat::kInt4) format.zero_points = section["has_zero_point"].value() == true;
  return format;
}

Format CompressedTensorsFormat(const Field& group) {
  const Field weights = group["weights"];
  const NumberFormat integer = IntegerOf(weights["num_bits"]);
  const int size = GroupSize(weights["group_size"]);
  const bool weights_only = !group["input_activations"];
  if (!(weights["type"].value() == "float")) {
    return IntegerFormat(integer, size, weights["symmetric"].value() == false, weights_only);
  }
  Format format = UsualFormat(size == 32 ? NumberFormat::kMxfp4 : NumberFormat::kNvfp4);
  if (integer == NumberFormat::kInt8) format = Fp8Scaled(weights["block_structure"], size);
  format.weights_only = weights_only;
  return format;
}

Format QuarkFormat(const Field& section) {
  const Field weight = QuarkStoredStage(section["weight"]);
  if (weight.value().members().empty()) return {};
  const Field dtype = weight["dtype"].value() == "mx" ? weight["mx_element_dtype"] : weight["dtype"];
  if (dtype.value() == "bfloat16" || dtype.value() == "float16") return {};
  const NumberFormat number = NamedFormat(dtype).number;
  const int group = GroupSize(weight["group_size"]);
  const bool weights_only = !section["input_tensors"];
  if (number == NumberFormat::kInt4 || number == NumberFormat::kInt8) {
    return IntegerFormat(number, group, weight["symmetric"].value() == false, weights_only);
  }
  Format format = UsualFormat(group == 16 ? NumberFormat::kNvfp4 : NumberFormat::kMxfp4);
  if (number == NumberFormat::kFp8) format = Fp8Scaled(weight["block_size"], group);
  format.weights_only = weights_only;
  return format;
}

// Both store zero points even where they are all the same.
Format GroupedIntegerFormat(const Field& section, const Field& changes) {
  const auto either = [&](std::string_view key) { return changes[key] ? changes[key] : section[key]; };
  if (either("bits").Int(1, 64) >= 16) return {};
  if (const Field type = either("data_type"); type && !type.Text().starts_with("int")) {
    return AutoRoundFloatFormat(type, either("bits"), !either("act_bits") || either("act_bits").Int(1, 64) >= 16);
  }
  if (!either("group_size")) either("group_size").Fail("is missing, and the model's size depends on it");
  return IntegerFormat(IntegerOf(either("bits")), GroupSize(either("group_size")), /*zero_points=*/true,
                       /*weights_only=*/true);
}

Format DefaultFormat(const Field& section) {
  if (const Field types = section["layer_type_quant_config"]; types && types["Linear"])
    return QuarkFormat(types["Linear"]);
  if (section["global_quant_config"]) return QuarkFormat(section["global_quant_config"]);
  if (section["bits"]) return GroupedIntegerFormat(section, section);
  if (section["load_in_4bit"].value() == true || section["load_in_8bit"].value() == true)
    return BitsAndBytesFormat(section);
  if (section["quant_algo"] && !(section["quant_algo"].value() == "MIXED_PRECISION")) return ModelOptFormat(section);
  const Format format = NamedFormat(section["quant_method"]);
  if (format.number != NumberFormat::kFp8 || format == kMxfp8 || !section["weight_block_size"]) return format;
  return Fp8Blocks(section["weight_block_size"],
                   section["scale_fmt"].value() == "ue8m0" ? 8 : model::kBlockFp8.scale_bits);
}

}  // namespace podplan::io
