// A replica at work, in the terms in which it is compared with measured runs.
#pragma once

#include "evidence/confidence.h"
#include "serving/replica.h"

namespace podplan::serving {

// Setups of one kind share their ranges: "vllm.expert".
std::string KindOf(const ServingSetup& setup);

// `context` is the tokens in a sequence at its end.
evidence::Situation SituationOf(const ServingSetup& setup, const ServingSplit& split, double context);

evidence::Confidence ConfidenceIn(const ServingSetup& setup, const evidence::Situation& situation);
evidence::Confidence ConfidenceIn(const Replica& replica, double context);

}  // namespace podplan::serving
