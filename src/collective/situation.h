// A collective, in the terms in which it is compared with measured ones.
#pragma once

#include "collective/cost.h"
#include "collective/library.h"
#include "collective/op.h"
#include "evidence/confidence.h"
#include "hardware/system.h"

namespace podplan::collective {

// A system file records how far each of its levels was measured, by the public runs or by `calibrate`.
evidence::Situation SituationOf(const hardware::System& system, Group group, Library library, Op op);

// The time of a large message follows from the links' rates and is predicted far better than one that waits on
// software. So the two are different figures to the fit, each with a range of its own.
inline constexpr Bytes kLargeMessage = MiB(32);
std::string FigureAt(Bytes size);

struct Spreads {
  evidence::Spread small;
  evidence::Spread large;

  const evidence::Spread& At(Bytes size) const { return size > kLargeMessage ? large : small; }
};

Spreads SpreadsOf(const evidence::Confidence& confidence);

}  // namespace podplan::collective
