// What `serve` found, and its two forms. docs/serve.md lists the JSON's keys.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/value.h"
#include "plan/serving/answer.h"
#include "plan/serving/benchmarks.h"
#include "report/document.h"

namespace podplan::commands {

struct ServeResult {
  std::vector<plan::ServingQuestion> questions;  // One for each system and domain size.
  plan::ServingComparison comparison;            // Empty where there is one question.
  std::size_t chosen = 0;                        // The question that `answer` is for.
  plan::ServingAnswer answer;
  std::vector<std::string> launches;        // For each of the answer's plans.
  std::vector<plan::Benchmark> benchmarks;  // For the first, if it works.
  std::optional<std::string> checkpoint;    // That the launches serve.

  const plan::ServingQuestion& question() const { return questions[chosen]; }
};

// The split, size, load, speed and cost of `plan`.
Value PlanFigures(const plan::RatedPlan& plan);

// "128 users", or "12.5 requests a second".
std::string ShowLoad(const plan::ServingPlan& plan);

std::string ServeHeadline(const ServeResult& result);
Value ServeJson(const ServeResult& result);
report::Document ServeView(const ServeResult& result);

}  // namespace podplan::commands
