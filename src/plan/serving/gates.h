// Where a serving plan's time and memory go, and its six gates.
#pragma once

#include <vector>

#include "plan/gates.h"
#include "plan/reasons.h"
#include "plan/serving/search.h"
#include "serving/replica.h"

namespace podplan::plan {

std::vector<Part<Seconds>> TimeParts(const serving::StepTime& step);
std::vector<Part<Bytes>> MemoryParts(const serving::ServingMemory& memory);

// The parts of the time per output token. Every plan lists the same ones, with other requests' prefill last.
std::vector<Part<Seconds>> TimeParts(const serving::ServingRates& rates);

// On the fullest GPU of ServingPlan::pool as it is launched, while its requests hold the KV set aside for them.
serving::ServingMemory MemoryOf(ServingSearch& search, const ServingPlan& plan);

std::vector<Gate> GatesOf(ServingSearch& search, const ServingPlan& plan);

}  // namespace podplan::plan
