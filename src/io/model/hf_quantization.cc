#include "io/model/hf_quantization.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <set>

#include "base/text.h"

namespace podplan::io {
namespace {

using model::NumberFormat;

[[noreturn]] void Refuse(const Field& field) {
  field.Fail(fmt::format("podplan cannot price the quantisation {}", Quoted(field.Text())),
             "Use the unquantised model's config and choose the nearest format with --weights");
}

NumberFormat IntegerFormat(const Field& bits) {
  const int count = bits.Int(1, 64);
  if (count != 4 && count != 8) Refuse(bits);
  return count == 4 ? NumberFormat::kInt4 : NumberFormat::kInt8;
}

// From a name such as "NVFP4", "fbgemm_fp8" or "W4A16_AWQ".
NumberFormat NamedFormat(const Field& field) {
  constexpr std::pair<std::string_view, NumberFormat> kFragments[] = {
      {"mxfp4", NumberFormat::kMxfp4}, {"fp4", NumberFormat::kNvfp4}, {"w4", NumberFormat::kInt4},
      {"int4", NumberFormat::kInt4},   {"fp8", NumberFormat::kFp8},   {"int8", NumberFormat::kInt8},
      {"w8", NumberFormat::kInt8}};
  const std::string name = Lower(field.Text());
  for (const auto& [fragment, format] : kFragments) {
    if (name.find(fragment) != std::string::npos) return format;
  }
  Refuse(field);
}

// compressed-tensors describes each group of modules by its bits and type.
NumberFormat GroupFormat(const Field& groups) {
  const std::vector<std::string> names = groups.Keys();
  if (names.empty()) groups.Fail("is empty");
  const Field weights = groups[names.front()]["weights"];
  const NumberFormat integer = IntegerFormat(weights["num_bits"]);
  if (!(weights["type"].value() == "float")) return integer;
  if (integer == NumberFormat::kInt8) return NumberFormat::kFp8;
  return weights["group_size"].value() == 32 ? NumberFormat::kMxfp4 : NumberFormat::kNvfp4;
}

NumberFormat StoredFormat(const Field& section) {
  if (section["quant_algo"]) return NamedFormat(section["quant_algo"]);
  if (section["config_groups"]) return GroupFormat(section["config_groups"]);
  if (section["global_quant_config"]) {  // AMD Quark, whose FP4 is the MX format.
    const NumberFormat format = NamedFormat(section["global_quant_config"]["weight"]["dtype"]);
    return format == NumberFormat::kNvfp4 ? NumberFormat::kMxfp4 : format;
  }
  if (section["bits"]) return IntegerFormat(section["bits"]);
  if (section["load_in_4bit"].value() == true) return NumberFormat::kInt4;
  if (section["load_in_8bit"].value() == true) return NumberFormat::kInt8;
  return NamedFormat(section["quant_method"]);
}

// Whether the section leaves the modules that `part` matches at 16 bits in most layers.
bool LeftOut(const Field& section, const RE2& part, int layers) {
  static const RE2 layer_number(R"(layers\.(\d+)\.)");
  static const RE2 unpriced("norm|vision|visual|indexer|mtp|_gate$");
  std::set<int> numbered;
  for (const std::string_view key :
       {"modules_to_not_convert", "ignore", "exclude", "exclude_modules", "ignored_layers"}) {
    if (!section[key]) continue;
    for (const Field& item : section[key].Items()) {
      const std::string name = item.Text();
      if (!RE2::PartialMatch(name, part) || RE2::PartialMatch(name, unpriced)) continue;
      int layer = 0;
      if (!RE2::PartialMatch(name, layer_number, &layer)) return true;
      numbered.insert(layer);
    }
  }
  return 2 * std::ssize(numbered) > layers;
}

}  // namespace

void ApplyQuantization(const Field& section, model::Model& model) {
  static const RE2 attention("self_attn");
  static const RE2 shared_experts("shared_expert");
  const model::Format format = PublishedFormat(StoredFormat(section), model.has_experts());
  const bool plain_attention = LeftOut(section, attention, model.layers());
  const bool plain_dense = LeftOut(section, shared_experts, model.layers());
  for (model::LayerKind& layer : model.kinds) {
    for (model::Block& block : layer.blocks) {
      for (model::Matrix& matrix : block.matrices) {
        const bool plain = block.heads ? plain_attention : matrix.use == model::Use::kDense && plain_dense;
        matrix.format = plain || !matrix.quantisable ? model::Format() : format;
      }
    }
  }
  if (section["kv_cache_quant_algo"] || section["kv_cache_scheme"]) model.kv = NumberFormat::kFp8;
}

}  // namespace podplan::io
