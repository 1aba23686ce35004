#include "io/model/hf_quantization.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "io/model/format_text.h"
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

bool IsEightBitFloat(const Field& section) {
  return section["quant_method"].value() == "fp8" || section["quant_method"].value() == "mxfp8";
}

bool IsMixture(const Field& section) {
  return section["quant_algo"].value() == "MIXED_PRECISION" || (IsEightBitFloat(section) && section["moe_quant_algo"]);
}

// Model Optimizer may leave in the config the format of the checkpoint that it started from, or no more than its name.
const Field& SectionThatStands(const std::optional<Field>& own, const std::optional<Field>& side) {
  if (!own || !side) return own ? *own : *side;
  if (IsMixture(*own)) return (*side)["quantized_layers"] && !(*own)["quantized_layers"] ? *side : *own;
  return (*side)["quant_algo"] && !(*own)["quant_algo"] ? *side : *own;
}

}  // namespace

Quantization::Quantization(const std::optional<Field>& own, const std::optional<Field>& side, const Config& config)
    : excluded_(ReachOfExclusions(SectionThatStands(own, side))) {
  const Field& section = SectionThatStands(own, side);
  Read(section, own, config);
  if (own && &section != &*own && !IsMixture(section) && !((*own)["quant_method"].value() == "modelopt")) {
    notes_.emplace_back(
        "The config and hf_quant_config.json each give formats. These are hf_quant_config.json's; remove that file to "
        "price the config's.");
  }
}

void Quantization::Read(const Field& section, const std::optional<Field>& own, const Config& config) {
  const Value& method = section["quant_method"].value();
  if (IsMixture(section)) {
    ReadMixture(section, own, config);
  } else {
    ReadExclusions(section, {"modules_to_not_convert", "ignore", "exclude", "exclude_modules", "ignored_layers",
                             "llm_int8_skip_modules"});
    if (section["config_groups"] && !section["quant_algo"]) {
      ReadGroups(section["config_groups"]);
    } else {
      experts_ = DefaultFormat(section);
      // These two methods have kernels for experts alone.
      if (!(method == "mxfp4")) dense_ = method == "w4afp8" ? model::kBlockFp8 : experts_;
      ReadOverrides(section);
    }
    if (method == "fp8") ReadExpertFormat(section, config);
  }
  ReadCache(section);
  RefuseUnreadFormats(section);
  if (const Field never = config[{"unquantised_modules"}]) {
    for (const Field& item : never.Items()) AddPattern(item.Text(), 0, item, excluded_);
  }
  if (!excluded_.Compile() || !named_.Compile()) section.Fail("has too many patterns, or too large ones");
}

// What is not listed stays as it was before Model Optimizer ran, so its own exclusions add nothing.
void Quantization::ReadMixture(const Field& section, const std::optional<Field>& own, const Config& config) {
  const Field source = own && IsEightBitFloat(*own) ? *own
                       : IsEightBitFloat(section)   ? section
                                                    : config[{"published_quantization"}];
  if (source) {
    ReadExclusions(source, {"modules_to_not_convert", "ignored_layers"});
    dense_ = experts_ = DefaultFormat(source);
    ReadExpertFormat(source, config);
  }
  if (!section["quantized_layers"] && section["moe_quant_algo"]) {
    experts_ = NamedFormat(section["moe_quant_algo"]);
  } else {
    ReadListedModules(section["quantized_layers"]);
  }
}

// An FP8 checkpoint may store its routed experts at 4 bits; a bare "fp4" is MXFP4.
void Quantization::ReadExpertFormat(const Field& section, const Config& config) {
  enum class Stored { kFp8, kFp4, kMxfp4, kNvfp4 };
  constexpr EnumNames<Stored, 4> kStored{"expert format", {"fp8", "fp4", "mxfp4", "nvfp4"}};
  for (const Field& dtype : {config[{"expert_dtype"}], section["expert_dtype"], section["store_dtype"]}) {
    const Stored stored = dtype ? dtype.Choice(kStored) : Stored::kFp8;
    if (stored == Stored::kFp8) continue;
    experts_ = UsualFormat(stored == Stored::kNvfp4 ? model::NumberFormat::kNvfp4 : model::NumberFormat::kMxfp4);
  }
}

// Quark names the matrices whose outputs are cached.
void Quantization::ReadCache(const Field& section) {
  for (const std::string_view key : {"kv_cache_quant_algo", "kv_cache_scheme"}) {
    const Value& scheme = section[key].value();
    const std::string name = scheme.kind() == Value::Kind::kText ? Lower(scheme.text()) : "";
    if (scheme.is_null() || name == "none") continue;
    quantises_cache_ = true;
    if (name.ends_with("4") || (scheme["num_bits"].is_number() && scheme["num_bits"].number() == 4)) {
      notes_.emplace_back("The checkpoint declares a 4-bit cache, which is priced at 8 bits.");
      break;
    }
  }
  if (!section.value()["kv_cache_quant_config"].members().empty() ||
      !section.value()["export"]["kv_cache_group"].items().empty()) {
    quantises_cache_ = true;
  }
}

// Where no matrix has 4 bits, a key that names such a format has not been understood.
void Quantization::RefuseUnreadFormats(const Field& section) const {
  static const RE2 four_bits("(?i)fp4|int4|nf4|w4a");
  static const RE2 not_of_weights("^bnb_|kv|act|^_|version");
  const auto narrow = [](const std::optional<Format>& format) { return format && model::BitsOf(format->number) == 4; };
  if (narrow(dense_) || narrow(experts_) || std::ranges::any_of(formats_, narrow, &Named::format)) return;
  for (const auto& [key, entry] : section.Members()) {
    if (entry.value().kind() != Value::Kind::kText || RE2::PartialMatch(key, not_of_weights)) continue;
    if (RE2::PartialMatch(entry.Text(), four_bits)) {
      entry.Fail(fmt::format("podplan does not know which weights are {}", Quoted(entry.Text())),
                 "Remove the key and choose the nearest format with --weights");
    }
  }
}

void Quantization::Name(const std::string& pattern, const Format& format, const Field& where) {
  if (formats_.empty() || formats_.back().format != format) formats_.push_back({format, pattern});
  AddPattern(pattern, formats_.size() - 1, where, named_);
}

void Quantization::ReadExclusions(const Field& section, Config::Keys keys) {
  for (const std::string_view key : keys) {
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
      } else if (target.find("Expert") != std::string::npos || HasCaseless(target, "moe")) {
        experts_ = format;
      } else if (target == "Embedding") {
        notes_.emplace_back("The checkpoint quantises its embeddings, which are priced at 16 bits.");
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

Format Quantization::Give(const Format& format) const {
  if (std::ranges::find(given_, format) == given_.end()) given_.push_back(format);
  return format;
}

std::optional<Format> Quantization::FormatOf(const std::vector<std::string>& names, model::Use use) const {
  if (excluded_.Find(names)) return std::nullopt;
  if (const auto tag = named_.Find(names)) return Give(formats_[*tag].format);
  const std::optional<Format>& usual = use == model::Use::kExpert ? experts_ : dense_;
  return usual ? std::optional(Give(*usual)) : std::nullopt;
}

Format Quantization::HeadFormat() const {
  const auto tag = named_.Find({"lm_head"});
  return tag && !spares_head_ && !excluded_.Find({"lm_head"}) ? Give(formats_[*tag].format) : Format();
}

std::vector<std::string> Quantization::Notes() const {
  std::vector<std::string> notes = notes_;
  for (const auto& [format, example] : formats_) {
    if (!format.quantised() || std::ranges::find(given_, format) != given_.end()) continue;
    notes.push_back(fmt::format("No weights are priced as {}: {} names no matrix that podplan quantises.",
                                FormatText(format), Quoted(example)));
    break;
  }
  return notes;
}

}  // namespace podplan::io
