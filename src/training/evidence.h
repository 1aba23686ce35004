// How far measurements back an estimate.
#pragma once

#include "evidence/confidence.h"
#include "training/step.h"

namespace podplan::training {

evidence::Situation SituationOf(const Setting& setting, const TrainingSplit& split, const StepTime& time);

struct Evidence : evidence::Confidence {
  evidence::Spread spread;  // Of the step time.
};

Evidence EvidenceFor(const Setting& setting, const TrainingSplit& split, const StepTime& time);

}  // namespace podplan::training
