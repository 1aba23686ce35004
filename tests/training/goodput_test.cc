#include "training/goodput.h"

#include <gtest/gtest.h>

#include "base/random.h"

namespace podplan::training {
namespace {

constexpr Allocation kLlama3{.gpus = 16384, .nodes = 2048, .checkpoint = GB(5700)};

TEST(Goodput, MatchesYoungAndDaly) {
  const Reliability reliability{.checkpoint_time = Seconds(60), .repair = Seconds()};
  const Goodput goodput = GoodputOf(reliability, kLlama3, Days(54));
  EXPECT_NEAR(goodput.job_mtbf.value(), 11'140, 1);
  EXPECT_NEAR(goodput.interval.value(), 1156 - 40, 1);  // Young's, less two thirds of the pause.
  EXPECT_NEAR(goodput.share, 0.853, 0.001);
  EXPECT_EQ(goodput.spare_nodes, 0);
  EXPECT_DOUBLE_EQ(goodput.share, SteadyGoodput(reliability, kLlama3.gpus, kLlama3.checkpoint));
}

TEST(Goodput, AgreesWithPlayingOutRandomFailures) {
  Random random(1);
  for (const double hours : {3000.0, 50'700.0}) {
    const Reliability reliability{.mtbf = Hours(hours), .checkpoint_time = Seconds(90), .repair = Seconds()};
    const Goodput goodput = GoodputOf(reliability, kLlama3, Days(100));
    Seconds kept;
    Seconds passed;
    for (int failure = 0; failure < 20'000; ++failure) {
      const Seconds life = random.Exponential() * goodput.job_mtbf;
      const double saved =
          std::floor(std::max(0.0, (life - reliability.restart) / (goodput.interval + goodput.checkpoint_time)));
      kept += saved * goodput.interval;
      passed += life;
    }
    EXPECT_NEAR(kept / passed, goodput.share, 0.01);
  }
}

TEST(Goodput, SparesCoverTheNodesAwayForRepair) {
  const Goodput goodput = GoodputOf({}, kLlama3, Days(100));
  const double away = Days(5.5) / goodput.job_mtbf;
  EXPECT_GT(goodput.spare_nodes, 2 * away);
  EXPECT_LT(goodput.spare_nodes, 5 * away);
  // At a shape of 2, none is away for (2 / (2 + mean))^2 of the time.
  EXPECT_NEAR(GoodputOf({.spare_nodes = 0}, kLlama3, Days(100)).share /
                  GoodputOf({.spare_nodes = 2000}, kLlama3, Days(100)).share,
              std::pow(2 / (2 + away), 2), 1e-6);
  // One server waits for its rare repair rather than paying for a second.
  EXPECT_EQ(GoodputOf({}, {.gpus = 8, .checkpoint = GB(100)}, Days(100)).spare_nodes, 0);
}

TEST(Goodput, AKnownMtbfNarrowsTheRange) {
  const evidence::Spread unknown = GoodputOf({}, kLlama3, Days(54)).spread;
  const evidence::Spread known = GoodputOf({.mtbf = kUsualMtbf}, kLlama3, Days(54)).spread;
  EXPECT_LT(unknown.low, known.low);
  EXPECT_LT(known.low, 1);
  EXPECT_GT(known.high, 1);
  EXPECT_GT(unknown.high, known.high);
}

TEST(Goodput, StaysFiniteForAJobThatNeverRestarts) {
  const Goodput goodput = GoodputOf({.mtbf = Seconds(1)}, kLlama3, Days(54));
  EXPECT_GT(goodput.share, 0);
  EXPECT_TRUE(std::isfinite(goodput.failures) && std::isfinite(goodput.spread.high));
}

}  // namespace
}  // namespace podplan::training
