// Which plan an answer leads with.
#pragma once

#include <optional>
#include <vector>

#include "plan/serving/confidence.h"
#include "plan/serving/search.h"

namespace podplan::plan {

struct Candidate {
  ServingPlan plan;
  Confidence confidence;
  bool tie = false;  // It scores above the choice, or within the model's error below it. The choice is not marked.
};

struct Choice {
  Aim aim;                            // As asked, unless its assumed TPOT was out of reach.
  double tie_margin = 0;              // That error.
  std::vector<Candidate> candidates;  // The choice, and then the rest by score. Empty where no plan meets the aim.
};

// Among plans that tie, the one with the best evidence that is simplest to run. The fewest GPUs are never traded for
// that. It lists `count` plans at most.
Choice Choose(ServingSearch& search, const Aim& aim, std::size_t count = 1);

}  // namespace podplan::plan
