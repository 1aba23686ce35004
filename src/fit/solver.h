// A robust fit of positive unknowns within bounds. It minimises
//
//   sum over cases of weight * (sqrt(1 + (e / 0.03)^2) - 1)
//     + sum over unknowns of (log(value / prior) / spread)^2 / 2
//
// where e = log(predicted / measured). Past 3% the loss grows like |e|, so outliers pull no harder than ordinary
// misses, and an unknown that no case depends on stays at its prior. The solver is Eigen's port of MINPACK's
// Levenberg-Marquardt, on the logarithms of the unknowns.
#pragma once

#include <functional>
#include <vector>

#include "base/names.h"

namespace podplan::fit {

struct Unknown {
  double prior = 1;
  double spread = 1;  // Of the prior, as a natural logarithm.
  double least = 1e-30;
  double most = 1e30;  // Equal to `least` holds it fixed.
};

// For each unknown, the change in every case's error for a change of 1 in its logarithm.
using Slopes = std::vector<std::vector<double>>;

struct Problem {
  std::vector<Unknown> unknowns;
  std::vector<double> measured;
  std::vector<double> weights;
  // A positive prediction for every case, from a value for every unknown.
  std::function<std::vector<double>(const std::vector<double>&)> predict;
  // Finding the slopes takes a prediction for each unknown. They are kept until some unknown has moved this far, as a
  // logarithm.
  double slopes_hold_for = 0.02;
};

enum class Stop { kSmallGain, kSmallStep, kLevel, kTooManySteps };
inline constexpr EnumNames<Stop, 4> kStops{
    "reason", {"the loss no longer fell", "no step lowered the loss", "the loss was level", "it ran out of steps"}};

struct Solution {
  std::vector<double> values;
  double loss = 0;
  Stop stop = Stop::kLevel;
  int predictions = 0;  // Calls of Problem::predict.
  Slopes slopes;        // At or near `values`.

  bool converged() const { return stop != Stop::kTooManySteps; }
};

// Finds the minimum nearest to `start`, which lies within the bounds. `slopes` are those at `start`, if known.
Solution Solve(const Problem& problem, const std::vector<double>& start, Slopes slopes = {});

// To four significant digits, which is how fitted figures are stored.
double Rounded(double value);

}  // namespace podplan::fit
