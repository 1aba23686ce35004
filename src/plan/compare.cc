#include "plan/compare.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <tuple>

namespace podplan::plan {

double TieMargin(evidence::Spread spread) {
  // For errors that are normal in the logarithm, half fall within 0.674 deviations and 80% within 1.282.
  const double deviation = std::log(spread.high / spread.low) / (2 * 1.282);
  return std::expm1(0.674 * deviation);
}

bool Tied(double a, double b, evidence::Spread spread) {
  return std::max(a, b) <= std::min(a, b) * (1 + TieMargin(spread));
}

// Each side of the estimate is taken as half of a log-normal distribution.
double ChanceWithin(double factor, evidence::Spread spread) {
  const double deviation = std::abs(std::log(factor < 1 ? spread.low : spread.high)) / 1.282;
  if (deviation == 0) return factor >= 1 ? 1 : 0;
  return std::erfc(-std::log(factor) / (deviation * std::numbers::sqrt2)) / 2;
}

Comparison Compare(std::span<const Contender> contenders, std::optional<double> margin) {
  constexpr double kRounding = 1e-9;
  Comparison comparison{.tie = std::vector<bool>(contenders.size()),
                        .loss = std::vector<std::optional<double>>(contenders.size())};
  const auto top = std::ranges::max_element(contenders, {}, &Contender::score);
  if (top == contenders.end() || top->score <= 0) return comparison;

  const auto rank = [](const Contender& one) { return std::tuple(one.basis, one.burden, -one.score); };
  std::size_t choice = top - contenders.begin();
  comparison.top = choice;
  for (std::size_t index = 0; index < contenders.size(); ++index) {
    const Contender& one = contenders[index];
    if (one.score <= 0) continue;
    const double loss = top->score / one.score - 1;
    comparison.loss[index] = loss;
    comparison.tie[index] =
        loss <= margin.value_or(std::max(TieMargin(one.spread), TieMargin(top->spread))) + kRounding;
    if (comparison.tie[index] && rank(one) < rank(contenders[choice])) choice = index;
  }
  comparison.choice = choice;
  return comparison;
}

}  // namespace podplan::plan
