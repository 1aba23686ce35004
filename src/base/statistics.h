// Summaries of samples. Each needs at least one value. T is a number or a quantity.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace podplan {

// The value below which `share` of them lie, interpolated between neighbours as NumPy does by default.
template <typename T>
T Percentile(std::vector<T> values, double share) {
  const double position = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(position);
  std::nth_element(values.begin(), below, values.end());
  const double beyond = position - static_cast<double>(below - values.begin());
  if (beyond == 0) return *below;
  return static_cast<T>(*below * (1 - beyond) + *std::min_element(below + 1, values.end()) * beyond);
}

// Of an even count, the mean of the middle two.
template <typename T>
T Median(std::vector<T> values) {
  return Percentile(std::move(values), 0.5);
}

template <typename T>
T Mean(const std::vector<T>& values) {
  T sum{};
  for (const T& value : values) sum += value;
  return sum / static_cast<double>(values.size());
}

}  // namespace podplan
