#include "fit/constants.h"

#include <algorithm>
#include <limits>
#include <map>

namespace podplan::fit {
namespace {

// A family has many constants and thousands of runs, so its slopes are dear.
constexpr double kFamilySlopesHoldFor = 0.15;

}  // namespace

Problem ProblemOf(const std::vector<MeasuredRun>& runs,
                  std::function<evidence::Constants(const std::vector<double>&)> constants_at) {
  Problem problem;
  for (const MeasuredRun& run : runs) {
    for (const Figure& figure : run.figures) {
      problem.measured.push_back(figure.measured);
      problem.weights.push_back(figure.weight);
    }
  }
  problem.predict = [&runs, constants_at = std::move(constants_at)](const std::vector<double>& values) {
    const evidence::Constants constants = constants_at(values);
    const Predictions predictions = Predict(runs, constants);
    std::vector<double> all;
    for (std::size_t run = 0; run < runs.size(); ++run) {
      const double pace = runs[run].pace.spread > 0 ? constants.Get(runs[run].pace.name) : 1;
      for (const double predicted : predictions[run]) all.push_back(predicted * pace);
    }
    return all;
  };
  return problem;
}

ConstantsFit::ConstantsFit(const std::vector<MeasuredRun>& runs, std::vector<Parameter> parameters,
                           evidence::Constants start)
    : runs_(runs), parameters_(std::move(parameters)), start_(std::move(start)) {
  for (const MeasuredRun& run : runs) {
    if (run.pace.spread == 0 || start_.Has(run.pace.name)) continue;
    parameters_.push_back({run.pace.name, {.spread = run.pace.spread}});
    start_.Set(run.pace.name, 1);
  }
  solution_ = Solve(WholeProblem(), StartingValues());
  std::vector<double> rounded = solution_.values;
  std::ranges::transform(rounded, rounded.begin(), Rounded);
  fitted_ = At(rounded);
}

LeftOut ConstantsFit::LeaveOut(int folds, Effort effort) const {
  std::map<std::string, int> fold_of;
  for (const MeasuredRun& run : runs_) fold_of[run.group] = 0;
  int groups = 0;
  for (auto& [group, fold] : fold_of) fold = groups++ % folds;
  LeftOut left_out{.predicted = Predictions(runs_.size())};
  for (const MeasuredRun& run : runs_) left_out.fold.push_back(fold_of[run.group]);

  for (int fold = 0; fold < std::min(folds, groups); ++fold) {
    Problem problem = WholeProblem();
    auto weight = problem.weights.begin();
    for (std::size_t run = 0; run < runs_.size(); ++run) {
      if (left_out.fold[run] == fold) std::fill_n(weight, runs_[run].figures.size(), 0);
      weight += static_cast<std::ptrdiff_t>(runs_[run].figures.size());
    }
    const bool quick = effort == Effort::kQuick;
    if (quick) problem.slopes_hold_for = std::numeric_limits<double>::infinity();
    const Solution solution =
        quick ? Solve(problem, solution_.values, solution_.slopes) : Solve(problem, StartingValues());
    const evidence::Constants constants = At(solution.values);
    for (std::size_t run = 0; run < runs_.size(); ++run) {
      if (left_out.fold[run] == fold) left_out.predicted[run] = runs_[run].predict(constants);
    }
  }
  return left_out;
}

evidence::Constants ConstantsFit::At(const std::vector<double>& values) const {
  evidence::Constants constants = start_;
  for (std::size_t index = 0; index < values.size(); ++index) constants.Set(parameters_[index].name, values[index]);
  return constants;
}

Problem ConstantsFit::WholeProblem() const {
  Problem problem = ProblemOf(runs_, [this](const std::vector<double>& values) { return At(values); });
  for (const Parameter& parameter : parameters_) problem.unknowns.push_back(parameter.unknown);
  problem.slopes_hold_for = kFamilySlopesHoldFor;
  return problem;
}

std::vector<double> ConstantsFit::StartingValues() const {
  std::vector<double> values;
  values.reserve(parameters_.size());
  for (const Parameter& parameter : parameters_) values.push_back(start_.Get(parameter.name));
  return values;
}

}  // namespace podplan::fit
