#include "simulate/simulate.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "fabric/designs.h"
#include "fabric/failures.h"
#include "fabric/parts.h"
#include "simulate/runs.h"

namespace podplan::simulate {
namespace {

using collective::Algorithm;
using collective::Op;
using fabric::Graph;
using fabric::Topology;
using test::Between;
using test::Built;
using test::Jobs;

// Ports carry 50 GB/s, so a gigabyte takes 20 ms.
double Ms(Seconds time) { return time / Milliseconds(1); }

Simulation Timed(const Graph& graph, const std::vector<Job>& jobs, const Options& options = {},
                 LinkModels models = {}) {
  return Simulate(Network(graph, models), jobs, options);
}

// Four leaves of four GPUs, with one uplink to each of two spines.
Graph Tapered() { return Built({.gpus = 16, .radix = 6, .leaf_taper = 2}).graph; }

// Four nodes of eight.
Graph Rails(Topology topology) {
  return Built({.topology = topology, .gpus = 32, .gpus_per_node = 8, .radix = 8, .scale_up = test::kNvlink}).graph;
}

TEST(Simulate, ARingPaysLatencyAndTransferInEachRound) {
  const Graph graph = Tapered();
  const Simulation run =
      Timed(graph, Jobs(graph, Op::kAllReduce, Algorithm::kRing, GB(16)), {}, {.fabric = {0.8, Milliseconds(1)}});
  EXPECT_EQ(run.jobs[0].rounds, 30);
  EXPECT_NEAR(Ms(run.time), 30 * (1 + 20 / 0.8), 1e-9);
  EXPECT_EQ(run.flows, 2 * 16);  // Each pass is routed once.
}

// A leaf sends 4 x 12 gigabytes through two uplinks.
TEST(Simulate, AnAllToAllQueuesAtTheUplinks) {
  const Graph graph = Tapered();
  const std::vector<Job> jobs = Jobs(graph, Op::kAllToAll, Algorithm::kDirect, GB(16));
  const Simulation sprayed = Timed(graph, jobs);
  EXPECT_NEAR(Ms(sprayed.time), 48 * 20 / 2.0, 1e-9);
  EXPECT_NEAR(Ms(sprayed.lower_bound), Ms(sprayed.time), 1e-9);
  EXPECT_EQ(sprayed.tightest_cut.name, "leaf");
  const Simulation hashed = Timed(graph, jobs, {Routing::kEcmp, 1});
  EXPECT_GT(hashed.time, sprayed.time);
  EXPECT_EQ(hashed.time, Timed(graph, jobs, {Routing::kEcmp, 1}).time);
  EXPECT_NE(hashed.carried, Timed(graph, jobs, {Routing::kEcmp, 2}).carried);
}

TEST(Simulate, TrafficGoesRoundFailures) {
  const Graph whole = Tapered();
  const std::vector<Job> jobs = Jobs(whole, Op::kAllToAll, Algorithm::kDirect, GB(16));
  for (const char* failure : {"spine0", "leaf2:spine1"}) {
    EXPECT_NEAR(Ms(Timed(WithFailures(whole, {failure}, "--fail"), jobs).time), 48 * 20, 1e-9) << failure;
  }
  EXPECT_TRUE(Timed(WithFailures(whole, {"spine[0-1]"}, "--fail"), jobs).unreachable);
  EXPECT_TRUE(Timed(WithFailures(whole, {"node3/0"}, "--fail"), jobs).unreachable);
}

// Each NIC sends 24 gigabytes whether or not the rails are joined. A node that has lost one sends through the other 7.
TEST(Simulate, TrafficChangesRailsOverTheScaleUpLink) {
  for (const Topology topology : {Topology::kRail, Topology::kRailOnly}) {
    const Graph graph = Rails(topology);
    const std::vector<Job> jobs = Jobs(graph, Op::kAllToAll, Algorithm::kDirect, GB(32));
    EXPECT_NEAR(Ms(Timed(graph, jobs).time), 24 * 20, 1e-9);
    const Simulation damaged = Timed(WithFailures(graph, {"node1/3"}, "--fail"), jobs);
    EXPECT_NEAR(Ms(damaged.lower_bound), 8 * 24 * 20 / 7.0, 1e-9);
    EXPECT_GE(damaged.time, damaged.lower_bound);
  }
}

// 14 rounds of an eighth inside the nodes, and 6 of a thirty-second along the rails.
TEST(Simulate, AHierarchicalAllReduceUsesEveryRail) {
  const Graph graph = Rails(Topology::kRail);
  const Simulation run = Timed(graph, Jobs(graph, Op::kAllReduce, Algorithm::kHierarchical, GB(32)));
  EXPECT_NEAR(Ms(run.time), 14 * 4 / 0.45 + 6 * 20, 1e-9);
}

// 32 x 32 gigabytes cross the 32 links of the bisection.
TEST(Simulate, ATorusIsHeldUpAtItsMiddle) {
  const Graph graph = Built({.topology = Topology::kTorus, .gpus = 64, .dims = {4, 4, 4}}).graph;
  const Simulation run = Timed(graph, Jobs(graph, Op::kAllToAll, Algorithm::kDirect, GB(64)));
  EXPECT_NEAR(Ms(run.time), 32 * 20, 1e-9);
  EXPECT_NEAR(Ms(run.lower_bound), 32 * 20, 1e-9);
}

// A GPU has 3 links to one plane and 2 to the other. Each node sends 4 x 12 gigabytes through its 10 uplinks.
TEST(Simulate, SprayingFillsUnequalPlanesEvenly) {
  const Graph graph = Built({.topology = Topology::kSupernode,
                             .gpus = 16,
                             .gpus_per_node = 4,
                             .radix = 18,
                             .leaf_taper = 2,
                             .tiers = 2,
                             .gpu_links = 5})
                          .graph;
  EXPECT_NEAR(Ms(Timed(graph, Jobs(graph, Op::kAllToAll, Algorithm::kDirect, GB(16))).time), 48 * 20 / 10.0, 1e-9);
}

// Both cross the one uplink of two leaves. They share it until the smaller ends, and then the larger has it alone.
TEST(Simulate, AJobSpeedsUpWhenAnotherEnds) {
  const Graph graph = Built({.gpus = 4, .radix = 3, .leaf_taper = 2}).graph;
  const Simulation run = Timed(
      graph, {{Op::kSendRecv, Algorithm::kDirect, GB(1), {0, 2}}, {Op::kSendRecv, Algorithm::kDirect, GB(3), {1, 3}}});
  EXPECT_TRUE(run.shared);
  EXPECT_NEAR(Ms(run.jobs[0].alone), 20, 1e-9);
  EXPECT_NEAR(Ms(run.jobs[0].time), 40, 1e-9);
  EXPECT_NEAR(Ms(run.jobs[1].time), 40 + 40, 1e-9);
  EXPECT_NEAR(Ms(run.lower_bound), 80, 1e-9);
}

TEST(Simulate, OnlyScatteredJobsMeetAtTheUplinks) {
  const Graph graph = Tapered();
  const auto run = [&](Placement placement) {
    return Timed(graph, Jobs(graph, Op::kAllToAll, Algorithm::kDirect, GB(4), 4, placement));
  };
  EXPECT_FALSE(run(Placement::kPacked).shared);
  EXPECT_NEAR(Ms(run(Placement::kPacked).time), 3 * 20, 1e-9);
  EXPECT_GT(Ms(run(Placement::kScattered).time), 1.2 * 3 * 20);
}

TEST(Simulate, ProgressRisesToTheEnd) {
  const Graph graph = Tapered();
  for (const int count : {1, 2}) {
    std::vector<double> shown;
    Timed(graph, Jobs(graph, Op::kAllReduce, Algorithm::kRing, GB(1), count, Placement::kScattered),
          {.progress = [&](double done) { shown.push_back(done); }});
    ASSERT_GT(shown.size(), 1);
    EXPECT_TRUE(std::ranges::is_sorted(shown, [](double a, double b) { return a < b - 1e-9; }));
    EXPECT_NEAR(shown.back(), 1, 1e-9);
  }
}

std::vector<Job> RandomJobs(std::mt19937& random, const Graph& graph) {
  const int count = Between(random, 1, std::min(3, graph.gpus() / 2));
  std::vector<Job> jobs = Jobs(graph, {}, {}, {}, count, static_cast<Placement>(Between(random, 0, 1)), random());
  for (Job& job : jobs) {
    job.size = KiB(1 << Between(random, 0, 20));
    do {
      job.op = static_cast<Op>(Between(random, 0, std::ssize(collective::kOps.names) - 1));
      job.algorithm = static_cast<Algorithm>(Between(random, 0, std::ssize(collective::kAlgorithms.names) - 1));
    } while (!Applies(job.op, job.algorithm, job.shape()));
  }
  return jobs;
}

// Over every topology, collective, algorithm, routing and placement, with and without failures and merged rounds.
TEST(Simulate, IsNeverFasterThanItsBound) {
  std::mt19937 random(1);
  int shared = 0;
  for (int trial = 0; trial < 300; ++trial) {
    SCOPED_TRACE(trial);
    const Graph whole = test::RandomDesign(random, 32).graph;
    const int failures = Between(random, 0, 2) == 0 ? 1 : 0;
    const Graph graph = WithRandomFailures(whole, failures, random(), "--fail-cables");
    const Network network(graph, {{0.9, Microseconds(4)}, {0.8, Microseconds(1)}});
    Options options{static_cast<Routing>(Between(random, 0, 1)), random()};
    if (trial % 2 == 0) options.flow_budget = 100;
    const Simulation run = Simulate(network, RandomJobs(random, graph), options);
    if (run.unreachable) {
      EXPECT_EQ(failures, 1);
      continue;
    }
    shared += run.shared ? 1 : 0;
    EXPECT_GT(run.lower_bound, Seconds());
    EXPECT_GE(run.time, run.lower_bound);
    for (const JobTime& job : run.jobs) {
      EXPECT_GE(job.time, job.alone);
      EXPECT_GE(job.alone, job.lower_bound);
    }
    for (std::size_t arc = 0; arc < run.carried.size(); ++arc) {
      ASSERT_LE(run.carried[arc].value(), network.capacities()[arc] * run.time.value() * (1 + 1e-6));
    }
  }
  EXPECT_GT(shared, 50);
}

// What enters a switch leaves it, and the GPUs' links carry at least what the schedule sends.
TEST(Simulate, LosesNoBytes) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 100; ++trial) {
    SCOPED_TRACE(trial);
    const Graph graph = test::RandomDesign(random, 24).graph;
    const Network network(graph, {});
    const Simulation run = Simulate(network, Jobs(graph, Op::kReduce, Algorithm::kDirect, Bytes(1)),
                                    {static_cast<Routing>(trial % 2), random()});
    for (int vertex = 0; vertex < graph.vertices(); ++vertex) {
      Bytes gained;
      for (const Network::Port& port : network.Ports(vertex))
        gained += run.carried[port.arc ^ 1] - run.carried[port.arc];
      if (graph.scale_up && graph.IsGpu(vertex)) {
        gained += run.carried[network.ScaleUpIn(vertex)] - run.carried[network.ScaleUpOut(vertex)];
      }
      ASSERT_NEAR(gained.value(), vertex == 0 ? graph.gpus() - 1 : graph.IsGpu(vertex) ? -1 : 0, 1e-9);
    }
  }
}

TEST(Simulate, ItsApproximationsStayNearTheExactRun) {
  const Graph graph = Built({.gpus = 48, .radix = 12, .leaf_taper = 2}).graph;
  const Network network(graph, {.fabric = {1, Microseconds(4)}});
  for (const auto& [op, algorithm] :
       {std::pair(Op::kAllToAll, Algorithm::kDirect), std::pair(Op::kAllReduce, Algorithm::kRing)}) {
    std::vector<Job> jobs = Jobs(graph, op, algorithm, GiB(1), 2, Placement::kScattered);
    jobs[1].size = MiB(300);
    const Options options{.routing = Routing::kEcmp, .flow_budget = 1500};
    const Simulation run = Simulate(network, jobs, options);
    EXPECT_EQ(run.merged_rounds > 1, algorithm == Algorithm::kRing);
    EXPECT_NEAR(run.time / Simulate(network, jobs, test::Exact(options)).time, 1, 0.02);
  }
}

TEST(Simulate, ARoundPaysForEachSwitchOnItsLongestPath) {
  const Graph graph = Tapered();
  const LinkModels models{.fabric = {1, Microseconds(3), Microseconds(0.5)}};
  const auto startup = [&](int jobs) {
    return Timed(graph, Jobs(graph, Op::kAllToAll, Algorithm::kDirect, GB(1), jobs), {}, models).jobs[0].startup;
  };
  EXPECT_DOUBLE_EQ(startup(4) / Microseconds(1), 3);
  EXPECT_DOUBLE_EQ(startup(1) / Microseconds(1), 3 + 2 * 0.5);
}

// Each GPU sends 2 x 63/64 GB, over all six of its links at once.
TEST(Simulate, ATorusReducesAlongEveryDimensionBothWays) {
  const Graph graph = Built({.topology = Topology::kTorus, .gpus = 64, .dims = {4, 4, 4}}).graph;
  std::vector<Job> jobs = Jobs(graph, Op::kAllReduce, Algorithm::kRing, GB(1));
  ChooseAlgorithm(jobs[0], graph);
  const Simulation run = Timed(graph, jobs);
  EXPECT_NEAR(Ms(run.time), 2 * 63.0 / 64 * 20 / 6, 1e-9);
  EXPECT_EQ(run.jobs[0].rounds, 2 * 3 * 3);
  EXPECT_NEAR(run.lower_bound / run.time, 1, 1e-9);
}

}  // namespace
}  // namespace podplan::simulate
