#include "simulate/levels.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "collective/communicator.h"
#include "fabric/designs.h"
#include "fabric/failures.h"
#include "io/fabric/fabric_file.h"
#include "io/system/system_file.h"
#include "simulate/runs.h"
#include "support/errors.h"

namespace podplan::simulate {
namespace {

using fabric::DesignRequest;
using fabric::Topology;

hardware::System With(const std::string& preset, const fabric::Graph& graph) {
  return WithFabric(io::PresetSystem(preset), graph, ReachOf(graph), "f.yaml");
}

hardware::System With(const std::string& preset, const DesignRequest& request) {
  return With(preset, test::Built(request).graph);
}

// 16 nodes on 8 rails. A leaf has 8 nodes and 2 uplinks, one to each spine.
fabric::Graph TaperedRails() {
  return test::Built({.topology = Topology::kRail,
                      .gpus = 128,
                      .gpus_per_node = 8,
                      .radix = 16,
                      .leaf_taper = 4,
                      .scale_up = test::kNvlink})
      .graph;
}

// Each level as NAME GPUS GB/S TAPER.
std::string Levels(const hardware::System& system) {
  std::string text;
  for (const hardware::Level& level : system.levels) {
    text += fmt::format("{} {} {:g} {:g}; ", level.name, level.gpus.value_or(0), level.bandwidth / GBps(1),
                        level.oversubscription);
  }
  return text;
}

TEST(Levels, EachTierBecomesALevel) {
  EXPECT_EQ(Levels(With("hgx-h100", {.gpus = 768, .gpus_per_node = 8, .radix = 64, .leaf_taper = 3})),
            "node 8 450 1; leaf 48 50 1; spine 768 50 3; ");
  EXPECT_EQ(Levels(With("hgx-h100", {.gpus = 1024, .gpus_per_node = 8, .radix = 16, .port = GBps(25)})),
            "node 8 450 1; spine 64 25 1; core 1024 25 1; ");  // A leaf joins no more than a node does.
}

TEST(Levels, ARailsLeafStandsForAllTheRails) {
  DesignRequest request{.topology = Topology::kRail, .gpus = 1024, .gpus_per_node = 8, .radix = 64, .leaf_taper = 2};
  request.scale_up = test::kNvlink;
  EXPECT_EQ(Levels(With("hgx-h100", request)), "node 8 450 1; leaf 256 50 1; spine 1024 50 2; ");
  request = {
      .topology = Topology::kRailOnly, .gpus = 72 * 8, .gpus_per_node = 4, .radix = 8, .scale_up = {{72, GBps(900)}}};
  EXPECT_EQ(With("gb200-nvl72", request).MostGpus(), 72 * 8);
}

TEST(Levels, ARackThatStraddlesTwoLeavesDoesNotStandInForTheSpine) {
  // A rail's first leaf has 56 nodes: three racks, and two nodes of the fourth.
  const fabric::Graph graph = test::Built({.topology = Topology::kRail,
                                           .gpus = 288,
                                           .gpus_per_node = 4,
                                           .radix = 64,
                                           .leaf_taper = 7,
                                           .scale_up = {{72, GBps(900)}}})
                                  .graph;
  EXPECT_EQ(With("gb200-nvl72", graph).MostGpus(), 288);
  EXPECT_EQ(With("gb200-nvl72", WithFailures(graph, {"spine0"}, "--fail")).MostGpus(), 216);
}

TEST(Levels, GpusThatShareANicEachGetAPartOfIt) {
  const fabric::Graph graph = io::ParseFabric(R"(
format: 1
hosts: [{names: "n[0-1]", gpus: 8}]
tiers: [nic, leaf]
switches: [{names: "nic[0-1]", tier: nic}, {names: top, tier: leaf}]
links:
  - {from: nic0, to: "n0/[0-7]", rate: 40 GB/s}
  - {from: nic1, to: "n1/[0-7]", rate: 40 GB/s}
  - {from: top, to: "nic[0-1]", rate: 40 GB/s}
)",
                                              "f.yaml");
  EXPECT_EQ(Levels(With("hgx-h100", graph)), "node 8 450 1; leaf 16 5 1; ");
}

TEST(Levels, ASupernodeReplacesTheScaleUpLevels) {
  const hardware::System system = With("hgx-h100", {.topology = Topology::kSupernode,
                                                    .gpus = 256,
                                                    .gpus_per_node = 8,
                                                    .radix = 64,
                                                    .port = GBps(25),
                                                    .leaf_taper = 2,
                                                    .gpu_links = 18});
  EXPECT_TRUE(Levels(system).starts_with("first 8 450 1; second 256 450 2; leaf ")) << Levels(system);
  EXPECT_EQ(system.basis, evidence::Basis::kExtrapolated);
}

TEST(Levels, PriceAnAllToAllAsTheSimulatorDoes) {
  const DesignRequest requests[] = {
      {.gpus = 96, .gpus_per_node = 8, .radix = 32, .leaf_taper = 3, .scale_up = test::kNvlink},
      {.topology = Topology::kRail,
       .gpus = 256,
       .gpus_per_node = 8,
       .radix = 20,
       .leaf_taper = 4,
       .scale_up = test::kNvlink},
      {.topology = Topology::kRailOnly, .gpus = 64, .gpus_per_node = 8, .radix = 8, .scale_up = test::kNvlink},
      {.topology = Topology::kTorus, .gpus = 128, .dims = {4, 4, 8}}};
  for (const DesignRequest& request : requests) {
    const fabric::Graph graph = test::Built(request).graph;
    const auto jobs = test::Jobs(graph, collective::Op::kAllToAll, collective::Algorithm::kDirect, GiB(8));
    const collective::Communicator all(With("hgx-h100", request), {request.gpus}, {}, nullptr);
    EXPECT_NEAR(all.Price(jobs[0].op, jobs[0].size).time() / Simulate(Network(graph, {}), jobs, {}).time, 1, 0.01)
        << graph.name;
  }
}

TEST(Levels, EachTierAddsTwoHops) {
  const hardware::System tree = With("hgx-h100", {.gpus = 4096, .gpus_per_node = 8, .radix = 64});
  EXPECT_NEAR(tree.levels[1].latency / Microseconds(1), 3.76, 1e-9);
  EXPECT_NEAR(tree.levels[2].latency / Microseconds(1), 3.76 + 2 * 0.45, 1e-9);
  EXPECT_NEAR(tree.levels[3].latency / Microseconds(1), 3.76 + 4 * 0.45, 1e-9);
  const hardware::System grown = hardware::WithScaleUpDomain(io::PresetSystem("gb200-nvl72"), 288);
  EXPECT_TRUE(Levels(grown).starts_with("rack 72 900 1; rack_tier2 288 900 1; leaf "));
  EXPECT_NEAR(grown.levels[1].latency / Microseconds(1), 0.822 + 2 * 0.375, 1e-9);
}

TEST(Levels, TheWeakestNodeOrLeafSetsThePace) {
  const auto without = [](const std::string& failure) { return WithFailures(TaperedRails(), {failure}, "--fail"); };
  EXPECT_EQ(Levels(With("hgx-h100", TaperedRails())), "node 8 450 1; leaf 64 50 1; spine 128 50 4; ");
  EXPECT_TRUE(ReachOf(TaperedRails()).weak_spots.empty());
  // Seven NICs of eight carry the node's traffic.
  EXPECT_EQ(Levels(With("hgx-h100", without("node3/0"))), "node 8 450 1; leaf 64 43.75 1; spine 128 43.75 4; ");
  EXPECT_EQ(ReachOf(without("node3/0")).weak_spots.at(0).name, "node3");
  EXPECT_EQ(Levels(With("hgx-h100", without("leaf9:spine0"))), "node 8 450 1; leaf 64 50 1; spine 128 50 8; ");
  EXPECT_EQ(ReachOf(without("leaf9:spine0")).weak_spots.at(0).name, "leaf9");
  EXPECT_EQ(With("hgx-h100", without("node3/[0-7]")).MostGpus(), 120);
  EXPECT_EQ(ReachOf(without("node3/[0-7]")).stranded, std::vector{3});

  fabric::Graph slow = TaperedRails();
  slow.links.front().rate /= 2;
  EXPECT_EQ(Levels(With("hgx-h100", slow)), "node 8 450 1; leaf 64 25 1; spine 128 25 2; ");
}

// Of the 120 GPUs outside a node, 64 are beyond its leaves.
TEST(Levels, AScatteredJobMeetsTheTaperAsSoonAsItLeavesANode) {
  const fabric::Graph graph = TaperedRails();
  const hardware::System system =
      OnFabric(io::PresetSystem("hgx-h100"), graph, ReachOf(graph), {Placement::kScattered}, "f.yaml");
  ASSERT_EQ(system.levels.size(), 2);
  EXPECT_NEAR(system.levels[1].oversubscription, 4.0 * 64 / 120, 1e-9);
}

TEST(Levels, PriceScatteredAndHashedExchangesNearTheSimulator) {
  const fabric::Graph graph =
      test::Built({.gpus = 256, .gpus_per_node = 8, .radix = 32, .leaf_taper = 3, .scale_up = test::kNvlink}).graph;
  const auto jobs =
      test::Jobs(graph, collective::Op::kAllToAll, collective::Algorithm::kDirect, GiB(8), 8, Placement::kScattered);
  for (const Routing routing : {Routing::kSpray, Routing::kEcmp}) {
    const hardware::System system =
        OnFabric(io::PresetSystem("hgx-h100"), graph, ReachOf(graph), {Placement::kScattered, routing}, "f.yaml");
    const Seconds priced = collective::Communicator(system, {32}, {}, nullptr).Price(jobs[0].op, jobs[0].size).time();
    EXPECT_NEAR(priced / Simulate(Network(graph, {}), jobs, {routing}).time, 1, 0.1);
  }
}

// The mean of the larger of two Poisson counts of mean 1 is 1 + e^-2 (I0(2) + I1(2)).
TEST(Levels, HashingFillsCablesUnevenly) {
  EXPECT_NEAR(HashImbalance(2, 2), 1.52378, 1e-5);
  EXPECT_NEAR(HashImbalance(1e5, 2), 1, 0.01);
}

TEST(Levels, RefuseAFabricThatAddsNothing) {
  EXPECT_EQ(test::ErrorOf([] { With("gb200-nvl72", {.gpus = 64, .radix = 64}); }),
            "f.yaml: this fabric joins no more GPUs than the 72 that gb200-nvl72 joins without it.");
}

}  // namespace
}  // namespace podplan::simulate
