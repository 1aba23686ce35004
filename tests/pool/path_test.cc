#include "pool/path.h"

#include <gtest/gtest.h>

#include "io/data.h"
#include "io/system/system_file.h"

namespace podplan::pool {
namespace {

const Path kNetwork{GBps(50), Microseconds(7.52)};

TEST(Path, ASmallWindowLimitsTheRate) {
  const Window window{Bytes(256), 128};
  EXPECT_NEAR(Usable(kNetwork, window) / GBps(1), 4.357, 0.001);  // 128 × 256 B / 7.52 µs
  EXPECT_NEAR(ReadTime(GB(20), kNetwork, window).value(), 4.59, 0.001);
  EXPECT_EQ(InFlightNeeded(kNetwork, Bytes(256)), 1469);  // 50 GB/s × 7.52 µs / 256 B = 1468.75
  EXPECT_EQ(Usable(kNetwork, Window{Bytes(256), 1469}), GBps(50));
  EXPECT_LT(Usable(kNetwork, Window{Bytes(256), 1468}), GBps(50));
}

TEST(Path, AnExactWindowIsNotRoundedUp) { EXPECT_EQ(InFlightNeeded({GBps(50), Microseconds(3)}, Bytes(1000)), 150); }

TEST(Path, NoReadBeatsARoundTrip) { EXPECT_EQ(ReadTime(Bytes(64), kNetwork), kNetwork.round_trip); }

TEST(Path, SlowdownLiesBetweenOverlappedAndBlocking) {
  const Slowdown hidden = SlowdownOf(Seconds(1), Seconds(0.4), Seconds(0.1));
  EXPECT_TRUE(hidden.keeps_up());
  EXPECT_DOUBLE_EQ(hidden.blocking, 1.3);
  const Slowdown late = SlowdownOf(Seconds(0.1), Seconds(0.4));
  EXPECT_FALSE(late.keeps_up());
  EXPECT_DOUBLE_EQ(late.overlapped, 4);
  EXPECT_DOUBLE_EQ(late.blocking, 5);
}

TEST(Path, FetchingWinsOnceItIsStrictlyFaster) {
  EXPECT_EQ(ReadsUntilFetchWins(Seconds(0.4), GB(20) / GBps(3350)), 2);
  EXPECT_EQ(ReadsUntilFetchWins(Seconds(4), Seconds(3)), 5);  // Four reads tie at 16 s.
  EXPECT_FALSE(ReadsUntilFetchWins(Seconds(1), Seconds(1)));
}

TEST(Path, ComesFromTheLevelsOfASystem) {
  const hardware::System h100 = io::PresetSystem("hgx-h100");
  EXPECT_EQ(PeerPath(h100.levels[1], nullptr).bandwidth, GBps(50));
  EXPECT_DOUBLE_EQ(PeerPath(h100.levels[1], nullptr).round_trip / Microseconds(1), 7.52);
  EXPECT_NEAR(PeerPath(h100.levels[0], &io::Calibration("pool")).bandwidth / GBps(1), 374, 3);
  EXPECT_EQ(PeerPath(io::PresetSystem("mi300x").levels[0], nullptr).bandwidth, GBps(64));  // One of seven links.
}

}  // namespace
}  // namespace podplan::pool
