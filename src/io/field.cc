#include "io/field.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace podplan::io {

Field Field::operator[](std::string_view key) const {
  if (*this) Expect(Value::Kind::kObject, "a mapping of keys to values");
  return Below((*value_)[key], PathOf(key));
}

std::string Field::PathOf(std::string_view key) const {
  return path_.empty() ? std::string(key) : fmt::format("{}.{}", path_, key);
}

std::string Field::Text() const {
  if (value_->is_number()) return fmt::format("{}", value_->number());
  Expect(Value::Kind::kText, "a single number or word");
  return value_->text();
}

bool Field::Flag() const {
  if (value_->kind() == Value::Kind::kBool) return value_->flag();
  const std::string word = Lower(Trim(Text()));
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  Fail(fmt::format("{} is neither true nor false", Quoted(word)));
}

std::int64_t Field::Integer(std::int64_t least, std::int64_t most) const {
  return ParseInteger(Text(), Where(), least, most);
}

double Field::Number(double least, double most) const { return ParseNumber(Text(), Where(), least, most); }

std::vector<Field> Field::Items() const {
  Expect(Value::Kind::kArray, "a list");
  std::vector<Field> items;
  items.reserve(value_->items().size());
  for (const Value& item : value_->items()) items.push_back(Below(item, fmt::format("{}[{}]", path_, items.size())));
  return items;
}

Field Field::Item(std::size_t index) const {
  Expect(Value::Kind::kArray, "a list");
  return Below((*value_)[index], fmt::format("{}[{}]", path_, index));
}

std::vector<std::pair<std::string, Field>> Field::Members() const {
  Expect(Value::Kind::kObject, "a mapping of keys to values");
  std::vector<std::pair<std::string, Field>> members;
  members.reserve(value_->members().size());
  for (const auto& [key, value] : value_->members()) members.emplace_back(key, Below(value, PathOf(key)));
  return members;
}

std::vector<std::string> Field::Keys() const {
  Expect(Value::Kind::kObject, "a mapping of keys to values");
  std::vector<std::string> keys;
  for (const auto& member : value_->members()) keys.push_back(member.key);
  return keys;
}

void Field::AllowOnly(const std::vector<std::string>& keys) const {
  for (const std::string& key : Keys()) {
    if (std::ranges::find(keys, key) == keys.end()) (*this)[key].Fail("unknown key", Suggest(key, keys));
  }
}

std::string Field::Where() const {
  const std::string place = value_->line() > 0 ? fmt::format("{}:{}", file_, value_->line()) : file_;
  return path_.empty() ? place : fmt::format("{}: {}", place, path_);
}

void Field::Fail(std::string_view problem, std::string_view fix) const { throw InputError(Where(), problem, fix); }

Field Field::Below(const Value& value, std::string path) const {
  Field below(value, file_);
  below.path_ = std::move(path);
  return below;
}

void Field::Expect(Value::Kind kind, std::string_view description) const {
  if (value_->is_null()) Fail("is missing", fmt::format("Give it {}", description));
  if (value_->kind() != kind) Fail(fmt::format("must be {}", description));
}

}  // namespace podplan::io
