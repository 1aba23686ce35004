#include "refit/fit.h"

#include <tbb/parallel_for.h>

#include <algorithm>

namespace podplan::refit {

evidence::Constants Fit(const Problem& problem, const std::vector<Parameter>& parameters,
                        const std::vector<double>& weights, const evidence::Constants& start) {
  const auto constants_at = [&](const std::vector<double>& values) {
    evidence::Constants constants = start;
    for (std::size_t j = 0; j < values.size(); ++j) constants.Set(parameters[j].name, values[j]);
    return constants;
  };
  fit::FitProblem fit{.weights = weights};
  fit.predict = [&](const std::vector<double>& values) { return problem.predict(constants_at(values)); };
  fit.in_parallel = [](std::size_t count, const auto& task) { tbb::parallel_for(std::size_t{0}, count, task); };
  for (const Case& one : problem.cases) fit.measured.push_back(one.measured);
  std::vector<double> values;
  for (const Parameter& parameter : parameters) {
    fit.unknowns.push_back(parameter.unknown);
    values.push_back(start.Get(parameter.name));
  }
  return constants_at(RobustFit(fit, values).values);
}

LeftOut PredictLeftOut(const Problem& problem, const std::vector<Parameter>& parameters,
                       const evidence::Constants& start, int folds) {
  std::map<std::string, int> fold_of;
  for (const Case& one : problem.cases) fold_of[one.group] = 0;
  int dealt = 0;
  for (auto& [group, fold] : fold_of) fold = dealt++ % folds;
  LeftOut left_out{.predicted = std::vector<double>(problem.cases.size())};
  for (const Case& one : problem.cases) left_out.fold.push_back(fold_of[one.group]);

  for (int fold = 0; fold < std::min(folds, dealt); ++fold) {
    std::vector<double> weights = Weights(problem);
    for (std::size_t i = 0; i < weights.size(); ++i) weights[i] *= left_out.fold[i] == fold ? 0 : 1;
    const std::vector<double> predicted = problem.predict(Fit(problem, parameters, weights, start));
    for (std::size_t i = 0; i < weights.size(); ++i) {
      if (left_out.fold[i] == fold) left_out.predicted[i] = predicted[i];
    }
  }
  return left_out;
}

std::vector<double> Weights(const Problem& problem) {
  std::vector<double> weights;
  weights.reserve(problem.cases.size());
  for (const Case& one : problem.cases) weights.push_back(one.weight);
  return weights;
}

}  // namespace podplan::refit
