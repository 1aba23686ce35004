// The charts of `train`, from its result or from one of its plans.
#pragma once

#include "base/value.h"
#include "commands/view.h"

namespace podplan::commands {

Chart ScalingChart(const Value& result);
Chart DomainChart(const Value& result);

// A step cut down to a few rounds of micro-batches, and to as many stages as can be drawn.
Chart PipelineChart(const Value& plan);

Chart StageMemoryChart(const Value& plan);

}  // namespace podplan::commands
