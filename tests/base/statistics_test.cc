#include "base/statistics.h"

#include <gtest/gtest.h>

#include "base/event_queue.h"
#include "base/random.h"

namespace podplan {
namespace {

TEST(Statistics, InterpolatesBetweenNeighbours) {
  EXPECT_EQ(Median<double>({4, 1, 3, 2}), 2.5);
  EXPECT_EQ(Median<Seconds>({Seconds(9), Seconds(1), Seconds(2)}), Seconds(2));
  EXPECT_EQ(Percentile<double>({30, 10, 20}, 0.75), 25);
  EXPECT_EQ(Percentile<double>({30, 10, 20}, 1), 30);
}

TEST(Random, HasTheStatedDistributions) {
  Random random(1);
  std::vector<double> waits;
  std::vector<double> errors;
  for (int draw = 0; draw < 20'000; ++draw) {
    waits.push_back(random.Exponential());
    errors.push_back(random.Normal());
  }
  EXPECT_NEAR(Mean(waits), 1, 0.03);
  EXPECT_NEAR(Median(waits), std::log(2), 0.03);
  EXPECT_NEAR(Percentile(errors, 0.8413), 1, 0.04);  // One deviation above the mean.
}

TEST(EventQueue, KeepsTheOrderOfSimultaneousEvents) {
  EventQueue<int> queue;
  queue.Push(Seconds(2), 9);
  for (int event = 0; event < 9; ++event) queue.Push(Seconds(1), event);
  for (int event = 0; event <= 9; ++event) EXPECT_EQ(queue.Pop().second, event);
  EXPECT_TRUE(queue.empty());
}

}  // namespace
}  // namespace podplan
