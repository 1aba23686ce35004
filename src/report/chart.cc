#include "report/chart.h"

#include <algorithm>
#include <span>

namespace podplan::report {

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

}  // namespace podplan::report
