#include "simulate/levels.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "collective/communicator.h"
#include "fabric/designs.h"
#include "io/fabric/fabric_file.h"
#include "io/system/system_file.h"
#include "simulate/runs.h"
#include "support/errors.h"

namespace podplan::simulate {
namespace {

using fabric::DesignRequest;
using fabric::Topology;

hardware::System With(const std::string& preset, const DesignRequest& request) {
  return WithFabric(io::PresetSystem(preset), test::Built(request).graph, "f.yaml");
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
  EXPECT_EQ(Levels(WithFabric(io::PresetSystem("hgx-h100"), graph, "f.yaml")), "node 8 450 1; leaf 16 5 1; ");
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

TEST(Levels, RefuseAFabricThatAddsNothing) {
  EXPECT_EQ(test::ErrorOf([] { With("gb200-nvl72", {.gpus = 64, .radix = 64}); }),
            "f.yaml: this fabric joins no more GPUs than the 72 that gb200-nvl72 joins without it.");
}

}  // namespace
}  // namespace podplan::simulate
