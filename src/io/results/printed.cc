#include "io/results/printed.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

#include "base/text.h"

namespace podplan::io {
namespace {

constexpr std::size_t kMostSettings = 10'000;

// Commas separate thousands. Anywhere else one may be a decimal comma, which no tool prints.
bool GroupedByThousands(std::string_view text) {
  const std::string_view whole = text.substr(0, text.find('.'));
  for (std::size_t at = 0; at < whole.size(); ++at) {
    if ((whole[at] == ',') != ((whole.size() - at) % 4 == 0)) return false;
  }
  return !text.starts_with(',') && text.find(',', whole.size()) == std::string_view::npos;
}

}  // namespace

std::optional<double> PrintedNumber(std::string_view text) {
  std::string plain(Trim(text));
  if (plain.find(',') != std::string::npos && GroupedByThousands(plain)) std::erase(plain, ',');
  double number = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), number);
  const bool whole = error == std::errc() && end == plain.data() + plain.size();
  return whole && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

// The standard find() stops at every copy of the first letter, which is several times slower.
std::optional<std::string_view> TextAfter(std::string_view line, std::string_view label) {
  const auto* found = static_cast<const char*>(memmem(line.data(), line.size(), label.data(), label.size()));
  if (found == nullptr) return std::nullopt;
  return line.substr(static_cast<std::size_t>(found - line.data()) + label.size());
}

std::optional<double> NumberAfter(std::string_view line, std::string_view label) {
  const std::optional<std::string_view> rest = TextAfter(line, label);
  if (!rest) return std::nullopt;
  const auto parts = [](char c) { return c == ' ' || c == '\t' || c == ':' || c == '=' || c == '"'; };
  const auto in_number = [](char c) { return (c >= '+' && c <= '9' && c != '/') || c == 'e' || c == 'E'; };
  const auto* start = std::ranges::find_if_not(*rest, parts);
  std::string_view number(start, std::find_if_not(start, rest->end(), in_number));
  if (number.ends_with(',')) number.remove_suffix(1);
  return PrintedNumber(number);
}

std::string ScalarText(const Value& value) {
  if (value.kind() == Value::Kind::kText) return value.text();
  if (value.kind() == Value::Kind::kBool) return value.flag() ? "true" : "false";
  return value.is_number() ? fmt::format("{}", value.number()) : "";
}

void Settings::Add(std::string_view name, std::string_view value) {
  if (values_.size() == kMostSettings) return;
  std::string& kept = values_[std::string(name)];
  if (kept.empty() && value != "None" && value != "null") kept = value;
}

void Settings::AddAll(std::string_view line) {
  // A call or a bracket has no value of its own, and what it holds is matched next.
  static const RE2 kPair(R"re((\w+)(?:=|['"]: )(?:'([^']*)'|"([^"]*)"|\w*[(\[{]|([^\s,()\[\]{}]*)))re", RE2::Latin1);
  re2::StringPiece rest(line.data(), line.size());
  for (std::string name, single, twice, bare; RE2::FindAndConsume(&rest, kPair, &name, &single, &twice, &bare);) {
    Add(name, single.append(twice).append(bare));
  }
}

bool Settings::Mentions(Names names) const {
  return std::ranges::any_of(names, [&](std::string_view name) { return values_.contains(name); });
}

std::string Settings::Text(Names names) const {
  for (const std::string_view name : names) {
    const auto found = values_.find(name);
    if (found != values_.end() && !found->second.empty()) return found->second;
  }
  return {};
}

std::optional<int> Settings::Count(Names names) const {
  const std::optional<double> number = PrintedNumber(Text(names));
  return number >= 1 && number < 2e9 ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

std::optional<bool> Settings::Switch(Names names) const {
  const std::string text = Lower(Text(names));
  if (text.empty()) return std::nullopt;
  return text != "false" && text != "0" && text != "none";
}

}  // namespace podplan::io
