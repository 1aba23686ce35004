#include "report/chart.h"

#include <algorithm>
#include <span>
#include <utility>

namespace podplan::report {
namespace {

// Takes the digits from the start of `text`, and returns them without leading zeros.
std::string_view TakeNumber(std::string_view& text) {
  std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  while (digits.size() > 1 && digits.front() == '0') digits.remove_prefix(1);
  return digits;
}

}  // namespace

std::vector<LineChart::Point> Thinned(std::vector<LineChart::Point> points, std::size_t most) {
  if (points.size() <= std::max<std::size_t>(most, 5)) return points;
  // A stretch also keeps its last point, so that the level after a peak is right until the next stretch.
  const std::size_t stretches = std::max<std::size_t>(1, (most - 1) / 3);
  const std::size_t length = (points.size() + stretches - 1) / stretches;
  std::vector<LineChart::Point> kept = {points.front()};
  for (std::size_t start = 1; start < points.size(); start += length) {
    const std::span stretch = std::span(points).subspan(start, std::min(length, points.size() - start));
    const auto [lowest, highest] = std::ranges::minmax_element(stretch, {}, &LineChart::Point::y);
    for (auto point = stretch.begin(); point != stretch.end(); ++point) {
      if (point == lowest || point == highest || point + 1 == stretch.end()) kept.push_back(*point);
    }
  }
  return kept;
}

bool NaturalLess(std::string_view a, std::string_view b) {
  std::string_view left = a;
  std::string_view right = b;
  while (!left.empty() && !right.empty()) {
    const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
    if (is_digit(left.front()) && is_digit(right.front())) {
      const std::string_view first = TakeNumber(left);
      const std::string_view second = TakeNumber(right);
      if (first != second) return std::pair(first.size(), first) < std::pair(second.size(), second);
    } else if (left.front() != right.front()) {
      return left.front() < right.front();
    } else {
      left.remove_prefix(1);
      right.remove_prefix(1);
    }
  }
  return left.empty() && right.empty() ? a < b : left.empty();
}

}  // namespace podplan::report
