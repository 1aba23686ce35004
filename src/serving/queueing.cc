#include "serving/queueing.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace podplan::serving {

// The upper bound of Janssen, van Leeuwaarden and Zwart, "Refining square-root safety staffing by expanding Erlang C"
// (2011). It takes constant time, and is within a few percent even for one server.
double ShareThatWaits(double servers, double utilisation) {
  constexpr double kNegligible = 25;  // An exponent past which nobody waits.
  if (utilisation <= 0) return 0;
  const double exponent = -servers * (1 - utilisation + std::log(utilisation));
  if (exponent > kNegligible) return 0;
  // The normal distribution over its density, at sqrt(2 × exponent).
  const double ratio =
      std::erfc(-std::sqrt(std::max(0.0, exponent))) * std::exp(exponent) * std::sqrt(std::numbers::pi / 2);
  return 1 / (utilisation + (1 - utilisation) * (std::sqrt(servers) * ratio + 2.0 / 3));
}

// Those who wait do so for an exponential time.
Wait Queue::At(double utilisation) const {
  if (variability <= 0) return {};
  const double waiting = ShareThatWaits(servers, utilisation);
  const Seconds each(variability / (most_per_s * (1 - utilisation)));
  return {.mean = each * waiting, .p99 = waiting > 0.01 ? each * std::log(waiting / 0.01) : Seconds()};
}

}  // namespace podplan::serving
