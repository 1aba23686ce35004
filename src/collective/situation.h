// A collective, in the terms in which it is compared with measured ones.
#pragma once

#include "collective/cost.h"
#include "collective/library.h"
#include "collective/op.h"
#include "evidence/situation.h"
#include "hardware/system.h"

namespace podplan::collective {

// A system file records how far each of its levels was measured, by the public runs or by `calibrate`.
evidence::Situation SituationOf(const hardware::System& system, Group group, Library library, Op op);

}  // namespace podplan::collective
