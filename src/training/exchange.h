// Sending tokens to their experts, and their results back.
#pragma once

#include "training/layer_shape.h"

namespace podplan::training {

// Whether DeepEP, or HybridEP on a rack, has kernels for the split's expert ranks.
bool RunsDeepEp(const hardware::System& system, const TrainingSplit& split);

// The best that the framework has. A schedule that needs DeepSeek's own code comes with DeepSeek's own dispatch.
Dispatch UsualDispatch(const Setting& setting, const TrainingSplit& split);

// Dispatch and combine for one pass through a block, forward or backward, with nothing hidden.
Seconds ExchangeTime(Machine& machine, const TrainingSplit& split, const BlockShape& shape);

}  // namespace podplan::training
