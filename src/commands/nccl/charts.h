// The charts of `podplan nccl`, from its JSON.
#pragma once

#include "base/value.h"
#include "commands/json_views.h"

namespace podplan::commands {

// Time and busbw by size: measured over the expected band, with the findings marked.
void AddRunCharts(const Value& run, Document& document);

// Host by host for pairs; a single row for runs on one node.
Chart FleetChart(const Value& fleet);

}  // namespace podplan::commands
