// What one GPU of a replica spends on its own work in a pass: a roofline for each operator, and fixed costs.
#pragma once

#include "base/units.h"
#include "serving/setup.h"
#include "serving/split.h"
#include "serving/step_time.h"

namespace podplan::serving {

// Activations and unquantised weights.
inline constexpr Bytes kSixteenBits{2};

// The local parts of a pass through every layer and the output head. `communication` is that of the same pass: while
// the GPUs wait on it, the host gets ahead with its launches.
StepTime LocalTime(const ServingSetup& setup, const ServingSplit& split, const Batch& batch, Seconds communication);

// The KV cache and linear state that the batch's decodes read, over every layer.
Bytes DecodeRead(const ServingSetup& setup, const ServingSplit& split, const Batch& batch);

// Whether the GPU multiplies in `format`, so that activations are quantised to match.
bool MultipliesIn(const hardware::Gpu& gpu, model::NumberFormat format);

}  // namespace podplan::serving
