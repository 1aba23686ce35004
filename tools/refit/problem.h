// What one family of constants is fitted to.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "evidence/constants.h"

namespace podplan::refit {

// One measured figure.
struct Case {
  std::string metric;  // "tpot". Errors are reported for each metric, and each gets its own range.
  double measured = 0;
  double weight = 1;  // In the fit. A case of weight 0 is only reported.
  std::string group;  // Cases of one group are left out together: a model, a system or a deployment.
  std::map<std::string, std::string> labels;  // Errors are also broken down by each of these: {"gpu", "hgx-h100"}.
};

struct Problem {
  std::vector<Case> cases;
  // A positive prediction for every case, in order. Called from several threads at once.
  std::function<std::vector<double>(const evidence::Constants&)> predict;
};

// `folder` holds the measurements, laid out as the pages under docs/accuracy say.
Problem CollectiveProblem(const std::string& folder);
Problem ServingProblem(const std::string& folder);
Problem TrainingProblem(const std::string& folder);

}  // namespace podplan::refit
