#include <gtest/gtest.h>

#include "collective/communicator.h"
#include "collective/situation.h"
#include "diagnose/nccl/samples.h"
#include "evidence/confidence.h"
#include "fit/levels.h"
#include "io/calibration.h"
#include "io/data.h"
#include "io/system/system_file.h"
#include "support/errors.h"

namespace podplan::diagnose {
namespace {

using collective::Op;

// A100s behind a network with half the preset's bandwidth and twice its latency.
const hardware::System& OnSite() {
  static const hardware::System kSite =
      io::WithOverrides(io::PresetSystem("hgx-a100"), {"leaf.bandwidth=100Gb/s", "leaf.latency=7.52us"});
  return kSite;
}

collective::Communicator Ranks(const hardware::System& system, int ranks) {
  return {system, {ranks}, collective::Library::kNccl, &io::Calibration("collective")};
}

evidence::Basis BasisOn(const hardware::System& system, int ranks, Op op) {
  return Judge(&io::Calibration("collective"), SituationOf(system, {ranks}, collective::Library::kNccl, op)).basis;
}

diagnose::Run RunOnSite(Op op, int nodes, Bytes first = Bytes(64), Bytes last = GiB(4)) {
  diagnose::Run run{.file = "site.log", .candidates = {op}, .ranks = 8 * nodes, .nodes = nodes, .finished = true};
  const collective::Communicator ranks = Ranks(OnSite(), 8 * nodes);
  for (Bytes size = first; size <= last; size *= 4) run.points.push_back({size, ranks.Price(op, size).time()});
  return run;
}

fit::FittedLevels Fit(const std::vector<diagnose::Run>& runs) {
  return FitLevels(SweepsOf(SamplesOf(runs, 8)), io::PresetSystem("hgx-a100"), io::LevelPriors(),
                   io::Calibration("collective"));
}

TEST(Samples, PoolRepeatsByTheirMedianAndSetOutliersAside) {
  std::vector runs(3, RunOnSite(Op::kAllReduce, 2));
  const std::vector<Point> clean = runs[0].points;
  for (Point& point : runs[0].points) point.time *= 5;
  for (diagnose::Run& run : runs) run.points.front().time *= 2;
  runs.push_back(RunOnSite(Op::kAllGather, 2));
  const std::vector<Sample> samples = SamplesOf(runs, 8);
  ASSERT_EQ(samples.size(), 2);
  EXPECT_EQ(samples[0].runs.size(), 3);
  EXPECT_EQ(samples[0].strays.size(), 1);
  ASSERT_EQ(samples[0].outliers.size(), 1);
  EXPECT_EQ(samples[0].outliers.front().size, clean.front().size);
  EXPECT_EQ(samples[0].curve.back().time, clean.back().time);
}

TEST(Samples, KnowHowFullTheNodesWere) {
  diagnose::Run run = RunOnSite(Op::kAllReduce, 2);
  run.nodes = 8;
  EXPECT_EQ(SamplesOf({run}, 8).front().group.per_node, 2);
  run.nodes = 1;
  EXPECT_EQ(test::ErrorOf([&] { SamplesOf({run}, 8); }),
            "site.log: this run has 16 GPUs on a node, and the system 8. Check --system or --gpus-per-node.");
}

TEST(Calibrate, RecoversANetworkDespiteSlowRowsAndPredictsALargerJob) {
  diagnose::Run run = RunOnSite(Op::kAllReduce, 4);
  run.points[0].time *= 3;  // Cold.
  run.points[3].time *= 10;
  run.points[9].time *= 1.8;  // A poor choice of algorithm, though still faster than the next size.
  const fit::FittedLevels fit = Fit({run});
  EXPECT_NEAR(fit.system.levels[1].bandwidth / GBps(12.5), 1, 0.03);
  EXPECT_NEAR(fit.system.levels[1].latency / Microseconds(7.52), 1, 0.1);
  EXPECT_TRUE(fit.levels[1].bandwidth && fit.levels[1].latency);
  for (const Bytes size : {KiB(1), MiB(1), MiB(64), GiB(8)}) {
    EXPECT_NEAR(Ranks(fit.system, 1024).Price(Op::kAllReduce, size).time() /
                    Ranks(OnSite(), 1024).Price(Op::kAllReduce, size).time(),
                1, 0.1);
  }
  EXPECT_EQ(BasisOn(fit.system, 32, Op::kAllReduce), evidence::Basis::kCalibrated);
  EXPECT_EQ(BasisOn(fit.system, 32, Op::kAllToAll), evidence::Basis::kExtrapolated);
  EXPECT_EQ(BasisOn(fit.system, 40, Op::kAllReduce), evidence::Basis::kExtrapolated);
}

TEST(Calibrate, LeavesAloneWhatTheRunsDoNotShow) {
  const hardware::System start = io::PresetSystem("hgx-a100");
  const fit::FittedLevels large = Fit({RunOnSite(Op::kAllGather, 4, GiB(1))});
  EXPECT_TRUE(large.levels[1].bandwidth);
  EXPECT_FALSE(large.levels[0].reached || large.levels[1].latency || large.launch);
  EXPECT_NEAR(large.system.levels[1].latency / start.levels[1].latency, 1, 1e-9);
  EXPECT_EQ(large.system.launch, std::nullopt);

  const fit::FittedLevels small = Fit({RunOnSite(Op::kAllGather, 1, Bytes(128), KiB(2))});
  EXPECT_TRUE(small.levels[0].latency);
  EXPECT_FALSE(small.levels[0].bandwidth || small.levels[1].reached);
  EXPECT_EQ(small.system.levels[1].bandwidth, start.levels[1].bandwidth);
}

TEST(Calibrate, DoesNotTrustTheBandwidthOfAnAllReduceOnTwoNodes) {
  const fit::FittedLevels fit = Fit({RunOnSite(Op::kAllReduce, 2, GiB(1))});
  EXPECT_TRUE(fit.pairs_only);
  EXPECT_FALSE(fit.levels[1].bandwidth);
}

TEST(Calibration, DoesNotBuildOnTheCorrectionsOfAnEarlierFit) {
  const std::vector<diagnose::Run> runs = {RunOnSite(Op::kAllReduce, 4)};
  hardware::System start = io::PresetSystem("hgx-a100");
  start.levels[1].corrections[hardware::Scheme::kTreeSimple].ramp = 10;
  const fit::FittedLevels again =
      FitLevels(SweepsOf(SamplesOf(runs, 8)), start, io::LevelPriors(), io::Calibration("collective"));
  EXPECT_EQ(io::WriteSystem(again.system), io::WriteSystem(Fit(runs).system));
}

}  // namespace
}  // namespace podplan::diagnose
