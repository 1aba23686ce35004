#include "base/format.h"

#include <fmt/core.h>

#include <cmath>
#include <span>

namespace podplan {
namespace {

struct Unit {
  double scale;
  std::string_view name;
};

// In the largest of `units`, which rise, that leaves a figure of at least one.
std::string InUnits(double value, std::span<const Unit> units) {
  const Unit* unit = units.data();
  for (const Unit& larger : units) {
    if (std::abs(value) >= 0.9995 * larger.scale) unit = &larger;
  }
  return fmt::format("{}{}", FormatNumber(value / unit->scale), unit->name);
}

bool IsRoundInBinary(double bytes) {
  if (bytes > 0x1p34) return false;  // Past the largest messages; memory sizes are compared, so they share a unit.
  while (bytes >= 1024) bytes /= 1024;
  return bytes * 2 == std::floor(bytes * 2);
}

}  // namespace

std::string Format(Seconds time) {
  constexpr Unit kUnits[] = {{1e-9, " ns"}, {1e-6, " µs"}, {1e-3, " ms"}, {1, " s"}};
  constexpr Unit kLongUnits[] = {{60, " min"}, {3600, " h"}};
  const double size = std::abs(time.value());
  if (size == 0) return "0 s";
  if (size >= 2 * 86400) return FormatNumber(time.value() / 86400) + " days";
  return size >= 300 ? InUnits(time.value(), kLongUnits) : InUnits(time.value(), kUnits);
}

std::string Format(Bandwidth rate) {
  constexpr Unit kUnits[] = {{1, " B/s"},    {1e3, " kB/s"},  {1e6, " MB/s"},
                             {1e9, " GB/s"}, {1e12, " TB/s"}, {1e15, " PB/s"}};
  return InUnits(rate.value(), kUnits);
}

std::string Format(FlopRate rate) { return FormatNumber(rate.value() / 1e12) + " TFLOP/s"; }

std::string Format(Watts power) {
  constexpr Unit kUnits[] = {{1, " W"}, {1e3, " kW"}, {1e6, " MW"}, {1e9, " GW"}};
  return InUnits(power.value(), kUnits);
}

std::string Format(Bytes size) {
  constexpr Unit kBinary[] = {{1, " B"}, {0x1p10, " KiB"}, {0x1p20, " MiB"}, {0x1p30, " GiB"}};
  constexpr Unit kDecimal[] = {{1e6, " MB"}, {1e9, " GB"}, {1e12, " TB"}, {1e15, " PB"}};
  const double bytes = std::abs(size.value());
  const bool binary = bytes < 1e6 || IsRoundInBinary(bytes);
  return binary ? InUnits(size.value(), kBinary) : InUnits(size.value(), kDecimal);
}

std::string FormatNumber(double number) {
  if (std::abs(number) < 99.95 || !std::isfinite(number)) return fmt::format("{:.3g}", number + 0.0);
  std::string digits = fmt::format("{:.0f}", std::abs(number));
  for (auto end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return number < 0 ? "-" + digits : digits;
}

std::string FormatCount(double count) {
  constexpr Unit kUnits[] = {{1, ""}, {1e6, " M"}, {1e9, " B"}, {1e12, " T"}};
  return InUnits(count, kUnits);
}

std::string FormatPercent(double share) { return FormatNumber(std::round(share * 1000) / 10) + "%"; }

std::string Counted(double count, std::string_view noun, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", noun);
  return plural.empty() ? fmt::format("{} {}s", FormatNumber(count), noun)
                        : fmt::format("{} {}", FormatNumber(count), plural);
}

double RoundUp(double value) {
  const double unit = std::pow(10, std::floor(std::log10(value)) - 2);
  return std::ceil(value / unit - 1e-9) * unit;
}

}  // namespace podplan
