#include "base/quantity.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>

#include "base/error.h"
#include "base/text.h"

namespace podplan {
namespace {

struct NumberAndUnit {
  double number = 0;
  std::string unit;
};

// Removes the separators from "1,048,576" and "1,024.5". A lone comma, as in "1,500", may be a decimal one, so it is
// taken for a separator only in a `whole` number.
std::string WithoutThousands(std::string_view text, bool whole) {
  const std::size_t end = std::min(text.find_first_not_of("0123456789,"), text.size());
  const std::string_view digits = text.substr(0, end);
  if (digits.find(',') == std::string_view::npos) return std::string(text);
  const std::vector<std::string_view> groups = Split(digits, ',');
  const bool grouped = !groups[0].empty() && groups[0].size() <= 3 && groups[0][0] != '0' &&
                       std::all_of(groups.begin() + 1, groups.end(), [](auto group) { return group.size() == 3; });
  if (!grouped || !(whole || groups.size() > 2 || text.substr(end).starts_with('.'))) return std::string(text);
  std::string plain;
  for (const std::string_view group : groups) plain += group;
  return plain += text.substr(end);
}

NumberAndUnit SplitNumber(std::string_view typed, std::string_view where, std::string_view example,
                          bool whole = false) {
  std::string normal = Normalize(typed);
  if (normal.find(',') != std::string::npos) normal = WithoutThousands(Trim(normal), whole);
  std::string_view text = Trim(normal);
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || !std::isfinite(number)) {
    throw InputError(where, fmt::format("{} is not a usable number", Quoted(typed)), example);
  }
  const std::string_view unit = Trim(text.substr(static_cast<std::size_t>(end - text.data())));
  if (unit.starts_with(',')) {
    throw InputError(where, fmt::format("the comma in {} is ambiguous", Quoted(typed)),
                     "Give one number, with a point for decimals and no thousands separator");
  }
  return {number, std::string(unit)};
}

// "", "k", "Ki", "G", "Gi" and so on, in either case.
std::optional<double> PrefixScale(std::string_view prefix) {
  if (prefix.empty()) return 1;
  const std::string lower = Lower(prefix);
  const auto power = std::string_view("kmgtpe").find(lower[0]);
  if (power == std::string_view::npos || (lower.size() > 1 && lower.substr(1) != "i")) return std::nullopt;
  return std::pow(lower.size() > 1 ? 1024.0 : 1000.0, static_cast<double>(power + 1));
}

// Removes `suffix`, which is in lower case, from `unit` whatever its case there.
bool StripSuffix(std::string_view& unit, std::string_view suffix) {
  if (!Lower(unit).ends_with(suffix)) return false;
  unit.remove_suffix(suffix.size());
  return true;
}

template <typename T>
struct Dimension;

template <>
struct Dimension<Bytes> {
  static constexpr std::string_view kExample = "Write a size such as 512B, 10KiB (1024) or 80GB (10^9)";
  static constexpr double kLeast = 1, kMost = 1e18;

  // "80gb" is a size typed lazily, but "1Gb" may be bits.
  static std::optional<double> Scale(std::string_view unit) {
    if (unit.ends_with('b') && unit != Lower(unit)) return std::nullopt;
    if (StripSuffix(unit, "bytes") || StripSuffix(unit, "byte") || StripSuffix(unit, "b")) return PrefixScale(unit);
    return unit.ends_with('i') ? PrefixScale(unit) : std::nullopt;
  }
};

template <>
struct Dimension<Bandwidth> {
  static constexpr std::string_view kExample = "Write a rate such as 450GB/s (bytes) or 400Gb/s (bits)";
  static constexpr double kLeast = 1, kMost = 1e18;

  // "400gbps" is bits by custom; "400gb/s" and "400GBPS" could be either.
  static std::optional<double> Scale(std::string_view unit) {
    if (unit.ends_with("BPS") || (unit.ends_with("b/s") && unit == Lower(unit))) return std::nullopt;
    if (!StripSuffix(unit, "/s") && !StripSuffix(unit, "/sec") && !StripSuffix(unit, "ps")) return std::nullopt;
    const bool bytes = unit.ends_with('B');
    if (!StripSuffix(unit, "bit") && !StripSuffix(unit, "b")) return std::nullopt;
    const auto scale = PrefixScale(unit);
    return scale && !bytes ? *scale / 8 : scale;
  }
};

template <>
struct Dimension<Seconds> {
  static constexpr std::string_view kExample = "Write a time such as 0.8us, 30ms, 2s, 5min, 1h or 30d";
  static constexpr double kLeast = 1e-12, kMost = 1e10;

  static std::optional<double> Scale(std::string_view unit) {
    constexpr double kYear = 365.25 * 86400;
    constexpr std::pair<std::string_view, double> kUnits[] = {
        {"ns", 1e-9},   {"us", 1e-6}, {"\u03BCs", 1e-6}, {"usec", 1e-6}, {"ms", 1e-3},        {"msec", 1e-3},
        {"s", 1},       {"sec", 1},   {"min", 60},       {"h", 3600},    {"d", 86400},        {"second", 1},
        {"minute", 60}, {"hr", 3600}, {"hour", 3600},    {"day", 86400}, {"week", 7 * 86400}, {"y", kYear},
        {"year", kYear}};
    const std::string lower = Lower(unit);
    const std::string_view singular(lower.data(), lower.ends_with('s') ? lower.size() - 1 : 0);
    for (const auto& [name, scale] : kUnits) {
      if (lower == name || (name.size() > 1 && singular == name)) return scale;
    }
    return std::nullopt;
  }
};

template <>
struct Dimension<Watts> {
  static constexpr std::string_view kExample = "Write a power such as 700W, 120kW or 3MW";
  static constexpr double kLeast = 1e-3, kMost = 1e12;

  static std::optional<double> Scale(std::string_view unit) {
    return StripSuffix(unit, "w") ? PrefixScale(unit) : std::nullopt;
  }
};

template <>
struct Dimension<FlopRate> {
  static constexpr std::string_view kExample = "Write a rate such as 989.4 TFLOP/s";
  static constexpr double kLeast = 1, kMost = 1e21;

  static std::optional<double> Scale(std::string_view unit) {
    return StripSuffix(unit, "flop/s") || StripSuffix(unit, "flops") ? PrefixScale(unit) : std::nullopt;
  }
};

std::string_view WithoutCurrency(std::string_view text) {
  for (const std::string_view sign : {"$", "€", "£", "¥", "￥"}) {
    if (Trim(text).starts_with(sign)) return Trim(text).substr(sign.size());
  }
  return text;
}

std::optional<double> NumberScale(const std::string& unit) {
  constexpr std::pair<std::string_view, double> kSuffixes[] = {{"", 1},    {":1", 1},  {"%", 0.01}, {"k", 1e3},
                                                               {"K", 1e3}, {"M", 1e6}, {"B", 1e9},  {"T", 1e12}};
  for (const auto& [name, scale] : kSuffixes) {
    if (unit == name) return scale;
  }
  return std::nullopt;
}

}  // namespace

std::int64_t ParseInteger(std::string_view text, std::string_view where, std::int64_t least, std::int64_t most) {
  const std::string fix = fmt::format("Give a whole number from {} to {}", least, most);
  const auto [number, unit] = SplitNumber(text, where, fix, /*whole=*/true);
  if (Trim(text).ends_with(".000") && number >= 1 && number < 1000) {
    throw InputError(where, fmt::format("{} may mean {} or {}", Quoted(text), number, number * 1000),
                     "Write the number without a point");
  }
  if (Lower(unit) == "k") {
    throw InputError(where, fmt::format("{} may mean {} or {}", Quoted(text), number * 1000, number * 1024),
                     "Write the number in full");
  }
  if (!unit.empty() || number != std::floor(number)) {
    throw InputError(where, fmt::format("{} is not a whole number", Quoted(text)), fix);
  }
  if (number < static_cast<double>(least) || number > static_cast<double>(most) || std::abs(number) > 9e18) {
    throw InputError(where, fmt::format("{} is out of range", Quoted(text)), fix);
  }
  return static_cast<std::int64_t>(number);
}

double ParseNumber(std::string_view text, std::string_view where, double least, double most) {
  const std::string fix = fmt::format("Give a number from {:g} to {:g}", least, most);
  const auto [number, unit] = SplitNumber(WithoutCurrency(text), where, fix);
  const auto scale = NumberScale(unit);
  if (!scale) throw InputError(where, fmt::format("{} is not a number", Quoted(text)), fix);
  const double value = number * *scale;
  if (value < least || value > most) throw InputError(where, fmt::format("{} is out of range", Quoted(text)), fix);
  return value;
}

double ParseShare(std::string_view text, std::string_view where, double least, double most) {
  const std::string fix = fmt::format("Give a share from {:g}% to {:g}%, as in 90% or 0.9", 100 * least, 100 * most);
  const auto [number, unit] = SplitNumber(text, where, fix);
  if (!unit.empty() && unit != "%") throw InputError(where, fmt::format("{} is not a share", Quoted(text)), fix);
  if (unit.empty() && (number > 1 || (number == 1 && most != 1))) {
    throw InputError(where, fmt::format("{} may mean {:g}% or {:g} times", Quoted(text), number, number),
                     "Write it with a percent sign");
  }
  const double share = unit.empty() ? number : number / 100;
  if (share < least || share > most) throw InputError(where, fmt::format("{} is out of range", Quoted(text)), fix);
  return share;
}

std::string WithImpliedUnit(std::string_view text, std::string_view unit) {
  std::string typed(Trim(text));
  if (unit.empty() || typed.empty() || std::string_view("kmgtKMGT").find(typed.back()) == std::string_view::npos)
    return typed;
  if (typed.size() > 1 && std::isalpha(static_cast<unsigned char>(typed[typed.size() - 2])) != 0) return typed;
  typed.back() = static_cast<char>(std::toupper(typed.back()));
  return typed += unit;
}

template <typename T>
T ParseQuantity(std::string_view text, std::string_view where, bool allow_zero) {
  using Units = Dimension<T>;
  const auto [number, unit] = SplitNumber(text, where, Units::kExample);
  if (number == 0 && allow_zero && unit.empty()) return T();
  const auto scale = Units::Scale(unit);
  if (!scale) {
    const char* problem = unit.empty() ? "has no unit" : "has an unknown or ambiguous unit";
    throw InputError(where, fmt::format("{} {}", Quoted(text), problem), Units::kExample);
  }
  const double value = number * *scale;
  if (value == 0 && allow_zero) return T();
  if (value < Units::kLeast || value > Units::kMost) {
    const char* problem = value <= 0 ? "is not positive" : value < Units::kLeast ? "is too small" : "is too large";
    throw InputError(where, fmt::format("{} {}", Quoted(text), problem), Units::kExample);
  }
  return T(value);
}

template Bytes ParseQuantity(std::string_view, std::string_view, bool);
template Seconds ParseQuantity(std::string_view, std::string_view, bool);
template Bandwidth ParseQuantity(std::string_view, std::string_view, bool);
template Watts ParseQuantity(std::string_view, std::string_view, bool);
template FlopRate ParseQuantity(std::string_view, std::string_view, bool);

}  // namespace podplan
