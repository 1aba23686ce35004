// The one type for what constants are fitted to: a benchmark, a training run, or a sweep of one collective.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "evidence/constants.h"
#include "evidence/situation.h"

namespace podplan::fit {

struct Figure {
  std::string name;  // As in JSON: "tpot_s". Errors are reported for each name, and each gets its own range.
  double measured = 0;
  double weight = 1;  // In the fit. A figure of weight 0 only counts towards the errors and the ranges.
  std::string part;   // May be empty. Sets it apart from the run's others of that name: "up to 64 KiB".
};

struct MeasuredRun {
  std::string where;  // "runs.csv:12"
  std::vector<Figure> figures;
  evidence::Situation situation;
  // A positive prediction for each figure, in order. No two threads call the same run's at once.
  std::function<std::vector<double>(const evidence::Constants&)> predict;

  // Runs of one machine or one team's tuning share a pace, which a fit finds beside the constants and then drops. It
  // multiplies every figure that has weight.
  struct Pace {
    std::string name;
    double spread = 0;  // Of its prior, as a natural logarithm. With 0 there is no such factor.
  } pace;

  std::string group;                          // Runs of one group err alike, so they are left out together.
  std::map<std::string, std::string> labels;  // Errors are also broken down by each: {"system", "hgx-h100"}.
};

// For each run, a prediction of each of its figures.
using Predictions = std::vector<std::vector<double>>;

// On all cores.
Predictions Predict(const std::vector<MeasuredRun>& runs, const evidence::Constants& constants);

// Whether it has any weight in a fit.
bool Counts(const MeasuredRun& run);

}  // namespace podplan::fit
