// What `explain` found, and its two forms. docs/explain.md lists the JSON's keys.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/value.h"
#include "commands/measured/jobs.h"
#include "report/document.h"

namespace podplan::commands {

// The `serve` or `train` question whose answer is a sweep's best plan.
struct Replan {
  std::string command;
  TypedOptions options;  // It has no --model where the log gave only the model's sizes.

  std::string CommandLine() const;
};

struct ExplainResult {
  std::vector<RunWithJob> runs;
  std::vector<ExplainedSweep> sweeps;
  std::vector<Replan> replans;  // For each sweep.

  // Slower if any sweep is, and otherwise faster if any is. Empty where nothing could be predicted.
  std::optional<explain::Pace> pace() const;

  // Null for a run that could not be predicted.
  const explain::JudgedRun* Judged(std::size_t run) const;
};

// "128 users", "2.5 requests a second" or "64 GPUs"; empty where that is not known.
std::string LoadOf(const RunWithJob& run);

// "TPOT".
std::string_view ShortTitle(explain::Metric metric);
std::string ShowFigure(explain::Metric metric, double value);

std::string ExplainHeadline(const ExplainResult& result);
std::string SweepHeadline(const ExplainResult& result, const ExplainedSweep& sweep);
std::vector<report::Chart> SweepCharts(const ExplainResult& result, const ExplainedSweep& sweep);
std::optional<report::Chart> StepChart(const RunWithJob& run, const explain::JudgedRun* judged);

Value ExplainJson(const ExplainResult& result);
report::Document ExplainView(const ExplainResult& result);

}  // namespace podplan::commands
