// The one parser for numbers and quantities that people type. Each function throws InputError at `where`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/units.h"

namespace podplan {

inline constexpr std::int64_t kMostGpus = 1 << 20;

// "4096", "131,064" or "1e6". Decimal even with a leading zero. "128k" is refused, as it may mean 128,000 or 131,072,
// and so is "4.000".
std::int64_t ParseInteger(std::string_view text, std::string_view where, std::int64_t least, std::int64_t most);

// "2.5", "$2.5", "90%", a ratio such as "3:1", or a count with a decimal suffix: "300B" and "15T" tokens.
double ParseNumber(std::string_view text, std::string_view where, double least, double most);

// "90%" or "0.9". A bare "10" is refused: it may mean 10% or ten times.
double ParseShare(std::string_view text, std::string_view where, double least, double most);

// Completes a quantity that ends in a bare prefix, where custom leaves it one meaning: "8M" is 8 MiB as a collective's
// size (`unit` is "iB"), and "400G" is 400 Gb/s as a port (`unit` is "b/s"). Other text is unchanged.
std::string WithImpliedUnit(std::string_view text, std::string_view unit);

// T is Bytes ("10KiB", "80 GB"), Seconds ("0.8us", "2 min"), Bandwidth ("400Gb/s", "400 Gbps", "50GB/s"), FlopRate
// ("989.4 TFLOP/s") or Watts ("3MW"). The unit is required, and the value must be positive unless `allow_zero`.
template <typename T>
T ParseQuantity(std::string_view text, std::string_view where, bool allow_zero = false);

}  // namespace podplan
