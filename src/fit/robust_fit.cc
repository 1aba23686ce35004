#include "fit/robust_fit.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

namespace podplan::fit {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double kLossScale = 0.03;
constexpr double kDifferenceStep = 0.01;  // Wide enough to see across the kinks of a roofline.
constexpr double kLargestStep = 0.7;
constexpr double kSmallestGain = 2e-4;
constexpr double kLargestDamping = 1e4;
constexpr int kMostIterations = 60;

// Vectors named `x` hold the logarithms of the unknowns.
std::vector<double> ValuesAt(const VectorXd& x) {
  std::vector<double> values(x.size());
  for (Index j = 0; j < x.size(); ++j) values[j] = std::exp(x[j]);
  return values;
}

class Objective {
 public:
  explicit Objective(const FitProblem& problem) : problem_(problem) {}

  VectorXd Errors(const VectorXd& x) const {
    const std::vector<double> predicted = problem_.predict(ValuesAt(x));
    VectorXd errors(predicted.size());
    for (Index i = 0; i < errors.size(); ++i) errors[i] = std::log(predicted[i] / problem_.measured[i]);
    return errors;
  }

  double Loss(const VectorXd& x, const VectorXd& errors) const {
    double loss = 0;
    for (Index i = 0; i < errors.size(); ++i) loss += problem_.weights[i] * (std::hypot(1, errors[i] / kLossScale) - 1);
    for (Index j = 0; j < x.size(); ++j) loss += std::pow(FromPrior(x, j) / problem_.unknowns[j].spread, 2) / 2;
    return loss;
  }

  MatrixXd Jacobian(const VectorXd& x, const VectorXd& errors) const {
    MatrixXd jacobian = MatrixXd::Zero(errors.size(), x.size());
    const auto fill = [&](std::size_t j) {
      const Unknown& unknown = problem_.unknowns[j];
      if (unknown.least == unknown.most) return;
      const double step = std::exp(x[j] + kDifferenceStep) > unknown.most ? -kDifferenceStep : kDifferenceStep;
      VectorXd moved = x;
      moved[j] += step;
      jacobian.col(j) = (Errors(moved) - errors) / step;
    };
    if (problem_.in_parallel) {
      problem_.in_parallel(x.size(), fill);
    } else {
      for (Index j = 0; j < x.size(); ++j) fill(j);
    }
    return jacobian;
  }

  // One damped Gauss-Newton step, with the loss reweighted to a square at `errors`.
  VectorXd Step(const VectorXd& x, const VectorXd& errors, const MatrixXd& jacobian, double damping) const {
    VectorXd weights(errors.size());
    for (Index i = 0; i < errors.size(); ++i) {
      weights[i] = problem_.weights[i] / (kLossScale * kLossScale * std::hypot(1, errors[i] / kLossScale));
    }
    const MatrixXd weighted = weights.asDiagonal() * jacobian;
    MatrixXd curvature = weighted.transpose().lazyProduct(jacobian);
    VectorXd slope = weighted.transpose().lazyProduct(errors);
    for (Index j = 0; j < x.size(); ++j) {
      const double stiffness = std::pow(problem_.unknowns[j].spread, -2);
      slope[j] += stiffness * FromPrior(x, j);
      const bool at_bound = Bounded(x[j] - std::copysign(1e-9, slope[j]), j) == x[j];
      curvature(j, j) = (curvature(j, j) + stiffness) * (at_bound ? 1e12 : 1 + damping);
    }
    VectorXd next = curvature.ldlt().solve(-slope);
    for (Index j = 0; j < x.size(); ++j) next[j] = Bounded(x[j] + std::clamp(next[j], -kLargestStep, kLargestStep), j);
    return next;
  }

 private:
  double FromPrior(const VectorXd& x, Index j) const { return x[j] - std::log(problem_.unknowns[j].prior); }
  double Bounded(double value, Index j) const {
    return std::clamp(value, std::log(problem_.unknowns[j].least), std::log(problem_.unknowns[j].most));
  }

  const FitProblem& problem_;
};

}  // namespace

Fitted RobustFit(const FitProblem& problem, const std::vector<double>& start) {
  const Objective objective(problem);
  VectorXd x(start.size());
  for (Index j = 0; j < x.size(); ++j) x[j] = std::log(start[j]);
  VectorXd errors = objective.Errors(x);
  double loss = objective.Loss(x, errors);
  double damping = 0.01;
  for (int iteration = 0; iteration < kMostIterations && x.size() > 0; ++iteration) {
    const MatrixXd jacobian = objective.Jacobian(x, errors);
    const double before = loss;
    // A Jacobian costs as much as many steps, so each is reused for as long as its steps gain.
    for (int gains = 0; gains < 4 && damping < kLargestDamping;) {
      const VectorXd next = objective.Step(x, errors, jacobian, damping);
      const VectorXd next_errors = objective.Errors(next);
      const double next_loss = objective.Loss(next, next_errors);
      if (next_loss < loss) {
        x = next;
        errors = next_errors;
        loss = next_loss;
        damping = std::max(1e-5, damping / 3);
        ++gains;
      } else if (gains > 0) {
        break;
      } else {
        damping *= 5;
      }
    }
    if (before - loss <= kSmallestGain * loss) break;
  }
  return {ValuesAt(x), loss};
}

}  // namespace podplan::fit
