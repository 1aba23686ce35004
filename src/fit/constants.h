// Fits named constants to measured runs, with all of them and with groups left out.
#pragma once

#include <string>
#include <vector>

#include "evidence/constants.h"
#include "fit/measured_run.h"
#include "fit/solver.h"

namespace podplan::fit {

// A constant that is fitted, as data/calibration declares it.
struct Parameter {
  std::string name;
  Unknown unknown;
};

// Each figure of each run as a case, in order. The caller adds the unknowns, and says what constants they give.
Problem ProblemOf(const std::vector<MeasuredRun>& runs,
                  std::function<evidence::Constants(const std::vector<double>&)> constants_at);

struct LeftOut {
  std::vector<int> fold;  // Of each run.
  Predictions predicted;  // By a fit that gave the run's fold no weight.
};

class ConstantsFit {
 public:
  // `runs` must outlive it. `start` holds every constant, and the parameters' values lie within their bounds.
  ConstantsFit(const std::vector<MeasuredRun>& runs, std::vector<Parameter> parameters, evidence::Constants start);

  // Rounded as they are stored. Each pace is among them, under its name.
  const evidence::Constants& constants() const { return fitted_; }
  const Solution& solution() const { return solution_; }

  // kQuick starts each refit from the whole fit and keeps its slopes. kAfresh starts each where the whole fit started.
  enum class Effort { kQuick, kAfresh };

  // Deals the runs' groups, in order of name, into at most `folds` folds, and refits without each.
  LeftOut LeaveOut(int folds, Effort effort) const;

 private:
  evidence::Constants At(const std::vector<double>& values) const;
  Problem WholeProblem() const;
  std::vector<double> StartingValues() const;

  const std::vector<MeasuredRun>& runs_;
  std::vector<Parameter> parameters_;  // The runs' paces last.
  evidence::Constants start_;
  Solution solution_;
  evidence::Constants fitted_;
};

}  // namespace podplan::fit
