// Quantities as a system file holds them, to ten digits.
#pragma once

#include <fmt/core.h>

#include <cmath>
#include <string>

#include "base/units.h"

namespace podplan::io {

inline std::string Written(Bytes size) {
  const bool whole = std::fmod(size / GiB(1), 1) == 0;
  return fmt::format("{:.10g} {}", size / (whole ? GiB(1) : MiB(1)), whole ? "GiB" : "MiB");
}
inline std::string Written(Seconds time) { return fmt::format("{:.10g} us", time / Microseconds(1)); }
inline std::string Written(Bandwidth rate) { return fmt::format("{:.10g} GB/s", rate / GBps(1)); }
inline std::string Written(Watts power) { return fmt::format("{:.10g} kW", power.value() / 1e3); }
inline std::string Written(FlopRate rate) { return fmt::format("{:.10g} TFLOP/s", rate.value() / 1e12); }

}  // namespace podplan::io
