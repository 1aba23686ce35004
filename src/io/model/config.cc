#include "io/model/config.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "io/data.h"
#include "io/json.h"
#include "model/limits.h"

namespace podplan::io {
namespace {

constexpr std::string_view kOwnFormatHint =
    "If it is made of blocks that podplan knows, write a model file (docs/models.md)";

constexpr int kMostConfigKeys = 1000;

const Value& Architectures() {
  static const Value table = ParseJson(FindData("architectures.json").value(), "architectures.json");
  return table;
}

Field LanguageSection(const Field& root) {
  for (const std::string_view key : {"text_config", "llm_config", "language_config"}) {
    if (root[key]) return root[key];
  }
  return root;
}

// The type's own entry, or else that of a family with relatives whose name it extends, as "gemma4_tiny" does.
std::string ListedType(const Field& field) {
  const Value& types = Architectures()["types"];
  std::string type = field.Text();
  if (type.ends_with("_text")) type.resize(type.rfind('_'));
  if (!types[type].is_null()) return type;
  for (const Value& family : Architectures()["families"].items()) {
    if (type.starts_with(family.text() + "_")) return family.text();
  }
  field.Fail(fmt::format("podplan cannot price the architecture {}", Quoted(field.Text())), kOwnFormatHint);
}

RE2 AnyOf(std::string_view list) {
  std::vector<std::string> patterns;
  for (const Value& pattern : Architectures()[list].items()) patterns.push_back(pattern.text());
  return {Join(patterns, "|")};
}

// Configs switch a part off with null, false, 0, or a list of those.
bool SwitchedOn(const Value& value) {
  if (value.kind() == Value::Kind::kArray) return std::ranges::any_of(value.items(), SwitchedOn);
  if (value.kind() == Value::Kind::kObject) return !value.members().empty();
  return !(value.is_null() || value == false || (value.is_number() && value.number() <= 0) || value == "");
}

}  // namespace

Config::Config(const Field& root) : text_(LanguageSection(root)), defaults_(root) {
  const Field type = SwitchedOn(text_["model_type"].value()) ? text_["model_type"] : root["model_type"];
  if (!type) {
    text_.Fail("has no model_type, so it is not a model's config.json",
               root["quantization"] ? "Name the config.json beside it; this file is then read too" : "");
  }
  if (std::ssize(text_.value().members()) > kMostConfigKeys) {
    text_.Fail(fmt::format("has more than the limit of {} keys", kMostConfigKeys));
  }
  const std::string listed = ListedType(type);
  if (type.Text() != listed && type.Text() != listed + "_text") stand_in_ = listed;
  const Value& entry = Architectures()["types"][listed];
  defaults_ =
      Field(entry.kind() == Value::Kind::kText ? Architectures()["types"][entry.text()] : entry, "architectures.json");
  RequireSizes();

  hidden_ = Int({"hidden_size", "n_embd", "n_embed", "d_model"}, model::kWidestMatrix);
  const Field count = (*this)[{"num_hidden_layers", "n_layer", "n_layers", "num_layers"}];
  const Field blocks = text_["layers_block_type"] ? text_["layers_block_type"] : text_["block_configs"];
  layers_ = count || !blocks ? count.Int(1, model::kMostLayers) : static_cast<int>(blocks.Items().size());
  if (layers_ < 1 || layers_ > model::kMostLayers) {
    blocks.Fail(fmt::format("must have from 1 to {} entries", model::kMostLayers));
  }
}

bool Config::Has(std::string_view key) const {
  const auto& own = text_.value().members();
  return std::ranges::find(own, key, &Value::Member::key) != own.end();
}

// Transformers would fill these in with the sizes of one particular model.
void Config::RequireSizes() const {
  for (const Value& entry : defaults_.value()["requires"].items()) {
    const std::vector<std::string_view> names = Split(entry.text(), '|');
    if (std::ranges::none_of(names, [&](std::string_view name) { return Has(name); })) {
      text_[names.front()].Fail("is missing, and the model's size depends on it",
                                "Use the checkpoint's whole config.json");
    }
  }
}

Config Config::OfBlock(const Field& own) const {
  Config block = *this;
  block.block_ = own;
  return block;
}

Field Config::operator[](Keys keys) const {
  for (const std::string_view key : keys) {
    if (!asked_->contains(key)) asked_->emplace(key);
  }
  for (const std::string_view key : keys) {
    if (block_ && !block_->value()[key].is_null()) return (*block_)[key];
  }
  for (const std::string_view key : keys) {
    if (!text_.value()[key].is_null()) return text_[key];
  }
  for (const std::string_view key : keys) {
    if (!defaults_.value()[key].is_null() && !Has(key)) return defaults_[key];
  }
  return text_[*keys.begin()];
}

bool Config::Flag(std::string_view key, bool fallback) const {
  const Field flag = (*this)[{key}];
  return flag ? flag.Flag() : fallback;
}

std::optional<Field> Config::OfLayer(Keys keys, int layer) const {
  const Field list = (*this)[keys];
  const std::vector<Value>& items = list.value().items();
  if (items.empty()) return std::nullopt;
  if (std::ssize(items) < layers_) list.Fail(fmt::format("has fewer entries than the {} layers", layers_));
  if (layer >= std::ssize(items)) return std::nullopt;
  return list.Item(layer);
}

std::optional<char> Config::LetterOfLayer(std::string_view key, int layer) const {
  const Field field = (*this)[{key}];
  if (field.value().kind() != Value::Kind::kText) return std::nullopt;
  const std::string& letters = field.value().text();
  if (std::ssize(letters) < layers_) field.Fail(fmt::format("has fewer letters than the {} layers", layers_));
  return layer < std::ssize(letters) ? std::optional(letters[layer]) : std::nullopt;
}

void Config::RefuseUnreadSizes() const {
  static const RE2 sizes = AnyOf("size_keys");
  static const RE2 harmless = AnyOf("harmless_keys");
  const Field& section = block_ ? *block_ : text_;
  const std::vector<Value>& restated = defaults_.value()["restates"].items();
  for (const auto& [key, value] : section.value().members()) {
    if (asked_->contains(key) || !SwitchedOn(value) || std::ranges::count(restated, key, &Value::text) > 0) continue;
    if (RE2::PartialMatch(key, sizes) && !RE2::PartialMatch(key, harmless)) {
      section[key].Fail("may change the model's size, and podplan does not understand it here",
                        fmt::format("If it does not, remove it from a copy of the config. {}", kOwnFormatHint));
    }
  }
}

bool ListsLayer(const Field& list, int layer) {
  if (!list) return false;
  const bool text = list.value().kind() == Value::Kind::kText;
  if (!text && list.value().kind() != Value::Kind::kArray) list.Fail("must be a list of layer numbers");
  const std::vector<std::string_view> words = text ? Split(list.value().text(), ',') : std::vector<std::string_view>();
  const std::vector<Value>& items = list.value().items();
  if (std::ssize(words) + std::ssize(items) > model::kMostLayers) {
    list.Fail(fmt::format("has more than the limit of {} layers", model::kMostLayers));
  }
  if (!std::ranges::all_of(items, &Value::is_number)) list.Fail("must be a list of layer numbers");
  return std::ranges::any_of(items, [&](const Value& item) { return item.number() == layer; }) ||
         std::ranges::count(words, std::to_string(layer), Trim) > 0;
}

}  // namespace podplan::io
