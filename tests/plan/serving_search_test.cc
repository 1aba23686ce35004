#include "plan/serving/search.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "io/data.h"
#include "io/model/model_source.h"
#include "io/system/system_file.h"
#include "plan/serving/changes.h"
#include "plan/serving/splits.h"

namespace podplan::plan {
namespace {

using serving::Engine;

ServingJob JobOf(const std::string& model, const std::string& system, int gpus, serving::Workload workload,
                 Engine engine = Engine::kVllm) {
  return {.model = io::PresetModel(model),
          .system = io::PresetSystem(system),
          .engine = engine,
          .workload = workload,
          .gpus = gpus,
          .serving_constants = &io::Calibration("serving"),
          .collective_constants = &io::Calibration("collective"),
          .pool_constants = &io::Calibration("pool")};
}

// Prices every deployment, with no bound, bisection or dominance.
class Exhaustive {
 public:
  explicit Exhaustive(const ServingSearch& search) : job_(search.job()), paths_(job_.system, job_.pool_constants) {
    for (const serving::ServingSplit& split : search.splits()) {
      const serving::Replica replica(search.setup(), split);
      const auto legal = [&](Role role) { return BrokenRule(search.setup(), split, role).empty(); };
      if (legal(Role::kBoth)) decoders_.emplace_back(replica, job_.workload, Mode::kAggregated);
      if (legal(Role::kDecode)) decoders_.emplace_back(replica, job_.workload, Mode::kDisaggregated);
      if (legal(Role::kPrefill) && split.cp == 1 &&
          replica.MostSequences(job_.workload.input) >= split.attention_dp * split.pp) {
        prefillers_.emplace_back(replica, job_.workload);
      }
    }
  }

  // With a score of 0 if nothing meets the aim.
  ServingPlan Best(const Aim& aim) {
    ServingPlan best;
    for (Decoder& decoder : decoders_) {
      int users = decoder.room();
      while (users > 0 && !aim.Allows(decoder.At(users).ttft, decoder.At(users).tpot)) --users;
      for (int replicas = 1; users > 0 && Placed(decoder.split(), replicas, job_.gpus, aim); ++replicas) {
        for (const Deployment& deployment : Deployments(decoder, replicas, aim)) {
          ServingPlan plan = deployment.Under(aim, users);
          plan.score = Score(plan, aim.goal);
          if (plan.score > best.score && Carries(decoder, plan, users, aim)) best = plan;
        }
      }
    }
    return best;
  }

 private:
  bool Placed(const serving::ServingSplit& split, int replicas, int gpus, const Aim& aim) const {
    return replicas * split.gpus() <= gpus && replicas <= MostReplicas(job_.system, split.gpus(), job_.gpus) &&
           replicas <= aim.concurrency.value_or(replicas);
  }

  std::vector<Deployment> Deployments(Decoder& decoder, int replicas, const Aim& aim) const {
    if (decoder.mode() == Mode::kAggregated) return {Deployment(decoder, replicas)};
    std::vector<Deployment> all;
    for (const Prefiller& prefiller : prefillers_) {
      for (int count = 1; Placed(prefiller.split, count, job_.gpus - replicas * decoder.split().gpus(), aim); ++count) {
        all.emplace_back(decoder, replicas, prefiller, count, paths_);
      }
    }
    return all;
  }

  static bool Carries(Decoder& decoder, const ServingPlan& plan, int users, const Aim& aim) {
    return plan.Meets(aim) && plan.users <= users &&
           plan.pool.replicas * decoder.At(users).requests_per_s >= aim.requests_per_s.value_or(0) &&
           (!plan.prefill || plan.prefill->utilisation <= kMostPrefillUtilisation);
  }

  double Score(const ServingPlan& plan, Goal goal) const {
    if (goal == Goal::kLatency) return 1 / plan.latency.value();
    if (goal == Goal::kGpus) return 1.0 / plan.gpus();
    return plan.requests_per_s / (goal == Goal::kCost ? plan.gpus() : job_.gpus);
  }

  const ServingJob& job_;
  KvPaths paths_;
  std::vector<Decoder> decoders_;
  std::vector<Prefiller> prefillers_;
};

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
    if (random() % 4 != 0) aim.tpot = fullest.rates.tpot * share();
    if (random() % 4 != 0) aim.ttft = fullest.ttft * share();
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
    Exhaustive exhaustive(search);
    const ServingPlan fullest = search.Best({}).value_or(ServingPlan());
    for (int round = 0; round < kRounds; ++round) {
      for (const Aim& aim : RandomAims(fullest, random)) {
        const ServingPlan best = search.Best(aim).value_or(ServingPlan());
        const ServingPlan expected = exhaustive.Best(aim);
        EXPECT_NEAR(best.score, expected.score, expected.score * 1e-8)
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
  const std::vector<ServingPlan> all = search.Rank(aim, 100);
  const std::vector<ServingPlan> three = search.Rank(aim, 3);
  ASSERT_EQ(three.size(), 3);
  for (std::size_t rank = 0; rank < three.size(); ++rank) EXPECT_EQ(Label(three[rank]), Label(all[rank]));
  EXPECT_TRUE(std::ranges::is_sorted(all, std::greater(), &ServingPlan::score));
}

TEST(ServingSearch, TheFrontTradesSpeedForThroughput) {
  ServingSearch search(JobOf("Qwen/Qwen3-32B", "hgx-h100", 8, {2000, 500}));
  const std::vector<ServingPlan> front = Front(search, {});
  ASSERT_GT(front.size(), 4);
  for (std::size_t point = 1; point < front.size(); ++point) {
    EXPECT_GT(front[point].rates.tpot, front[point - 1].rates.tpot);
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
}

}  // namespace
}  // namespace podplan::plan
