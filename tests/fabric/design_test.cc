#include "fabric/design.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "fabric/cuts.h"
#include "fabric/designs.h"
#include "fabric/parts.h"
#include "fabric/torus.h"
#include "fabric/tree.h"

namespace podplan::fabric {
namespace {

using test::Built;
using Counts = std::vector<int>;

Counts SwitchesByTier(const Parts& parts) {
  Counts counts;
  for (const TierParts& tier : parts.tiers) counts.push_back(tier.switches);
  return counts;
}

// NVIDIA's DGX SuperPOD reference architectures for H100, B200 and B300. Their node-side counts for H100 include four
// cables to the fabric managers, which are left out here.
TEST(Published, DgxSuperPods) {
  const struct {
    int radix, gpus;
    Counts switches;
    int uplinks;
  } pods[] = {{64, 248, {8, 4}, 256},
              {64, 504, {16, 8}, 512},
              {64, 760, {24, 16}, 768},
              {64, 1016, {32, 16}, 1024},
              {64, 512, {16, 8}, 512},
              {64, 1024, {32, 16}, 1024},
              {64, 2048, {64, 32}, 2048},
              {64, 4096, {128, 128, 64}, 4096},
              {64, 8192, {256, 256, 128}, 8192},
              {64, 16384, {512, 512, 256}, 16384},
              {144, 576, {8, 4}, 576},
              {144, 1152, {16, 8}, 1152},
              {144, 2304, {32, 18}, 2304},
              {144, 4608, {64, 36}, 4608},
              {144, 10368, {144, 72}, 10368}};
  for (const auto& pod : pods) {
    SCOPED_TRACE(pod.gpus);
    const Parts parts = CountParts(
        Built({.topology = Topology::kRail, .gpus = pod.gpus, .gpus_per_node = 8, .radix = pod.radix}).graph);
    EXPECT_EQ(SwitchesByTier(parts), pod.switches);
    EXPECT_EQ(parts.gpu_cables, pod.gpus);
    for (std::size_t tier = 1; tier < parts.tiers.size(); ++tier) EXPECT_EQ(parts.tiers[tier].cables_down, pod.uplinks);
  }
}

TEST(Published, Gb200Nvl72) {
  const Design rack =
      Built({.topology = Topology::kSupernode, .gpus = 72, .gpus_per_node = 4, .radix = 72, .gpu_links = 18});
  EXPECT_EQ(SwitchesByTier(CountParts(rack.graph)), Counts{18});
  EXPECT_EQ(rack.graph.links.size(), 1296);  // One from each GPU to each chip.
  EXPECT_EQ(CountParts(rack.graph).cables(), 1296);
  EXPECT_EQ(72 * rack.gpu_bandwidth, GBps(64'800));
}

// The H100 whitepaper's 57.6 TB/s is the 2,304 uplinks, half of which cross the bisection each way.
TEST(Published, DgxH100NvlinkSwitchSystem) {
  const Design pod = Built({.topology = Topology::kSupernode,
                            .gpus = 256,
                            .gpus_per_node = 8,
                            .radix = 64,
                            .port = GBps(25),
                            .leaf_taper = 2,
                            .gpu_links = 18});
  const Parts parts = CountParts(pod.graph);
  EXPECT_EQ(SwitchesByTier(parts), (Counts{128, 36}));
  EXPECT_EQ(parts.switch_cables, 32 * 72);
  EXPECT_EQ(pod.tapers, std::vector<double>{2});
  EXPECT_EQ(2 * pod.bisection, GBps(57'600));
}

TEST(Published, CloudMatrix384) {
  const Design pod = Built({.topology = Topology::kSupernode,
                            .gpus = 384,
                            .gpus_per_node = 8,
                            .radix = 48,
                            .port = GBps(28),
                            .gpu_links = 14,
                            .planes = 7});
  const Parts parts = CountParts(pod.graph);
  EXPECT_EQ(SwitchesByTier(parts), (Counts{48 * 7, 7 * 16}));
  EXPECT_EQ(parts.switch_cables, 5376);
  EXPECT_EQ(parts.tiers[1].spare_ports, 0);
  EXPECT_EQ(pod.gpu_bandwidth, GBps(392));
}

// Table 3 of "Insights into DeepSeek-V3" (arXiv 2505.09343), whose links are those between switches. It gives no unit
// prices; these two are fitted to its fat trees, so only the dragonfly's cost is a check on more than the arithmetic.
TEST(Published, DeepSeekV3Networks) {
  const Catalogue catalogue{
      .switches = {{.port = GBps(50), .ports = 64, .price = 83'000}},
      .cables = {{.port = GBps(50), .use = Product::Use::kGpu, .price = 0}, {.port = GBps(50), .price = 500}}};
  const struct {
    Topology topology;
    int endpoints, switches, links;
    double millions;
  } networks[] = {{Topology::kFatTree, 2048, 96, 2048, 9},
                  {Topology::kMultiPlane, 16'384, 768, 16'384, 72},
                  {Topology::kFatTree, 65'536, 5120, 131'072, 491},
                  {Topology::kDragonfly, 261'632, 16'352, 384'272, 1522}};
  for (const auto& network : networks) {
    SCOPED_TRACE(network.endpoints);
    const Graph graph =
        Built({.topology = network.topology, .gpus = network.endpoints, .gpus_per_node = 8, .radix = 64}).graph;
    const Parts parts = CountParts(graph);
    EXPECT_EQ(parts.switches, network.switches);
    EXPECT_EQ(parts.switch_cables, network.links);
    EXPECT_NEAR(PriceParts(graph, catalogue, nullptr).cost.value() / 1e6, network.millions, 0.02 * network.millions);
  }
}

// Each rail of 4,096 GPUs is a two-tier tree of 512, with 16 leaves and 8 spines: 40% fewer switches than the 320 of a
// rail-optimised tree, within the 38 to 77% saving of "Rail-only" (arXiv 2307.12169).
TEST(Published, RailOnlySavesATier) {
  DesignRequest request{
      .topology = Topology::kRailOnly, .gpus = 4096, .gpus_per_node = 8, .radix = 64, .scale_up = test::kNvlink};
  EXPECT_EQ(SwitchesByTier(CountParts(Built(request).graph)), (Counts{8 * 16, 8 * 8}));
  request.gpus = 256;  // Two rails of 32 share a switch.
  EXPECT_EQ(SwitchesByTier(CountParts(Built(request).graph)), Counts{4});
}

TEST(Design, ACubicTorusHasThreeLinksAGpu) {
  for (const int k : {2, 4, 6}) {
    const Design torus = Built({.topology = Topology::kTorus, .gpus = k * k * k, .dims = {k, k, k}});
    EXPECT_EQ(CountParts(torus.graph).cables(), 3 * k * k * k);
    EXPECT_EQ(torus.bisection, 2 * k * k * GBps(50));
    EXPECT_EQ(Partitions(torus.graph, false).back().parts[0].exit, torus.bisection);
  }
}

// 12 spines have the ports for 24 leaves' 32 uplinks, but 32 do not divide among 12.
TEST(Design, UplinksSpreadEvenly) { EXPECT_EQ(EvenSpread(24, 32, 64), 16); }

// A leaf has 6 down and 2 up, a spine 6 down and 2 up; 8 pods of 6 leaves hold 288 GPUs.
TEST(Design, EachTierHasItsOwnTaper) {
  const Design tree = Built({.gpus = 288, .radix = 8, .leaf_taper = 3, .spine_taper = 3});
  EXPECT_EQ(SwitchesByTier(CountParts(tree.graph)), (Counts{48, 16, 4}));
  EXPECT_EQ(tree.tapers, (std::vector<double>{3, 3}));
  EXPECT_EQ(tree.bisection, 144 * GBps(50) / 9);
  EXPECT_EQ(tree.largest_gpus, 288);
}

TEST(Design, ARailsLeafServesOneGpuOfEachNode) {
  const Graph graph = Built({.topology = Topology::kRail, .gpus = 64, .gpus_per_node = 4, .radix = 16}).graph;
  for (const Link& link : graph.links) {
    if (!graph.IsGpu(link.b)) continue;
    EXPECT_EQ(link.a - graph.gpus(), link.b / 32 * 4 + link.b % 4);
  }
}

// The longest of the shortest paths between GPUs that have one, by a search from each.
int Diameter(const Graph& graph) {
  std::vector<Counts> peers(graph.vertices());
  for (const Link& link : graph.links) {
    peers[link.a].push_back(link.b);
    peers[link.b].push_back(link.a);
  }
  int diameter = graph.switches.empty() ? 0 : 2;
  for (int gpu = 0; gpu < graph.gpus(); ++gpu) {
    Counts hops(graph.vertices(), -1), queue = {gpu};
    hops[gpu] = 0;
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const int vertex = queue[next];
      if (graph.IsGpu(vertex)) diameter = std::max(diameter, hops[vertex]);
      if (vertex != gpu && graph.IsGpu(vertex) && !graph.switches.empty()) continue;
      for (const int peer : peers[vertex]) {
        if (hops[peer] >= 0) continue;
        hops[peer] = hops[vertex] + 1;
        queue.push_back(peer);
      }
    }
  }
  return diameter;
}

void ExpectSoundWiring(const DesignRequest& request, const Graph& graph) {
  Counts down(graph.vertices()), up(graph.vertices()), ports(graph.vertices());
  std::map<int, std::set<int>> bundles;  // For each switch, the cable counts of its links up.
  for (const Link& link : graph.links) {
    for (const int end : {link.a, link.b}) ports[end] += link.cables;
    if (graph.TierOf(link.a) <= graph.TierOf(link.b)) continue;
    down[link.a] += link.cables;
    up[link.b] += link.cables;
    bundles[link.b].insert(link.cables);
  }
  for (int gpu = 0; gpu < graph.gpus() && !graph.switches.empty(); ++gpu) EXPECT_EQ(ports[gpu], request.gpu_links);
  for (int vertex = graph.gpus(); vertex < graph.vertices(); ++vertex) {
    EXPECT_LE(ports[vertex], request.radix);
    if (graph.TierOf(vertex) + 1 == std::ssize(graph.tiers)) continue;
    EXPECT_LE(down[vertex], up[vertex] * (graph.TierOf(vertex) == 0 ? request.leaf_taper : request.spine_taper));
    EXPECT_EQ(bundles[vertex].size(), 1);
  }
}

TEST(Design, WhatIsBuiltKeepsItsPromises) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 600; ++trial) {
    SCOPED_TRACE(trial);
    DesignRequest request = test::RandomRequest(random, 96);
    const auto outcome = MakeDesign(request);
    const auto* design = std::get_if<Design>(&outcome);
    if (design == nullptr) continue;
    EXPECT_EQ(design->graph.gpus(), request.gpus);
    ExpectSoundWiring(request, design->graph);
    EXPECT_EQ(design->diameter_hops, Diameter(design->graph)) << kTopologies[request.topology];
    if (!design->largest_gpus) continue;
    if (request.topology != Topology::kDragonfly) request.tiers = design->graph.tiers.size();
    request.gpus = *design->largest_gpus + request.gpus_per_node;
    EXPECT_TRUE(std::holds_alternative<Impossible>(MakeDesign(request)));
  }
}

TEST(Design, TheNearestRequestsCanBeBuilt) {
  std::mt19937 random(2);
  int impossible = 0;
  for (int trial = 0; trial < 300; ++trial) {
    SCOPED_TRACE(trial);
    const DesignRequest request = test::RandomRequest(random, 200);
    const auto outcome = MakeDesign(request);
    const auto* why = std::get_if<Impossible>(&outcome);
    if (why == nullptr) continue;
    ++impossible;
    EXPECT_FALSE(why->nearest.empty()) << why->reason;
    for (const Impossible::Changes& changes : why->nearest) {
      EXPECT_TRUE(std::holds_alternative<Design>(MakeDesign(Changed(request, changes)))) << why->reason;
    }
  }
  EXPECT_GT(impossible, 50);
}

TEST(Design, CountsATreeWithoutWiringIt) {
  std::mt19937 random(5);
  for (int draw = 0; draw < 400; ++draw) {
    DesignRequest request = test::RandomRequest(random, 96);
    if (request.topology >= Topology::kSupernode) continue;
    if (draw % 2 == 0 && request.gpu_links == 1) request.nics_per_node = test::Between(random, 1, 6);
    const auto outcome = MakeDesign(request);
    const auto* design = std::get_if<Design>(&outcome);
    const std::optional<PartTotals> wired =
        design ? std::optional<PartTotals>(CountParts(design->graph)) : std::nullopt;
    EXPECT_EQ(CountTreeDesign(request), wired) << draw;
  }
}

TEST(Design, ATorusIsKnownByItsLinks) {
  for (const std::vector<int>& dims :
       std::vector<std::vector<int>>{{2}, {5}, {2, 2, 2}, {2, 3}, {3, 3, 4}, {4, 4, 8}}) {
    const int gpus = std::reduce(dims.begin(), dims.end(), 1, std::multiplies());
    Graph graph = Built({.topology = Topology::kTorus, .gpus = gpus, .dims = dims}).graph;
    EXPECT_EQ(TorusDimensions(graph), dims);
    std::erase_if(graph.links, [](const Link& link) { return link.a + link.b == 1; });
    EXPECT_TRUE(TorusDimensions(graph).empty());
  }
}

}  // namespace
}  // namespace podplan::fabric
