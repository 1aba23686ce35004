#include "plan/serving/search.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "plan/serving/changes.h"
#include "plan/serving/splits.h"
#include "plan/serving_jobs.h"
#include "serving/engines/rules.h"

namespace podplan::plan {
namespace {

using serving::Engine;

// Prices every layout of the search's replicas, with no bound. The score is 0 if nothing meets the aim.
ServingPlan ExhaustiveBest(const ServingSearch& search, const Aim& aim) {
  const ServingJob& job = search.job();
  const LayoutPricer& pricer = search.pricer();
  ServingPlan best;
  const auto price = [&](const Layout& layout) {
    const serving::Deployment deployment = pricer.Deploy(layout);
    const std::optional<serving::Service> service = Under(deployment, aim);
    if (!service || MissOf(deployment, *service, aim) != Miss::kNone) return;
    ServingPlan plan = pricer.Describe(layout, *service);
    plan.score = aim.goal == Goal::kLatency ? 1 / plan.latency.value()
                 : aim.goal == Goal::kGpus  ? 1.0 / plan.gpus()
                                            : plan.requests_per_s / (aim.goal == Goal::kCost ? plan.gpus() : job.gpus);
    if (plan.score > best.score) best = plan;
  };
  const auto most = [&](const serving::ServingSplit& split, int gpus) {
    return std::min(
        {gpus / split.gpus(), MostReplicas(job.system, split.gpus(), job.gpus), aim.concurrency.value_or(gpus)});
  };
  for (const Decoder& decoder : search.decoders()) {
    for (int replicas = 1; replicas <= most(decoder.split, job.gpus); ++replicas) {
      if (decoder.prefills()) price({&decoder, replicas});
      for (const Prefiller& prefiller : search.prefillers()) {
        if (decoder.prefills() || !BrokenPairRule(search.setup(), prefiller.split, decoder.split).empty()) continue;
        for (int count = 1; count <= most(prefiller.split, job.gpus - replicas * decoder.split.gpus()); ++count) {
          price({&decoder, replicas, &prefiller, count});
        }
      }
    }
  }
  return best;
}

// Each goal with each kind of load that it takes, under targets drawn round those of the fullest plan.
std::vector<Aim> RandomAims(const ServingPlan& fullest, std::mt19937& random) {
  const auto share = [&] { return static_cast<double>(random() % 100 + 8) / 100; };
  std::vector<Aim> aims;
  for (const Goal goal : {Goal::kThroughput, Goal::kLatency, Goal::kGpus, Goal::kCost}) {
    const Aim aim{.goal = goal};
    if (goal == Goal::kThroughput || goal == Goal::kCost) aims.insert(aims.end(), 2, aim);
    aims.emplace_back(aim).concurrency = 1 + static_cast<int>(fullest.concurrency * share() * share());
    if (goal != Goal::kThroughput) aims.emplace_back(aim).requests_per_s = fullest.requests_per_s * share() * share();
  }
  for (Aim& aim : aims) {
    if (random() % 4 != 0) aim.tpot = fullest.tpot * share();
    if (random() % 4 != 0) aim.ttft = fullest.ttft * share();
    if (random() % 4 == 0) aim.ttft_p99 = fullest.ttft_p99 * share();
    if (random() % 4 == 0) aim.tpot_p99 = fullest.tpot_p99 * share();
  }
  return aims;
}

TEST(ServingSearch, PruningNeverLosesTheBestPlan) {
  constexpr int kRounds = 2;
  std::mt19937 random(6);
  int in_pools = 0;
  int in_one = 0;
  for (const ServingJob& job : {JobOf("Qwen/Qwen3-32B", "hgx-h100", 12, {8000, 500}),
                                JobOf("meta-llama/Llama-3.1-70B", "aws-p4d", 24, {6000, 60}, Engine::kSglang),
                                JobOf("Qwen/Qwen3-235B-A22B", "gb200-nvl72", 8, {30000, 2000}, Engine::kTrtllm),
                                JobOf("deepseek-ai/DeepSeek-V3", "hgx-h200", 16, {16000, 1000})}) {
    ServingSearch search(job);
    const ServingPlan fullest = search.Best({}).value_or(ServingPlan());
    for (int round = 0; round < kRounds; ++round) {
      for (const Aim& aim : RandomAims(fullest, random)) {
        const ServingPlan best = search.Best(aim).value_or(ServingPlan());
        const ServingPlan expected = ExhaustiveBest(search, aim);
        EXPECT_NEAR(best.score, expected.score, expected.score * 1e-3)
            << fmt::format("{} for {}: {} with {} users, not {} with {}", job.model.name, kGoals[aim.goal], Label(best),
                           best.concurrency, Label(expected), expected.concurrency);
        if (expected.score > 0) ++(best.prefill ? in_pools : in_one);
      }
    }
  }
  EXPECT_GT(in_pools, 5);
  EXPECT_GT(in_one, 5);
}

TEST(ServingSearch, ALongerListStartsWithTheSameBest) {
  ServingSearch search(JobOf("Qwen/Qwen3-32B", "hgx-h100", 16, {4000, 1000}));
  const Aim aim{.ttft = Seconds(2), .tpot = Milliseconds(30)};
  const std::vector<ServingPlan> all = search.Rank(aim, {100});
  const std::vector<ServingPlan> three = search.Rank(aim, {3});
  ASSERT_EQ(three.size(), 3);
  for (std::size_t rank = 0; rank < three.size(); ++rank) EXPECT_EQ(Label(three[rank]), Label(all[rank]));
  EXPECT_TRUE(std::ranges::is_sorted(all, std::greater(), &ServingPlan::score));
}

TEST(ServingSearch, TheFrontTradesSpeedForThroughput) {
  ServingSearch search(JobOf("Qwen/Qwen3-32B", "hgx-h100", 8, {2000, 500}));
  const std::vector<ServingPlan> front = Front(search, {});
  ASSERT_GT(front.size(), 4);
  for (std::size_t point = 1; point < front.size(); ++point) {
    EXPECT_GT(front[point].tpot, front[point - 1].tpot);
    EXPECT_GT(front[point].requests_per_s / front[point].gpus(),
              front[point - 1].requests_per_s / front[point - 1].gpus());
  }
}

TEST(ServingDeployment, SendsEachPromptsCacheOverTheLinksBetweenThePools) {
  ServingJob job = JobOf("Qwen/Qwen3-32B", "hgx-h100", 16, {4000, 1000});
  job.serving_constants = job.collective_constants = job.pool_constants = nullptr;
  job.mode = Mode::kDisaggregated;
  job.pins = {.tp = 8, .pp = 1, .replicas = 1};
  job.prefill_pins = {.tp = 2, .pp = 1, .replicas = 4};
  const ServingPlan plan = ServingSearch(job).Estimate({.concurrency = 1}).value_or(ServingPlan());
  const PrefillPool pool = plan.prefill.value_or(PrefillPool());
  // 256 KiB a token leave through the NICs of the two GPUs that hold them.
  EXPECT_EQ(pool.transferred, KiB(256) * 4000);
  EXPECT_NEAR(pool.transfer.value(), 4000 * 262144 / (2 * 50e9), 1e-5);
  EXPECT_EQ(plan.ttft, pool.prefill + pool.transfer);
  EXPECT_EQ(plan.rates.interruption, Seconds());
}

TEST(ServingSplits, ReplicasDoNotStraddleDomains) {
  const hardware::System rack = io::PresetSystem("gb200-nvl72");
  EXPECT_EQ(MostReplicas(rack, 16, 144), 8);  // Four in each rack, not nine in all.
  EXPECT_EQ(MostReplicas(rack, 96, 288), 3);
  EXPECT_EQ(MostReplicas(rack, 3, 11), 3);  // One in each node of four.
  EXPECT_EQ(StrandedGpus(rack, 3, 3), 2);
}

}  // namespace
}  // namespace podplan::plan
