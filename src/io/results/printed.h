// Numbers and settings as Python programs print them.
#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/value.h"

namespace podplan::io {

// "6,785" and "1.2e+03", with nothing but space round them. Empty for anything else, which includes "inf" and "N/A".
std::optional<double> PrintedNumber(std::string_view text);

// What follows the first `label` in `line`; empty if there is none.
std::optional<std::string_view> TextAfter(std::string_view line, std::string_view label);

// The number that follows `label` in `line`, after any spaces, colons and equals signs.
std::optional<double> NumberAfter(std::string_view line, std::string_view label);

// A scalar of JSON as text; empty for anything else.
std::string ScalarText(const Value& value);

// Names with their values as printed. A name keeps its first value.
class Settings {
 public:
  using Names = std::initializer_list<std::string_view>;

  // None and null are kept as no value.
  void Add(std::string_view name, std::string_view value);

  // Every name=value and 'name': value in a line, however deeply nested.
  void AddAll(std::string_view line);

  const std::map<std::string, std::string, std::less<>>& all() const { return values_; }
  bool Mentions(Names names) const;

  // Each is that of the first of `names` that has one. Text is empty otherwise.
  std::string Text(Names names) const;
  std::optional<int> Count(Names names) const;  // Positive.
  std::optional<bool> Switch(Names names) const;

 private:
  std::map<std::string, std::string, std::less<>> values_;
};

}  // namespace podplan::io
