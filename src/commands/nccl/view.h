// The answer of `podplan nccl`, as JSON and as a report.
#pragma once

#include <string>
#include <vector>

#include "commands/view.h"
#include "diagnose/fleet/review.h"

namespace podplan::commands {

// `presets` are those to suggest for --system.
Value NcclJson(const diagnose::Review& review, const std::vector<std::string>& presets);
Document NcclView(const diagnose::Review& review, const std::vector<std::string>& presets);

// Time and busbw by size: measured over the expected band, with the findings marked.
void AddRunCharts(const diagnose::Judged& judged, Document& document);

// busbw by size of the first few of these runs, together.
Chart RunsChart(const std::vector<const diagnose::Judged*>& runs);

// Host by host for pairs; a single row for runs on one node.
Chart RankingChart(const diagnose::Ranking& ranking, const diagnose::Assessment& fleet);

}  // namespace podplan::commands
