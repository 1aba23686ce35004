#include "io/model/hf_quantization.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "io/model/hf_formats.h"

namespace podplan::io {
namespace {

using model::Format;

void AddPattern(const std::string& pattern, std::size_t tag, const Field& where, ModulePatterns& patterns) {
  if (!patterns.Add(pattern, tag)) where.Fail(fmt::format("podplan cannot read the pattern {}", Quoted(pattern)));
}

// llm-compressor also lists the parents of ignored modules, though their other children are quantised.
ModulePatterns::Reach ReachOfExclusions(const Field& section) {
  return section["quant_method"].value() == "compressed-tensors" ? ModulePatterns::Reach::kModuleAlone
                                                                 : ModulePatterns::Reach::kModuleAndThoseInside;
}

}  // namespace

Quantization::Quantization(const Field& section, const Config& config)
    : excluded_(ReachOfExclusions(section)),
      quantises_cache_(section["kv_cache_quant_algo"] || section["kv_cache_scheme"]) {
  const Value& method = section["quant_method"].value();
  if (section["quant_algo"].value() == "MIXED_PRECISION") {
    // What is not listed stays as it was before Model Optimizer ran, so its exclusions add nothing.
    ReadListedModules(section["quantized_layers"]);
    if (method == "fp8") dense_ = experts_ = DefaultFormat(section);
  } else {
    ReadExclusions(section);
    if (section["config_groups"] && !section["quant_algo"]) {
      ReadGroups(section["config_groups"]);
    } else {
      experts_ = DefaultFormat(section);
      // These two methods have kernels for experts alone.
      if (!(method == "mxfp4")) dense_ = method == "w4afp8" ? model::kBlockFp8 : experts_;
      ReadOverrides(section);
    }
  }
  if (method == "fp8") ReadExpertFormat(section, config);
  RefuseUnreadFormats(section);
  if (const Field never = config[{"unquantised_modules"}]) {
    for (const Field& item : never.Items()) AddPattern(item.Text(), 0, item, excluded_);
  }
  if (!excluded_.Compile() || !named_.Compile()) section.Fail("has too many patterns, or too large ones");
}

// An FP8 checkpoint may store its routed experts in MXFP4.
void Quantization::ReadExpertFormat(const Field& section, const Config& config) {
  constexpr EnumNames<int, 3> kStored{"expert format", {"fp8", "fp4", "mxfp4"}};
  for (const Field& dtype : {config[{"expert_dtype"}], section["store_dtype"]}) {
    if (dtype && dtype.Choice(kStored) > 0) experts_ = UsualFormat(model::NumberFormat::kMxfp4);
  }
}

// Where no matrix has 4 bits, a key that names such a format has not been understood.
void Quantization::RefuseUnreadFormats(const Field& section) const {
  static const RE2 four_bits("(?i)fp4|int4|nf4|w4a");
  static const RE2 not_of_weights("^bnb_|kv|act|^_|version");
  const auto narrow = [](const std::optional<Format>& format) { return format && model::BitsOf(format->number) == 4; };
  if (narrow(dense_) || narrow(experts_) || std::ranges::any_of(formats_, narrow)) return;
  for (const auto& [key, entry] : section.Members()) {
    if (entry.value().kind() != Value::Kind::kText || RE2::PartialMatch(key, not_of_weights)) continue;
    if (RE2::PartialMatch(entry.Text(), four_bits)) {
      entry.Fail(fmt::format("podplan does not know which weights are {}", Quoted(entry.Text())),
                 "Remove the key and choose the nearest format with --weights");
    }
  }
}

void Quantization::Name(const std::string& pattern, const Format& format, const Field& where) {
  if (formats_.empty() || formats_.back() != format) formats_.push_back(format);
  AddPattern(pattern, formats_.size() - 1, where, named_);
}

void Quantization::ReadExclusions(const Field& section) {
  for (const std::string_view key :
       {"modules_to_not_convert", "ignore", "exclude", "exclude_modules", "ignored_layers", "llm_int8_skip_modules"}) {
    if (!section[key]) continue;
    for (const Field& item : section[key].Items()) AddPattern(item.Text(), 0, item, excluded_);
  }
}

void Quantization::ReadListedModules(const Field& listed) {
  if (listed.value().members().empty()) listed.Fail("must name the format of each quantised module");
  for (const auto& [name, entry] : listed.Members()) Name(name, ModelOptFormat(entry), entry);
}

// A target is a module's name, a pattern, or a class of modules such as Linear.
void Quantization::ReadGroups(const Field& groups) {
  if (groups.Keys().empty()) groups.Fail("is empty");
  for (const auto& [name, group] : groups.Members()) {
    if (!group["weights"]) continue;  // It quantises activations alone.
    const Format format = CompressedTensorsFormat(group);
    if (!group["targets"]) {
      dense_ = experts_ = format;
      continue;
    }
    for (const Field& item : group["targets"].Items()) {
      const std::string target = item.Text();
      if (target.empty() || std::isupper(static_cast<unsigned char>(target.front())) == 0) {
        Name(target, format, item);
      } else if (target == "Linear") {
        dense_ = format;
        experts_ = experts_.value_or(format);
      } else if (target.find("Expert") != std::string::npos || Lower(target).find("moe") != std::string::npos) {
        experts_ = format;
      } else if (!target.starts_with("Conv")) {
        item.Fail(fmt::format("podplan does not know which weights {} holds", Quoted(target)),
                  "It knows Linear, classes of experts, and modules' names and patterns");
      }
    }
  }
}

// Quark, GPTQModel and AutoRound each have a mapping from modules to another format.
void Quantization::ReadOverrides(const Field& section) {
  if (const Field quark = section["layer_quant_config"]) {
    for (const auto& [pattern, entry] : quark.Members()) Name(pattern, QuarkFormat(entry), entry);
  }
  if (!section["bits"]) return;
  if (section["lm_head"].value() == true) Name("lm_head", DefaultFormat(section), section);
  if (const Field dynamic = section["dynamic"]) {
    spares_head_ = !(section["lm_head"].value() == true);
    for (const auto& [rule, entry] : dynamic.Members()) {
      const std::string pattern = "re:" + (rule.starts_with("-:") || rule.starts_with("+:") ? rule.substr(2) : rule);
      Name(pattern, rule.starts_with("-:") ? Format() : GroupedIntegerFormat(section, entry), entry);
    }
  }
  if (const Field extra = section["extra_config"]) {
    for (const auto& [name, entry] : extra.Members()) {
      Name(name.starts_with(".*") ? "re:" + name : name, GroupedIntegerFormat(section, entry), entry);
    }
  }
}

std::optional<Format> Quantization::FormatOf(const std::vector<std::string>& names, model::Use use) const {
  if (excluded_.Find(names)) return std::nullopt;
  if (const auto tag = named_.Find(names)) return formats_[*tag];
  return use == model::Use::kExpert ? experts_ : dense_;
}

Format Quantization::HeadFormat() const {
  const auto tag = named_.Find({"lm_head"});
  return tag && !spares_head_ && !excluded_.Find({"lm_head"}) ? formats_[*tag] : Format();
}

}  // namespace podplan::io
