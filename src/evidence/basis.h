#pragma once

#include "base/names.h"
#include "base/units.h"

namespace podplan::evidence {

// What a figure rests on, from the firmest down: a figure made of several takes the std::max of theirs.
enum class Basis { kMeasured, kCalibrated, kExtrapolated, kIdeal };
inline constexpr EnumNames<Basis, 4> kBases{"basis", {"measured", "calibrated", "extrapolated", "ideal"}};

// The factors between which measured / predicted fell for 80% of the cases left out of a fit.
struct Spread {
  double low = 1;
  double high = 1;
};

}  // namespace podplan::evidence
