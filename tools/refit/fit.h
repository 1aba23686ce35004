// Fits named constants to a problem, with fit::RobustFit.
#pragma once

#include <string>
#include <vector>

#include "fit/robust_fit.h"
#include "refit/problem.h"

namespace podplan::refit {

struct Parameter {
  std::string name;
  fit::Unknown unknown;
};

// Returns `start` with the parameters fitted. `weights` replace those of the cases.
evidence::Constants Fit(const Problem& problem, const std::vector<Parameter>& parameters,
                        const std::vector<double>& weights, const evidence::Constants& start);

struct LeftOut {
  std::vector<double> predicted;  // For each case, by a fit that gave its group no weight.
  std::vector<int> fold;
};

// Deals the groups, in order of name, into at most `folds` folds, and refits from `start` without each.
LeftOut PredictLeftOut(const Problem& problem, const std::vector<Parameter>& parameters,
                       const evidence::Constants& start, int folds);

std::vector<double> Weights(const Problem& problem);

}  // namespace podplan::refit
