#include "collective/communicator.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "collective/ideal.h"
#include "collective/method.h"
#include "collective/situation.h"
#include "evidence/confidence.h"
#include "io/data.h"
#include "io/system/system_file.h"

namespace podplan::collective {
namespace {

using Names = std::set<std::string>;
using evidence::Basis;

hardware::System Preset(const std::string& name, const std::vector<std::string>& settings = {}) {
  return io::LoadSystem(name, settings, io::MemoryFiles());
}

Communicator On(const hardware::System& system, Group group, Library library = Library::kNccl) {
  return {system, group, library, &io::Calibration("collective")};
}

evidence::Confidence Judged(const hardware::System& system, int ranks, Op op = Op::kAllReduce,
                            Library library = Library::kNccl) {
  return Judge(&io::Calibration("collective"), SituationOf(system, {ranks}, library, op));
}

double Micros(Seconds time) { return time / Microseconds(1); }

double Plateau(const hardware::System& system, Group group, Op op) {
  const Bytes size = GiB(1024);
  return size / On(system, group).Price(op, size).time() * BusFactor(op, group.ranks) / GBps(1);
}

Names Algorithms(const Communicator& ranks, Op op = Op::kAllReduce, Bytes size = KiB(1)) {
  Names names;
  for (const Cost& cost : ranks.Choices(op, size)) names.emplace(cost.algorithm);
  return names;
}

// With no overheads, and one link latency for a hop. Hopper's scales are set to 1.
Cost NeutralCost(Group group, Op op, std::string_view algorithm, std::string_view protocol, Bytes size) {
  evidence::Constants constants = io::Calibration("collective");
  for (const char* name : {"nccl.launch_us", "channels.widening_us", "ring.drain", "ll.ramp_us", "ll.growth_trips",
                           "ll.network_growth_trips", "ll.chunk_kib", "nvls.ramp_us", "simple.setup_us"}) {
    constants.Set(name, 0);
  }
  for (const char* name :
       {"switch.efficiency", "network.efficiency", "tree.efficiency", "tree.network_efficiency", "nvls.efficiency",
        "nvls.trips", "ll.share", "ll.network_share", "ll.ring_trips", "ll.tree_trips", "ll.network_trips",
        "hopper.hop_scale", "hopper.efficiency_scale", "hopper.ll_scale"}) {
    constants.Set(name, 1);
  }
  for (const Cost& cost : Communicator(Preset("hgx-h100"), group, Library::kNccl, &constants).Choices(op, size)) {
    if (cost.algorithm == algorithm && cost.protocol == protocol) return cost;
  }
  return {};
}

TEST(Method, AddsItsTerms) {
  Method method{.launch = Microseconds(5),
                .hops = Microseconds(30),
                .rate = GBps(1),
                .ramp = Microseconds(2),
                .widening = Microseconds(4),
                .widened_at = Bytes(64000),
                .growth = Microseconds(10),
                .grown_at = Bytes(128000)};
  // 32 us of streaming and sqrt(2 x 32) of ramp; half of the widening, and sqrt(1/4) of the growth.
  EXPECT_NEAR(Micros(method.Time(Bytes(32000))), 5 + 2 + 5 + 30 + 40, 1e-9);
  method.overlapped = true;
  EXPECT_NEAR(Micros(method.Time(Bytes(32000))), 5 + 2 + 5 + 50, 1e-9);
}

TEST(Communicator, WithNeutralConstantsARingInANodeIsTheIdealOne) {
  const Communicator ideal(Preset("hgx-h100"), {8}, Library::kNccl, nullptr);
  EXPECT_NEAR(Micros(NeutralCost({8}, Op::kAllReduce, "ring", "LL", KiB(10)).time()),
              Micros(ideal.Price(Op::kAllReduce, KiB(10)).time()), 1e-9);
}

TEST(Communicator, RingsAcrossNodesPayEachHopOnceAndShareTheNics) {
  // Two laps of 4 nodes cross the network 8 times in 62 steps; 8 NICs carry 2 x 31/32 of the message.
  const Cost ring = NeutralCost({32}, Op::kAllReduce, "ring", "LL", GB(1));
  EXPECT_NEAR(Micros(ring.startup), 8 * 3.76 + 54 * 0.822, 1e-9);
  EXPECT_NEAR(Micros(ring.transfer), 1e6 * 62 / 32 / 400, 1e-6);
}

TEST(Communicator, ATreeIsAChainInANodeAndBinaryBeyond) {
  const Cost tree = NeutralCost({64}, Op::kAllReduce, "tree", "LL", GB(1));
  EXPECT_EQ(tree.rounds, 2 * (7 + 3));
  EXPECT_NEAR(Micros(tree.startup), 2 * (7 * 0.822 + 3 * 3.76), 1e-9);
  EXPECT_NEAR(Micros(tree.transfer), 1e6 * 2 / 400, 1e-6);
  // Each of a pair of nodes sends the message once; here through one NIC.
  EXPECT_NEAR(Micros(NeutralCost({2, 1, 1}, Op::kAllReduce, "tree", "LL", GB(1)).transfer), 1e6 / 50, 1e-6);
}

TEST(Communicator, TheSwitchReducesWhatEachRankSendsOnce) {
  EXPECT_NEAR(Micros(NeutralCost({8}, Op::kAllReduce, "nvls", "Simple", GB(1)).time()), 0.822 + 1e6 * 9 / 8 / 450,
              1e-6);
}

TEST(Communicator, OffersWhatTheHardwareAllows) {
  const hardware::System h100 = Preset("hgx-h100");
  EXPECT_EQ(Algorithms(On(h100, {4})), Names({"ring"}));
  EXPECT_EQ(Algorithms(On(h100, {8})), Names({"ring", "nvls"}));
  EXPECT_EQ(Algorithms(On(h100, {16})), Names({"ring", "tree", "nvls_tree"}));
  EXPECT_EQ(Algorithms(On(h100, {4, 8}), Op::kAllGather), Names({"ring", "pat"}));
  EXPECT_EQ(Algorithms(On(Preset("hgx-a100"), {16})), Names({"ring", "tree"}));
  EXPECT_EQ(Algorithms(On(Preset("hgx-a100", {"leaf.switch_reduction=true"}), {32})),
            Names({"ring", "tree", "collnet"}));
  EXPECT_EQ(Algorithms(On(Preset("gb200-nvl72"), {72})), Names({"ring", "nvls"}));
  for (const Cost& cost : On(Preset("pcie-l40s"), {8}).Choices(Op::kAllReduce, MiB(1)))
    EXPECT_NE(cost.protocol, "LL128");
}

TEST(Communicator, EnginesUseTheirOwnAllReduceWithinItsLimits) {
  const hardware::System a100 = Preset("hgx-a100");
  const Names own = {"ring", "one_shot", "two_shot"};
  EXPECT_EQ(Algorithms(On(a100, {8}, Library::kVllm), Op::kAllReduce, MiB(8)), own);
  EXPECT_EQ(Algorithms(On(a100, {8}, Library::kVllm), Op::kAllReduce, MiB(9)), Names({"ring"}));
  EXPECT_EQ(Algorithms(On(a100, {3}, Library::kSglang)), own);
  EXPECT_EQ(Algorithms(On(a100, {3}, Library::kVllm)), Names({"ring"}));
  EXPECT_EQ(Algorithms(On(a100, {6}, Library::kTrtllm)), Names({"ring"}));
  EXPECT_EQ(Algorithms(On(a100, {16}, Library::kVllm)), Names({"ring", "tree"}));
  EXPECT_EQ(Algorithms(On(Preset("pcie-l40s"), {2}, Library::kVllm)), own);
  EXPECT_EQ(Algorithms(On(Preset("pcie-l40s"), {4}, Library::kVllm)), Names({"ring"}));
  const hardware::System rack = Preset("gb200-nvl72");
  EXPECT_EQ(On(rack, {8}, Library::kTrtllm).Price(Op::kAllReduce, KiB(16)).algorithm, "one_shot");
  EXPECT_EQ(Judged(rack, 8, Op::kAllReduce, Library::kTrtllm).basis, evidence::Basis::kExtrapolated);
  EXPECT_EQ(Algorithms(On(rack, {8}, Library::kVllm)), Algorithms(On(rack, {8})));
  EXPECT_LT(On(a100, {8}, Library::kVllm).Price(Op::kAllReduce, KiB(16)).time() * 2,
            On(a100, {8}).Price(Op::kAllReduce, KiB(16)).time());
}

TEST(Communicator, RatesFollowTheLinksInUse) {
  const hardware::System h100 = Preset("hgx-h100");
  const double full = Plateau(h100, {32}, Op::kAllGather);
  EXPECT_NEAR(Plateau(h100, {.ranks = 8, .per_node = 2}, Op::kAllGather) / full, 2.0 / 8, 0.01);
  EXPECT_NEAR(Plateau(h100, {4, 8}, Op::kAllGather) / full, 1.0 / 8, 0.01);
  EXPECT_NEAR(Plateau(Preset("mi300x"), {2}, Op::kBroadcast) / Plateau(Preset("mi300x"), {8}, Op::kBroadcast), 1.0 / 7,
              0.01);
  const hardware::System pcie = Preset("pcie-l40s");
  EXPECT_LT(Plateau(pcie, {8}, Op::kBroadcast), Plateau(pcie, {2}, Op::kBroadcast));
  EXPECT_LE(Plateau(pcie, {16}, Op::kBroadcast), Plateau(pcie, {8}, Op::kBroadcast) * 1.001);
}

TEST(Communicator, ATaperSlowsAllToAllFarMoreThanARing) {
  const auto slowdown = [](Group group, Op op) {
    return Plateau(Preset("hgx-h100"), group, op) /
           Plateau(Preset("hgx-h100", {"spine.oversubscription=4"}), group, op);
  };
  EXPECT_NEAR(slowdown({1024}, Op::kAllToAll), 4.0 * 768 / 1016, 0.05);
  EXPECT_NEAR(slowdown({1024}, Op::kAllGather), 1 + 3.0 / 32, 0.01);
  EXPECT_EQ(slowdown({256}, Op::kAllToAll), 1);
}

TEST(Communicator, TrafficAcrossTheSpineStillPassesTheLeaf) {
  const hardware::System system = Preset("hgx-h100", {"leaf.bandwidth=100Gb/s", "leaf.latency=20us"});
  for (const Bytes size : {Bytes(8), GiB(1)}) {
    EXPECT_EQ(On(system, {2, 256}).Price(Op::kSendRecv, size).time(),
              On(system, {2, 8}).Price(Op::kSendRecv, size).time());
  }
}

TEST(Communicator, IsCalibratedOnlyWhereSomethingLikeItWasMeasured) {
  const hardware::System h100 = Preset("hgx-h100");
  EXPECT_EQ(Judged(h100, 32).basis, Basis::kCalibrated);
  EXPECT_EQ(Judged(h100, 128).basis, Basis::kExtrapolated);
  EXPECT_EQ(Judged(h100, 8, Op::kAllToAll, Library::kSglang).basis, Basis::kExtrapolated);
  EXPECT_EQ(Judged(Preset("aws-p5"), 16, Op::kAllReduce).basis, Basis::kCalibrated);
  EXPECT_EQ(Judged(Preset("aws-p5"), 16, Op::kAllGather).basis, Basis::kExtrapolated);
  EXPECT_EQ(Judged(Preset("cloudmatrix384"), 8).basis, Basis::kExtrapolated);
  EXPECT_GT(Judged(h100, 128).Of("time_s").high, Judged(h100, 32).Of("time_s").high);
  EXPECT_LT(Judged(h100, 128).Of("time_s").low, Judged(h100, 32).Of("time_s").low);
}

void ExpectSaneTimes(const hardware::System& system, Group group) {
  const Communicator ranks = On(system, group, Library::kVllm);
  Bandwidth links;
  for (const Hop& hop : HopsOf(system, group)) links += hop.bandwidth;
  for (std::size_t index = 0; index < kOps.names.size(); ++index) {
    const auto op = static_cast<Op>(index);
    Seconds before = Microseconds(1);
    for (Bytes size(1); size < GiB(64); size *= 11) {
      const Seconds time = ranks.Price(op, size).time();
      // No rank can send or receive less than the others' shares, nor faster than all its links together.
      const bool sane = std::isfinite(time.value()) && time >= before && time > size / links * (1 - 1.0 / group.ranks);
      ASSERT_TRUE(sane) << system.name << ' ' << kOps[op] << ' ' << group.ranks << ' ' << size.value();
      before = time;
    }
  }
}

TEST(Communicator, OnEveryPresetTimeGrowsWithSizeAndNeverBeatsTheLinks) {
  for (const std::string& name : io::DataNames("systems")) {
    const hardware::System system = Preset(name);
    for (const Group group : std::vector<Group>{{2}, {7}, {8}, {9}, {73}, {4096}, {5, 3}, {16, 8}, {6, 1, 2}}) {
      ExpectSaneTimes(system, group);
    }
    EXPECT_EQ(On(system, {1}).Price(Op::kAllReduce, GiB(1)).time(), Seconds(0));
  }
}

}  // namespace
}  // namespace podplan::collective
