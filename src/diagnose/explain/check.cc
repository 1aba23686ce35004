#include "diagnose/explain/check.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace podplan::explain {
namespace {

// A range that ends at the prediction itself still leaves this much room, as a logarithm, for the noise of a run.
constexpr double kLeastRoom = 0.03;
constexpr double kDeviationsInRange = 1.282;  // From the median of a normal distribution to its 90th percentile.
// The model errs alike on the runs of one deployment: this share of its variance is common to them.
constexpr double kSharedVariance = 0.7;
// Of Student's t distribution. Errors on the public runs have tails far heavier than a normal one's.
constexpr double kDegreesOfFreedom = 5;

std::map<Metric, std::vector<Check>> ByMetric(const std::vector<std::vector<Check>>& runs) {
  std::map<Metric, std::vector<Check>> by_metric;
  for (const std::vector<Check>& checks : runs) {
    for (const Check& check : checks) by_metric[check.metric].push_back(check);
  }
  return by_metric;
}

}  // namespace

double Check::slowdown() const { return metric == Metric::kThroughput ? predicted / measured : measured / predicted; }

evidence::Spread Check::slowdown_range() const {
  return metric == Metric::kThroughput ? evidence::Spread{1 / spread.high, 1 / spread.low} : spread;
}

double Check::Excess() const {
  const double end = slowdown() > 1 ? slowdown_range().high : slowdown_range().low;
  return std::log(slowdown()) / std::max(kLeastRoom, std::abs(std::log(end)));
}

Pace Check::pace() const {
  if (!decides() || std::abs(Excess()) <= 1) return Pace::kExpected;
  return Excess() > 0 ? Pace::kSlower : Pace::kFaster;
}

Pace PaceOf(const std::vector<Check>& checks) {
  const auto any = [&](Pace pace) { return std::ranges::count(checks, pace, &Check::pace) > 0; };
  return any(Pace::kSlower) ? Pace::kSlower : any(Pace::kFaster) ? Pace::kFaster : Pace::kExpected;
}

const Check& Telling(const std::vector<Check>& checks) {
  const Pace pace = PaceOf(checks);
  if (pace == Pace::kExpected) return checks.front();
  return *std::ranges::max_element(
      checks, {}, [&](const Check& check) { return check.pace() == pace ? std::abs(check.Excess()) : 0; });
}

std::vector<Check> Pooled(const std::vector<std::vector<Check>>& runs) {
  std::vector<Check> pooled;
  for (const auto& [metric, checks] : ByMetric(runs)) {
    const double share = 1 / static_cast<double>(checks.size());
    Check mean{metric, 1, 1};
    for (const Check& check : checks) {
      mean.measured *= std::pow(check.measured, share);
      mean.predicted *= std::pow(check.predicted, share);
      mean.spread.low *= std::pow(check.spread.low, share);
      mean.spread.high *= std::pow(check.spread.high, share);
    }
    pooled.push_back(mean);
  }
  return pooled;
}

// For each metric, the errors of n runs are a multivariate t with equal correlations. Its squared distance is the
// scatter round their mean over the variance of their own, plus the mean over the variance of the mean.
double LogLikelihood(const std::vector<std::vector<Check>>& runs) {
  double total = 0;
  for (const auto& [metric, checks] : ByMetric(runs)) {
    const auto count = static_cast<double>(checks.size());
    double sum = 0;
    double squares = 0;
    for (const Check& check : checks) {
      const double deviations = check.Excess() * kDeviationsInRange;
      sum += deviations;
      squares += deviations * deviations;
    }
    const double of_mean = sum * sum / count;
    const double own = 1 - kSharedVariance;
    const double distance = (squares - of_mean) / own + of_mean / (own + count * kSharedVariance);
    total -= (kDegreesOfFreedom + count) / 2 * std::log1p(distance / kDegreesOfFreedom);
  }
  return total;
}

}  // namespace podplan::explain
