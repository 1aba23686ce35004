#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "io/data.h"
#include "io/model/model_source.h"
#include "io/system/system_file.h"
#include "plan/cluster/first_true.h"
#include "plan/cluster/market.h"
#include "plan/cluster/ownership.h"
#include "plan/fabric/ranking.h"

namespace podplan::plan {
namespace {

using fabric::Topology;

model::Model Preset(const std::string& name) { return io::LoadModel(name, io::MemoryFiles()); }

ClusterJob TrainingJobOf(int batch) {
  return {"training", TrainingQuestion{.model = Preset("Llama-3.1-8B"),
                                       .job = {.seq = 2048, .global_batch = batch},
                                       .pins = {.cp = 1},
                                       .constants = &io::Calibration("training"),
                                       .collective_constants = &io::Calibration("collective")}};
}

ClusterJob ServingJobOf() {
  return {"serving",
          ServingQuestion{
              {.model = Preset("Llama-3.1-8B"), .workload = {1000, 200}, .mode = Mode::kAggregated, .pins = {.pp = 1}},
              {.tpot = Milliseconds(20)}}};
}

// Switches of 16 ports, so that even a few nodes take two tiers, at prices that make the taper matter.
ClusterQuestion SmallQuestion(std::vector<ClusterJob> jobs) {
  return {
      .jobs = std::move(jobs),
      .offers = {{io::PresetSystem("hgx-h100"), 1000}},
      .facility = {1.25},
      .catalogue = {.switches = {{.name = "chip", .port = GBps(50), .ports = 16, .watts = Watts(300), .price = 900}},
                    .cables = {{.name = "fibre", .port = GBps(50), .watts = Watts(10), .price = 40}}},
      .topologies = {Topology::kRail, Topology::kFatTree},
      .tapers = {1, 3}};
}

struct Tried {
  Purchase purchase;
  double tokens_per_s = 0;
};

// Every network at every size, with a whole search of the planner in every case.
std::vector<Tried> EveryCluster(const ClusterQuestion& question, int most_gpus) {
  const Machine machine = MachinesOf(question).front();
  const ModelJob& job = question.jobs.front().job;
  const Planner planner = [&](const hardware::System& system, int gpus) { return BestFigures(job, system, gpus); };
  std::vector<Tried> all;
  for (const Network& network : NetworksFor(question, machine)) {
    for (int gpus = 8; gpus <= most_gpus; gpus += 8) {
      Tried tried{Build(question, machine, network, gpus).value(), 1e300};
      for (const FabricCase& one : CasesOf(tried.purchase, {})) {
        tried.tokens_per_s = std::min(tried.tokens_per_s, FiguresIn(one, job, gpus, planner).score);
      }
      all.push_back(std::move(tried));
    }
  }
  return all;
}

TEST(ClusterSearch, EqualsBruteForce) {
  for (const ClusterJob& job : {TrainingJobOf(48), ServingJobOf()}) {
    const ClusterQuestion question = SmallQuestion({job});
    const std::vector<Tried> all = EveryCluster(question, 48);
    Market market(question, {});
    for (const Tried& limit : all) {
      double fastest = 0;
      double cheapest = limit.purchase.cost;
      const double need = 0.999 * limit.tokens_per_s;
      for (const Tried& one : all) {
        if (one.purchase.cost <= limit.purchase.cost) fastest = std::max(fastest, one.tokens_per_s);
        if (one.tokens_per_s >= need) cheapest = std::min(cheapest, one.purchase.cost);
      }
      SCOPED_TRACE(job.name + " " + std::to_string(limit.purchase.gpus) + " " + limit.purchase.NetworkName());
      EXPECT_NEAR(market.Best({.budget = limit.purchase.cost, .gpus = 48}, {Claim()}).at(0).yield.score / fastest, 1,
                  2e-3);
      EXPECT_EQ(market.Best({.gpus = 48}, {Claim{need}}).at(0).purchase.cost, cheapest);
    }
  }
}

TEST(ClusterSearch, MoreMoneyOrPowerNeverGivesAWorseCluster) {
  ClusterQuestion question = SmallQuestion({TrainingJobOf(96), ServingJobOf()});
  question.jobs[0].claim.weight = 2;
  question.offers.push_back({io::PresetSystem("hgx-b200"), 1900});
  question.most_slowdown = 0.02;
  Market market(question, {});
  Random random(7);
  Limits limits{10'000, Watts(20e3)};
  double before = 0;
  for (int step = 0; step < 40; ++step) {
    *limits.budget *= step % 2 == 0 ? 1 + 0.25 * random.Uniform() : 1;
    *limits.power *= step % 2 == 1 ? 1 + 0.25 * random.Uniform() : 1;
    const std::vector<Cluster> best = market.Best(limits, question.Claims());
    const double score = best.empty() ? 0 : best.front().yield.score;
    EXPECT_GE(score, before) << step;
    for (const Cluster& cluster : best) EXPECT_FALSE(BrokenLimit(cluster.purchase, limits));
    before = score;
  }
  EXPECT_GT(before, 0);
}

TEST(ClusterSearch, EveryIdleNodeIsASpareSoMoreNodesNeverSlowARun) {
  ModelJob job = TrainingJobOf(32).job;
  std::get<TrainingQuestion>(job).run = {.tokens = 1e12, .reliability = training::Reliability{.mtbf = Hours(4000)}};
  const hardware::System system = io::PresetSystem("hgx-h100");
  double before = 0;
  for (int gpus = 8; gpus <= 120; gpus += 8) {
    const JobFigures figures = BestFigures(job, system, gpus);
    EXPECT_GE(figures.score, before * 0.998) << gpus;
    EXPECT_EQ(figures.goodput().value().spare_nodes, system.Nodes(gpus) - system.Nodes(figures.gpus)) << gpus;
    before = figures.score;
  }
}

TEST(ClusterSearch, TheSlowdownAllowsACheaperSystemAndElectricityCounts) {
  ClusterQuestion question = SmallQuestion({TrainingJobOf(48)});
  question.offers.push_back({io::PresetSystem("hgx-b200"), 1100});
  const auto chosen = [&](const Limits& limits, const Claim& claim) {
    return Market(question, {}).Best(limits, {claim}).at(0).purchase.machine.system.name;
  };
  EXPECT_EQ(chosen({.gpus = 8}, {}), "hgx-b200");
  question.most_slowdown = 3;
  EXPECT_EQ(chosen({.gpus = 8}, {}), "hgx-h100");
  question.offers.back().gpu_price = 900;
  EXPECT_EQ(chosen({}, {.need = 1}), "hgx-b200");
  question.tenure.power_price = 1;  // A B200 server draws 4 kW more.
  EXPECT_EQ(chosen({}, {.need = 1}), "hgx-h100");
}

TEST(ClusterSearch, ANeedIsMetFirstAndTheRestIsSharedByWeight) {
  ClusterQuestion question = SmallQuestion({ServingJobOf(), ServingJobOf(), ServingJobOf()});
  ClusterSearch search(question, MachinesOf(question).front());
  const double one_node = BestFigures(question.jobs[0].job, question.offers[0].system, 8).score;
  const Cluster cluster = search.Fastest({.gpus = 80}, {{1.5 * one_node}, {.weight = 3}, {.weight = 1}}).value();
  EXPECT_EQ(cluster.yield.jobs[0].gpus, 16);
  EXPECT_EQ(cluster.yield.jobs[1].gpus, 48);
  EXPECT_EQ(cluster.yield.jobs[2].gpus, 16);
  EXPECT_NEAR(cluster.yield.score / one_node, std::pow(6, 0.75) * std::pow(2, 0.25), 0.1);
}

// Four nodes on a fat tree: 4 leaves, 2 spines, and 32 cables at each tier.
TEST(ClusterSearch, AJobWhoseNeedIsMetDoesNotWidenATie) {
  const ClusterQuestion question = SmallQuestion({TrainingJobOf(96), ServingJobOf()});
  JobMix mix(question.jobs, question.offers.front().system);
  const Yield yield = mix.On(mix.perfect(), 32, std::vector<Claim>{{}, {.need = 100}}, Effort::kExact);
  EXPECT_EQ(yield.AsContender().spread.high, yield.jobs.at(0).worst().spread.high);
  EXPECT_EQ(yield.AsContender().spread.low, yield.jobs.at(0).worst().spread.low);
}

TEST(ClusterPurchase, AddsUpItsPartsPowerAndYears) {
  ClusterQuestion question = SmallQuestion({ServingJobOf()});
  question.facility.rack = Watts(25e3);
  question.tenure = {2, 0.5, 0.1};
  const Machine machine = MachinesOf(question).front();
  const Purchase purchase = Build(question, machine, {Topology::kFatTree, question.catalogue.switches[0]}, 32).value();
  EXPECT_EQ(purchase.cost, 32 * 1000 + 6 * 900 + 64 * 40);
  EXPECT_NEAR(purchase.watts.value(), 1.25 * (4 * 10'200 + 6 * 300 + 64 * 10), 1e-6);
  EXPECT_EQ(purchase.server_racks, 2);
  EXPECT_EQ(purchase.network_racks, 1);

  const Cluster cluster{purchase, {.jobs = {{32, {{Strain::kPacked, {{.score = 1e4}}}}}}}};
  const Ownership ownership = OwnershipOf(question, cluster);
  const double hours = 2 * 365.25 * 24;
  EXPECT_NEAR(ownership.total, purchase.cost + 54.05 * hours * 0.1, 1e-6);
  EXPECT_NEAR(ownership.per_gpu_hour, ownership.total / (32 * hours / 2), 1e-9);
  EXPECT_NEAR(ownership.jobs[0].per_million_tokens, ownership.total / (1e4 * 3600 * hours / 2 / 1e6), 1e-9);
}

TEST(ClusterSearch, FindsTheFirstTrueFromAnyGuess) {
  for (int first = 0; first <= 12; ++first) {
    for (int guess = -1; guess <= 12; ++guess) {
      EXPECT_EQ(FirstTrue(1, 10, guess, [&](int value) { return value >= first; }),
                first > 10 ? std::nullopt : std::optional(std::max(1, first)));
    }
  }
}

}  // namespace
}  // namespace podplan::plan
