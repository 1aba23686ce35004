// A serving search's answer as JSON. docs/serve.md lists the keys.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/value.h"
#include "commands/command.h"
#include "plan/serving/search.h"

namespace podplan::commands {

struct ServingQuestion {
  plan::ServingJob job;
  plan::Aim aim;
  std::optional<double> price;  // Of a GPU-hour.
  bool requantised = false;     // --weights differs from the checkpoint.
};

// The split, size, load, speed and cost of `plan`.
Value PlanFigures(const ServingQuestion& question, const plan::ServingPlan& plan, const serving::ServingSetup& setup);

// The ranked plans with their reasons, or what stands in the way of any.
Answer AnswerServing(const ServingQuestion& question);

}  // namespace podplan::commands
