#include "evidence/confidence.h"

#include <gtest/gtest.h>

#include <cmath>

#include "evidence/record.h"
#include "io/calibration.h"

namespace podplan::evidence {
namespace {

Situation Job(double context, Bandwidth link = GBps(450), const std::string& generation = "hopper") {
  Situation situation{.kind = "vllm.dense"};
  situation.MeasureUpTo("a context", context);
  situation.MeasureRate("a link rate", link, generation);
  return situation;
}

// Runs with contexts of 1,000 and 10,000, on two generations of link. It has been through its file.
Constants Fitted() {
  Record record;
  record.envelope.Add(Job(1000));
  record.envelope.Add(Job(10'000, GBps(900), "blackwell"));
  record.ranges["tpot_s"] = {.by_kind = {{"", {0.8, 1.3}}, {"vllm", {0.9, 1.1}}}, .growth = 0.5};
  Constants constants;
  constants.set_record(io::RecordFromTree({io::RecordToTree(record), "record.json"}));
  return constants;
}

Confidence In(const Situation& situation) {
  const Constants constants = Fitted();
  return Judge(&constants, situation);
}

TEST(Confidence, IsCalibratedAmongTheRunsWithTheRangeOfTheNearestKind) {
  for (const double context : {10, 5000, 19'000}) {
    EXPECT_EQ(In(Job(context)).basis, Basis::kCalibrated);
    EXPECT_EQ(In(Job(context)).Of("tpot_s").high, 1.1);
  }
  EXPECT_EQ(In({.kind = "sglang.dense"}).Of("tpot_s").high, 1.3);
  EXPECT_EQ(Judge(nullptr, Job(1e6)).basis, Basis::kIdeal);
}

TEST(Confidence, WidensWithTheDistanceFromTheRuns) {
  const Confidence far = In(Job(80'000));
  EXPECT_EQ(far.basis, Basis::kExtrapolated);
  EXPECT_EQ(far.unmeasured, std::vector<std::string>{"a context of 80,000 (measured up to 10,000)"});
  EXPECT_NEAR(far.Of("tpot_s").high, std::pow(1.1, 1.5), 1e-12);  // Eight times past the runs is a distance of 1.

  Situation two_gaps = Job(80'000);
  two_gaps.Has("pipeline stages");
  EXPECT_NEAR(In(two_gaps).Of("tpot_s").low, std::pow(0.9, 1 + 0.5 * std::sqrt(2)), 1e-12);
}

TEST(Confidence, ComparesARateWithThoseOfItsOwnGeneration) {
  EXPECT_EQ(In(Job(1000, GBps(600))).unmeasured,
            std::vector<std::string>{"a link rate of 600 GB/s (measured up to 450 GB/s)"});
  EXPECT_EQ(In(Job(1000, GBps(10))).basis, Basis::kExtrapolated);
  EXPECT_EQ(In(Job(1000, GBps(600), "another")).basis, Basis::kCalibrated);
}

}  // namespace
}  // namespace podplan::evidence
