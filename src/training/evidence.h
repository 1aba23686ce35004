// How far measurements back an estimate.
#pragma once

#include <string>
#include <vector>

#include "evidence/basis.h"
#include "training/step.h"

namespace podplan::training {

struct Evidence {
  evidence::Basis basis = evidence::Basis::kIdeal;
  evidence::Spread spread;              // Of the step time.
  std::vector<std::string> unmeasured;  // What makes it extrapolated, as noun phrases.
};

Evidence EvidenceFor(const Setting& setting, const TrainingSplit& split, const StepTime& time);

}  // namespace podplan::training
