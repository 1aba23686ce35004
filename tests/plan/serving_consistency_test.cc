// Answers to related serving questions must agree with each other, on random jobs.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/random.h"
#include "plan/serving/answer.h"
#include "plan/serving/choice.h"
#include "plan/serving/splits.h"
#include "plan/serving_jobs.h"
#include "plan/what_if.h"

namespace podplan::plan {
namespace {

constexpr int kServingSeeds = 24;

template <typename T>
T AnyOf(Random& random, std::initializer_list<T> choices) {
  return choices.begin()[random.Below(choices.size())];
}

ServingQuestion RandomServingQuestion(std::uint64_t seed) {
  Random random(seed);
  const char* model = AnyOf(random, {"Qwen/Qwen3-32B", "meta-llama/Llama-3.1-70B", "Qwen/Qwen3-30B-A3B",
                                     "Qwen/Qwen3-235B-A22B-FP8", "openai/gpt-oss-120b"});
  const char* system = AnyOf(random, {"hgx-h100", "hgx-b200", "gb200-nvl72", "mi300x"});
  serving::Workload workload{AnyOf(random, {300.0, 2000.0, 16000.0}), AnyOf(random, {20.0, 500.0, 3000.0})};
  if (random.Below(3) == 0) workload.input_p95 = 2 * workload.input;
  if (random.Below(3) == 0) workload.prefix_hit = 0.6;
  const int gpus = AnyOf(random, {3, 4, 6, 8, 12});
  ServingQuestion question{JobOf(model, system, gpus, workload, static_cast<serving::Engine>(random.Below(2)))};
  Aim& aim = question.aim;
  aim.goal = static_cast<Goal>(random.Below(4));
  if (aim.goal == Goal::kGpus || aim.goal == Goal::kLatency || random.Below(2) == 0) {
    if (aim.goal == Goal::kThroughput || random.Below(2) == 0) {
      aim.concurrency = AnyOf(random, {1, 10, 100});
    } else {
      aim.requests_per_s = AnyOf(random, {0.2, 2.0, 10.0});
    }
  }
  aim.tpot = Milliseconds(AnyOf(random, {15.0, 30.0, 80.0}));
  if (random.Below(2) == 0) aim.ttft = Seconds(AnyOf(random, {0.5, 3.0}));
  if (random.Below(4) == 0) aim.ttft_p99 = Seconds(4);
  return question;
}

// Comparable between numbers of GPUs, and 0 where nothing works.
double TopScore(const ServingJob& job, const Aim& aim) {
  const std::optional<ServingPlan> best = ServingSearch(job).Best(aim);
  return !best ? 0 : aim.goal == Goal::kThroughput ? best->requests_per_s : best->score;
}

TEST(ServingConsistency, MoreOfAnythingNeverGivesAWorseBestPlan) {
  int answered = 0;
  for (int seed = 0; seed < kServingSeeds; ++seed) {
    const auto [job, aim, price] = RandomServingQuestion(seed);
    const double floor = TopScore(job, aim) * (1 - 1e-3);
    answered += floor > 0 ? 1 : 0;
    SCOPED_TRACE(fmt::format("seed {}: {} on {} for {}", seed, job.model.name, job.system.name, kGoals[aim.goal]));

    ServingJob larger = job;
    larger.gpus += 1 + seed % 8;
    EXPECT_GE(TopScore(larger, aim), floor) << "more GPUs";
    Aim looser = aim;
    looser.tpot = *aim.tpot * 1.3;
    looser.ttft.reset();
    EXPECT_GE(TopScore(job, looser), floor) << "looser targets";
    for (const ChangedSystem& changed : HardwareChanges(job.system, job.gpus)) {
      ServingJob better = job;
      better.system = changed.system;
      EXPECT_GE(TopScore(better, aim), floor) << changed.change;
    }
  }
  EXPECT_GT(answered, kServingSeeds / 2);
}

TEST(ServingConsistency, TheFewestGpusAreEnoughAndOneFewerIsNot) {
  for (int seed = 0; seed < kServingSeeds; ++seed) {
    ServingQuestion question = RandomServingQuestion(seed);
    question.aim.goal = Goal::kGpus;
    if (!question.aim.has_load()) question.aim.requests_per_s = 2;
    const auto fewest = [&](int gpus) { return BestPlan(question, question.job.system, gpus).summary.gpus; };
    const int gpus = fewest(24);
    if (gpus == 0) continue;
    EXPECT_EQ(fewest(gpus), gpus) << seed;
    EXPECT_EQ(gpus > 1 ? fewest(gpus - 1) : 0, 0) << seed;
  }
}

TEST(ServingConsistency, TheChoiceTiesWithTheTopAndHasTheBestEvidenceAmongItsTies) {
  for (int seed = 0; seed < kServingSeeds; ++seed) {
    const auto [job, aim, price] = RandomServingQuestion(seed);
    ServingSearch search(job);
    const Choice choice = Choose(search, aim, 8);
    const TieMargins margins = TieMarginsOf(search.setup());
    for (const Candidate& other : choice.candidates) {
      const Candidate& lead = choice.candidates.front();
      EXPECT_LE(other.plan.score, lead.plan.score * (1 + margins.alike) * (1 + margins.unlike)) << seed;
      EXPECT_FALSE(other.plan.score > lead.plan.score && other.confidence.basis < lead.confidence.basis) << seed;
      EXPECT_TRUE(other.plan.Meets(aim) && other.plan.has_headroom && other.plan.gpus() <= job.gpus) << seed;
    }
  }
}

TEST(ServingConsistency, NamesChangeNothing) {
  for (int seed = 0; seed < kServingSeeds; seed += 4) {
    const auto [job, aim, price] = RandomServingQuestion(seed);
    ServingJob renamed = job;
    renamed.model.name = renamed.system.name = "ours";
    renamed.system.gpu_spec->name = "NVIDIA B200";
    EXPECT_EQ(TopScore(renamed, aim), TopScore(job, aim)) << seed;
  }
}

}  // namespace
}  // namespace podplan::plan
