// The requests that a deployment is asked to serve.
#pragma once

#include <optional>

#include "base/names.h"

namespace podplan::serving {

// Standard deviations between the mean of a normal distribution and its 99th percentile.
inline constexpr double kDeviationsToP99 = 2.326;

enum class Arrivals { kPoisson, kConstant };
inline constexpr EnumNames<Arrivals, 2> kArrivals{"kind of arrivals", {"poisson", "constant"}};

// Lengths in tokens. They are all equal or, where a 95th percentile is given, log-normal.
struct Workload {
  double input = 0;  // Means.
  double output = 0;
  std::optional<double> input_p95;
  std::optional<double> output_p95;
  double prefix_hit = 0;                   // The share of a prompt that is found in the cache.
  Arrivals arrivals = Arrivals::kPoisson;  // Where the load is a rate.
  std::optional<double> requests;          // In the whole run, where it is finite.

  double longest_input() const { return input_p95.value_or(input); }

  // The longest request that must fit, at its last token.
  double longest() const { return longest_input() + output_p95.value_or(output); }

  // Of a prompt of `length`, the tokens that are prefilled. The last always is.
  double Uncached(double length) const;

  // Variances over squared means: of the two lengths, and of the gaps between arrivals.
  double input_variability() const;
  double output_variability() const;
  double arrival_variability() const { return arrivals == Arrivals::kPoisson ? 1 : 0; }

  double input_p99() const;
};

}  // namespace podplan::serving
