#include "commands/calibrate/result.h"

#include <cmath>

#include "base/statistics.h"

namespace podplan::commands {

std::size_t CalibrateResult::runs_used() const {
  std::size_t runs = links ? links->runs : 0;
  for (const SiteFit& fit : sites) runs += fit.sources.size();
  return runs;
}

double CalibrateResult::median_error() const {
  std::vector<double> errors;
  const auto add = [&](const std::vector<double>& more) { errors.insert(errors.end(), more.begin(), more.end()); };
  for (const CurveFit& curve : links ? std::span(links->curves) : std::span<const CurveFit>()) add(curve.Errors());
  for (const SiteFit& fit : sites) add(ErrorsOf(fit, &SiteFit::Residual::after));
  return Median(errors);
}

std::vector<double> ErrorsOf(const SiteFit& fit, double SiteFit::Residual::*prediction) {
  std::vector<double> errors;
  errors.reserve(fit.residuals.size());
  for (const SiteFit::Residual& residual : fit.residuals)
    errors.push_back(std::abs(residual.*prediction / residual.measured - 1));
  return errors;
}

std::string_view BasisName(bool settled) {
  return evidence::kBases[settled ? evidence::Basis::kCalibrated : evidence::Basis::kExtrapolated];
}

}  // namespace podplan::commands
