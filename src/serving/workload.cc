#include "serving/workload.h"

#include <algorithm>
#include <cmath>

namespace podplan::serving {
namespace {

constexpr double kDeviationsToP95 = 1.645;

// The deviation s of a log-normal length's logarithm, from ln(p95 / mean) = 1.645 s - s² / 2. No such distribution has
// a p95 over 3.87 times its mean; one that is asked for gets the most skewed that comes nearest.
double LogDeviation(double mean, std::optional<double> p95) {
  if (!p95) return 0;
  return kDeviationsToP95 - std::sqrt(std::max(0.0, kDeviationsToP95 * kDeviationsToP95 - 2 * std::log(*p95 / mean)));
}

double Variability(double mean, std::optional<double> p95) {
  return p95 ? std::expm1(std::pow(LogDeviation(mean, p95), 2)) : 0;
}

}  // namespace

double Workload::Uncached(double length) const { return std::max(1.0, length * (1 - prefix_hit)); }

double Workload::input_variability() const { return Variability(input, input_p95); }

double Workload::output_variability() const { return Variability(output, output_p95); }

double Workload::input_p99() const {
  return longest_input() * std::exp((kDeviationsToP99 - kDeviationsToP95) * LogDeviation(input, input_p95));
}

}  // namespace podplan::serving
