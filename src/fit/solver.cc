#include "fit/solver.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <unsupported/Eigen/LevenbergMarquardt>

namespace podplan::fit {
namespace {

using Eigen::Index;
using Eigen::VectorXd;
using Status = Eigen::LevenbergMarquardtSpace::Status;

constexpr double kLossScale = 0.03;
constexpr double kDifferenceStep = 0.01;  // Wide enough to see across the kinks of a roofline.
constexpr double kLongestFirstStep = 1;
constexpr double kSmallestGain = 1e-4;  // As a share of the loss.
constexpr double kSmallestStep = 1e-4;  // As a share of the way from the start.
constexpr int kMostTrialSteps = 200;

// The solver minimises a sum of squares, so each case gives it the signed root of twice its loss.
double RobustResidual(double error) {
  const double scaled = error / kLossScale;
  return scaled * std::sqrt(2 / (1 + std::hypot(1, scaled)));
}

double RobustResidualSlope(double error) {
  const double root = std::hypot(1, error / kLossScale);
  return std::sqrt((1 + root) / 2) / root / kLossScale;
}

// The residuals of the cases, then those of the priors. `x` holds log(value / start) for each unknown. The solver knows
// no bounds, so each step is projected onto them, and an unknown that presses on one sits the next step out.
class Residuals : public Eigen::DenseFunctor<double> {
 public:
  Residuals(const Problem& problem, const std::vector<double>& start, Slopes slopes)
      : DenseFunctor(static_cast<int>(start.size()), static_cast<int>(problem.measured.size() + start.size())),
        problem_(problem),
        start_(start),
        cases_(static_cast<Index>(problem.measured.size())),
        slopes_(std::move(slopes)),
        slopes_at_(VectorXd::Zero(inputs())) {}

  int operator()(const VectorXd& unbounded, VectorXd& residuals) {
    const VectorXd x = Projected(unbounded);
    const std::vector<double>& errors = ErrorsAt(x);
    for (Index i = 0; i < cases_; ++i) residuals[i] = std::sqrt(problem_.weights[i]) * RobustResidual(errors[i]);
    for (Index j = 0; j < inputs(); ++j) {
      const Unknown& unknown = problem_.unknowns[j];
      residuals[cases_ + j] = (x[j] + std::log(start_[j] / unknown.prior)) / unknown.spread;
    }
    return 0;
  }

  int df(const VectorXd& x, JacobianType& jacobian) {
    VectorXd residuals(values());
    (*this)(x, residuals);
    const std::vector<double> errors = ErrorsAt(x);
    if (slopes_.empty() || (x - slopes_at_).lpNorm<Eigen::Infinity>() > problem_.slopes_hold_for) FindSlopes(x, errors);
    VectorXd by_error(cases_);
    for (Index i = 0; i < cases_; ++i) by_error[i] = std::sqrt(problem_.weights[i]) * RobustResidualSlope(errors[i]);
    jacobian.setZero();
    for (Index j = 0; j < inputs(); ++j) {
      for (Index i = 0; i < cases_; ++i) jacobian(i, j) = by_error[i] * slopes_[j][i];
      jacobian(cases_ + j, j) = 1 / problem_.unknowns[j].spread;
      const bool pushed_down = jacobian.col(j).dot(residuals) > 0;
      if (pushed_down ? x[j] <= Least(j) : x[j] >= Most(j)) jacobian.col(j).setZero();
    }
    return 0;
  }

  VectorXd Projected(VectorXd x) const {
    for (Index j = 0; j < inputs(); ++j) x[j] = std::clamp(x[j], Least(j), Most(j));
    return x;
  }

  std::vector<double> ValuesAt(const VectorXd& x) const {
    std::vector<double> values = start_;
    for (Index j = 0; j < inputs(); ++j) values[j] *= std::exp(x[j]);
    return values;
  }

  const Slopes& slopes() const { return slopes_; }
  int predictions() const { return predictions_; }

 private:
  double Least(Index j) const { return std::log(problem_.unknowns[j].least / start_[j]); }
  double Most(Index j) const { return std::log(problem_.unknowns[j].most / start_[j]); }

  // The solver asks for the slopes where it last asked for the residuals, so the last errors are kept.
  const std::vector<double>& ErrorsAt(const VectorXd& x) {
    if (predictions_ > 0 && x == errors_at_) return errors_;
    errors_ = problem_.predict(ValuesAt(x));
    for (Index i = 0; i < cases_; ++i) errors_[i] = std::log(errors_[i] / problem_.measured[i]);
    errors_at_ = x;
    ++predictions_;
    return errors_;
  }

  void FindSlopes(const VectorXd& x, const std::vector<double>& errors) {
    slopes_.assign(inputs(), std::vector<double>(cases_));
    slopes_at_ = x;
    for (Index j = 0; j < inputs(); ++j) {
      if (Least(j) == Most(j)) continue;
      const double step = x[j] + kDifferenceStep > Most(j) ? -kDifferenceStep : kDifferenceStep;
      VectorXd moved = x;
      moved[j] += step;
      const std::vector<double>& after = ErrorsAt(moved);
      for (Index i = 0; i < cases_; ++i) slopes_[j][i] = (after[i] - errors[i]) / step;
    }
  }

  const Problem& problem_;
  const std::vector<double>& start_;
  Index cases_;
  Slopes slopes_;
  VectorXd slopes_at_;
  std::vector<double> errors_;
  VectorXd errors_at_;
  int predictions_ = 0;
};

Stop ReasonFor(Status status) {
  switch (status) {
    case Status::TooManyFunctionEvaluation:
      return Stop::kTooManySteps;
    case Status::RelativeErrorTooSmall:
    case Status::XtolTooSmall:
      return Stop::kSmallStep;
    case Status::CosinusTooSmall:
    case Status::GtolTooSmall:
      return Stop::kLevel;
    default:
      return Stop::kSmallGain;
  }
}

}  // namespace

Solution Solve(const Problem& problem, const std::vector<double>& start, Slopes slopes) {
  if (start.empty()) return {};
  Residuals residuals(problem, start, std::move(slopes));
  Eigen::LevenbergMarquardt<Residuals> solver(residuals);
  solver.setExternalScaling(true);  // Logarithms need none.
  solver.diag().setOnes(residuals.inputs());
  solver.setFactor(kLongestFirstStep);
  solver.setFtol(kSmallestGain);
  solver.setXtol(kSmallestStep);
  solver.setMaxfev(kMostTrialSteps);
  VectorXd x = VectorXd::Zero(residuals.inputs());
  Status status = solver.minimizeInit(x);
  while (status == Status::NotStarted || status == Status::Running) {
    status = solver.minimizeOneStep(x);
    x = residuals.Projected(x);
  }
  return {residuals.ValuesAt(x), solver.fvec().squaredNorm() / 2, ReasonFor(status), residuals.predictions(),
          residuals.slopes()};
}

double Rounded(double value) { return std::stod(fmt::format("{:.4g}", value)); }

}  // namespace podplan::fit
