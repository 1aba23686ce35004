#pragma once

#include <algorithm>

#include "base/units.h"

namespace podplan::hardware {

// The time of work with two limits that overlap, such as a kernel's arithmetic and its memory traffic. The ideal is the
// larger. Real kernels lose most where the two are equal: there they add `knee` times either.
inline Seconds Roofline(Seconds a, Seconds b, double knee) {
  const auto [low, high] = std::minmax(a, b);
  return high > Seconds() ? high + knee * low * (low / high) : high;
}

}  // namespace podplan::hardware
