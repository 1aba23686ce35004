#include "report/chart.h"

#include <gtest/gtest.h>

#include "base/natural_order.h"

#include <algorithm>

namespace podplan::report {
namespace {

TEST(Chart, ThinningKeepsTheEndsAndEveryPeak) {
  for (const int count : {601, 1000, 86'400}) {
    std::vector<LineChart::Point> points;
    points.reserve(count);
    for (int i = 0; i < count; ++i) points.push_back({1.0 * i, i == 337 ? 30.0 : i == 338 ? -5.0 : 1.0});
    const std::vector<LineChart::Point> kept = Thinned(points, 600);
    EXPECT_LE(kept.size(), 600);
    EXPECT_TRUE(std::ranges::is_sorted(kept, {}, &LineChart::Point::x));
    EXPECT_EQ(kept.front().x, 0);
    EXPECT_EQ(kept.back().x, count - 1);
    EXPECT_EQ(std::ranges::max(kept, {}, &LineChart::Point::y).x, 337);
    EXPECT_EQ(std::ranges::min(kept, {}, &LineChart::Point::y).x, 338);
  }
}

TEST(Chart, NamesSortAsPeopleCount) {
  const std::vector<std::string> sorted = {"gpu", "gpu02", "gpu2", "gpu2-ib", "gpu10", "gpu100000000000000000000",
                                           "h1"};
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    for (std::size_t j = 0; j < sorted.size(); ++j) EXPECT_EQ(NaturalLess(sorted[i], sorted[j]), i < j) << i << j;
  }
}

}  // namespace
}  // namespace podplan::report
