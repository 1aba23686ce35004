#include "flow/max_min.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace podplan::flow {
namespace {

using Flows = std::vector<std::vector<Use>>;
using Rates = std::vector<double>;

Rates Solve(MaxMinSolver& solver, const Flows& flows) {
  return solver.Solve(std::vector<Path>(flows.begin(), flows.end()));
}

Rates Solve(const std::vector<double>& capacities, const Flows& flows) {
  MaxMinSolver solver(capacities);
  return Solve(solver, flows);
}

TEST(MaxMin, FlowsShareALinkEqually) { EXPECT_EQ(Solve({12}, {{{0}}, {{0}}, {{0}}}), (Rates{4, 4, 4})); }

// The long flow gets half of the narrow link, which leaves 10 - 1 of the wide one.
TEST(MaxMin, WhatOneFlowCannotUseGoesToAnother) {
  EXPECT_EQ(Solve({2, 10}, {{{0}, {1}}, {{0}}, {{1}}}), (Rates{1, 1, 9}));
}

// Link 0 fills at 1, then link 1 at (5 - 1) / 2, then link 2 at 9 - 2.
TEST(MaxMin, BottlenecksFillInTurn) {
  EXPECT_EQ(Solve({1, 5, 9}, {{{0}, {1}}, {{1}}, {{1}, {2}}, {{2}}}), (Rates{1, 2, 2, 7}));
}

// On link 0, x / 2 + x = 6.
TEST(MaxMin, ASplitFlowTakesOnlyItsShare) { EXPECT_EQ(Solve({6, 6}, {{{0, 0.5F}, {1, 0.5F}}, {{0}}}), (Rates{4, 4})); }

TEST(MaxMin, NoFlowsHaveNoRates) { EXPECT_TRUE(Solve({1}, {}).empty()); }

Flows RandomFlows(std::mt19937& random, int resources) {
  Flows flows(1 + random() % 20);
  for (std::vector<Use>& flow : flows) {
    for (int resource = static_cast<int>(random() % resources); resource < resources; resource += 1 + random() % 6) {
      flow.push_back({resource, 1.0F / static_cast<float>(1 + random() % 3)});
    }
  }
  return flows;
}

// Rates are max-min fair exactly when they fit, and each flow is the fastest on some resource that is full.
TEST(MaxMin, EveryFlowHasABottleneck) {
  constexpr int kResources = 10;
  std::mt19937 random(1);
  std::vector<double> capacities(kResources);
  for (double& capacity : capacities) capacity = static_cast<double>(1 + random() % 8);
  MaxMinSolver solver(capacities);  // One for all, so that nothing may be left over from an earlier call.
  for (int trial = 0; trial < 300; ++trial) {
    const Flows flows = RandomFlows(random, kResources);
    const Rates rates = Solve(solver, flows);
    Rates taken(kResources), fastest(kResources);
    for (std::size_t flow = 0; flow < flows.size(); ++flow) {
      for (const auto [resource, share] : flows[flow]) {
        taken[resource] += share * rates[flow];
        fastest[resource] = std::max(fastest[resource], rates[flow]);
      }
    }
    for (int resource = 0; resource < kResources; ++resource) ASSERT_LE(taken[resource], capacities[resource] + 1e-9);
    for (std::size_t flow = 0; flow < flows.size(); ++flow) {
      const auto holds_it_back = [&](const Use& use) {
        return taken[use.resource] > capacities[use.resource] - 1e-9 && rates[flow] > fastest[use.resource] - 1e-9;
      };
      ASSERT_TRUE(std::ranges::any_of(flows[flow], holds_it_back)) << "trial " << trial;
    }
  }
}

TEST(MaxMin, TakingUpTheFillingAgainEqualsStartingAfresh) {
  std::mt19937 random(3);
  const std::vector<double> capacities = {5, 7, 7, 11, 13, 2, 9, 9};
  Flows flows(60);
  for (std::vector<Use>& path : flows) {
    const int first = static_cast<int>(random() % 4);
    path = {{first, 1}, {4 + static_cast<int>(random() % 4), first == 0 ? 0.5F : 1}};
  }
  const std::vector<Path> paths(flows.begin(), flows.end());
  MaxMinSolver resumed(capacities);
  MaxMinSolver fresh(capacities);
  resumed.Solve(paths);
  for (int left = 59; left > 0; --left) {
    resumed.Finish(left);
    const Rates rates = resumed.Solve();
    const Rates expected = fresh.Solve(std::span(paths).first(left));
    for (int flow = 0; flow < left; ++flow) ASSERT_NEAR(rates[flow], expected[flow], 1e-9) << left;
  }
}

}  // namespace
}  // namespace podplan::flow
