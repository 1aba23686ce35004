// A robust fit of positive unknowns, by Levenberg-Marquardt on their logarithms. It minimises
//
//   sum over cases of weight * (sqrt(1 + (e / 0.03)^2) - 1)
//     + sum over unknowns of (log(value / prior) / spread)^2 / 2
//
// where e = log(predicted / measured). Past 3% the loss grows like |e|, so outliers pull no harder than ordinary
// misses, and an unknown that no case depends on stays at its prior.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace podplan::fit {

struct Unknown {
  double prior = 1;
  double spread = 1;  // Of the prior, as a natural logarithm.
  double least = 1e-30;
  double most = 1e30;  // Equal to `least` holds it fixed.
};

struct FitProblem {
  std::vector<Unknown> unknowns;
  std::vector<double> measured;
  std::vector<double> weights;
  // A positive prediction for every case, from a value for every unknown.
  std::function<std::vector<double>(const std::vector<double>&)> predict;
  // May be empty. Runs a task for each index below a count, perhaps on several threads.
  std::function<void(std::size_t, const std::function<void(std::size_t)>&)> in_parallel;
};

struct Fitted {
  std::vector<double> values;
  double loss = 0;
};

// Finds the minimum nearest to `start`, which lies within the bounds.
Fitted RobustFit(const FitProblem& problem, const std::vector<double>& start);

}  // namespace podplan::fit
