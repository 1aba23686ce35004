// What `serve replay` found, and its two renderings.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/value.h"
#include "plan/replay/answer.h"
#include "report/document.h"

namespace podplan::commands {

struct TraceResult {
  std::string file;
  std::vector<plan::ReplayQuestion> questions;  // One for each system, as are the answers and any prices.
  std::vector<plan::ReplayAnswer> answers;
  std::vector<double> prices;
  std::size_t chosen = 0;
  std::optional<plan::OffloadWorth> worth;
  std::string launch;

  const plan::ReplayQuestion& question() const { return questions[chosen]; }
  const plan::ReplayAnswer& answer() const { return answers[chosen]; }
  const plan::ReplayTrial* best() const { return answer().finalists.empty() ? nullptr : &answer().finalists.front(); }

  // Of the GPUs of a system's `trial`, for each million tokens that it generates.
  std::optional<double> CostOf(std::size_t system, const plan::ReplayTrial& trial) const;
};

Value TraceJson(const TraceResult& result);
report::Document TraceView(const TraceResult& result);

// The timeline of one replay.
std::vector<report::Chart> TraceCharts(const serving::ReplayScore& score, const serving::ReplayTargets& targets);

}  // namespace podplan::commands
