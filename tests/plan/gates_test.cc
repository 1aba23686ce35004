#include "plan/gates.h"

#include <gtest/gtest.h>

#include "plan/reasons.h"

namespace podplan::plan {
namespace {

hardware::System TwoLevels(double oversubscription) {
  return {.name = "test",
          .gpu_spec = hardware::Gpu{.memory = GB(80)},
          .gpus_per_node = 8,
          .levels = {{"node", hardware::Link::kSwitch, 8, GBps(400), Microseconds(1)},
                     {"leaf", hardware::Link::kInfiniband, {}, GBps(50), Microseconds(4), oversubscription}},
          .host = hardware::Host{GB(800), GBps(50), Microseconds(1)}};
}

TEST(Gates, CapacityFailsOnlyPastWhatIsAvailable) {
  EXPECT_EQ(CapacityGate(GB(80), GB(80)).outcome, Outcome::kPass);
  const Gate full = CapacityGate(GB(99.9), GB(80));
  EXPECT_EQ(full.outcome, Outcome::kFail);
  EXPECT_EQ(full.finding, "needs 99.9 GB of 80 GB a GPU; spread the weights by TP, PP or EP");
}

TEST(Gates, HeadsAreCopiedUnlessTheContextIsSplit) {
  EXPECT_EQ(KvHeadsGate(8, 8).outcome, Outcome::kPass);
  EXPECT_EQ(KvHeadsGate(16, 8).outcome, Outcome::kFail);
  EXPECT_EQ(KvHeadsGate(16, 1, 4).figures["copies"].number(), 4);
  EXPECT_EQ(KvHeadsGate(16, 8, 2).outcome, Outcome::kPass);
}

TEST(Gates, LeavingTheDomainMustSaveMoreThanItAdds) {
  EXPECT_EQ(CrossNodeGate(8, 8, {}).outcome, Outcome::kUnneeded);
  EXPECT_EQ(CrossNodeGate(16, 8, {}).outcome, Outcome::kPass);
  EXPECT_EQ(CrossNodeGate(16, 8, Crossing{Milliseconds(3), Milliseconds(1)}).outcome, Outcome::kPass);
  EXPECT_EQ(CrossNodeGate(16, 8, Crossing{Milliseconds(1.19), Milliseconds(2.7)}).finding,
            "16 GPUs span domains of 8: a step has 1.19 ms less local work and 2.7 ms more synchronisation; it is "
            "quicker inside one");
}

TEST(Gates, ATaperCountsOnlyWhereTheJobCrossesIt) {
  EXPECT_EQ(Oversubscription(TwoLevels(3), 8), 1);
  EXPECT_EQ(Oversubscription(TwoLevels(3), 9), 3);
  EXPECT_EQ(Oversubscription(WithoutTaper(TwoLevels(3)), 9), 1);
  EXPECT_EQ(OversubscriptionGate(1, Seconds(1), Seconds(1)).outcome, Outcome::kUnneeded);
  EXPECT_EQ(OversubscriptionGate(3, Seconds(1), Seconds(0.99)).outcome, Outcome::kPass);
  EXPECT_EQ(OversubscriptionGate(3, Seconds(1), Seconds(0.8)).outcome, Outcome::kFail);
}

TEST(Gates, APipelineNeedsEnoughMicroBatches) {
  EXPECT_EQ(PipelineGate(1, 1, 1).outcome, Outcome::kUnneeded);
  EXPECT_EQ(PipelineGate(4, 4, 4.0 / 7).outcome, Outcome::kFail);
  EXPECT_EQ(PipelineGate(4, 32, 32.0 / 35).outcome, Outcome::kPass);
}

TEST(Gates, ALoanComesFromPeersBeforeTheHostAndMustBeQuick) {
  const hardware::System system = TwoLevels(1);
  EXPECT_EQ(PoolGate({GB(-5), GB(0), 8, Seconds(1)}, system, nullptr).outcome, Outcome::kUnneeded);
  const Gate peer = PoolGate({GB(2), GB(10), 8, Seconds(1)}, system, nullptr);
  EXPECT_EQ(peer.figures["lender"].text(), "peer");
  EXPECT_EQ(peer.outcome, Outcome::kPass);
  const Gate host = PoolGate({GB(20), GB(10), 8, Seconds(1)}, system, nullptr);
  EXPECT_EQ(host.figures["lender"].text(), "host");
  EXPECT_GE(host.figures["read_s"].number(), 0.4);  // 20 GB at no more than 50 GB/s.
  EXPECT_EQ(host.outcome, Outcome::kFail);
  EXPECT_TRUE(PoolGate({GB(101), GB(10), 8, Seconds(1)}, system, nullptr).figures["lender"].is_null());
}

TEST(Reasons, PlansTieWithinTheMedianError) {
  EXPECT_EQ(TieMargin({}), 0);
  EXPECT_NEAR(TieMargin({1 / 1.2, 1.2}), 0.1006, 1e-4);  // 1.2 ^ (0.674 / 1.282).
  EXPECT_TRUE(Tied(109, 100, {1 / 1.2, 1.2}));
  EXPECT_FALSE(Tied(100, 111, {1 / 1.2, 1.2}));
}

TEST(Reasons, NamesThePartThatGrewMost) {
  const std::vector<Part<Seconds>> best = {{"attention", Milliseconds(3)}, {"synchronisation", Milliseconds(1)}};
  const std::vector<Part<Seconds>> rival = {{"attention", Milliseconds(4)}, {"synchronisation", Milliseconds(3.7)}};
  EXPECT_EQ(LargestIncrease(best, rival), "+2.7 ms of synchronisation");
  EXPECT_EQ(LargestIncrease(rival, best), "");
}

TEST(Reasons, HardwareChangesAreThoseTheJobCouldNotice) {
  EXPECT_EQ(HardwareChanges(TwoLevels(2), 1).size(), 1);
  EXPECT_EQ(HardwareChanges(TwoLevels(2), 8).size(), 3);
  const std::vector<ChangedSystem> changes = HardwareChanges(TwoLevels(2), 16);
  ASSERT_EQ(changes.size(), 7);
  EXPECT_EQ(changes[0].system.gpu().memory, GB(160));
  EXPECT_EQ(changes[3].system.levels[0].bandwidth, GBps(400));
  EXPECT_EQ(changes[3].system.levels[1].bandwidth, GBps(100));
  EXPECT_EQ(changes[5].system.ScaleUpGpus(), 16);
}

}  // namespace
}  // namespace podplan::plan
