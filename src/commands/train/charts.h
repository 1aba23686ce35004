// The charts of `train`.
#pragma once

#include "commands/view.h"
#include "plan/training/answer.h"

namespace podplan::commands {

// Of the answer's rows, of which there are several.
Chart SweepChart(const plan::TrainingAnswer& answer);

// A step cut down to a few rounds of micro-batches, and to as many stages as can be drawn.
Chart PipelineChart(training::Pipeline pipeline, const std::vector<training::StageEstimate>& stages);

Chart StageMemoryChart(const std::vector<training::StageEstimate>& stages, Bytes capacity);

}  // namespace podplan::commands
