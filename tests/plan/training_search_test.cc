// Properties of the training search, over seeded random models, systems and jobs.
#include <gtest/gtest.h>
#include <oneapi/tbb/task_arena.h>

#include <array>
#include <cstdlib>
#include <functional>

#include "base/random.h"
#include "io/data.h"
#include "io/system/system_file.h"
#include "model/shape.h"
#include "plan/training/answer.h"
#include "plan/training/search.h"

namespace podplan::plan {
namespace {

using training::StepModel;
using training::TrainingSplit;

TrainingCase RandomTraining(int seed) {
  Random random(seed);
  const auto pick = [&](auto first, auto... others) {
    return std::array{first, others...}[random.Below(1 + sizeof...(others))];
  };
  TrainingQuestion question{.model = {.hidden = pick(1024, 3072, 6144),
                                      .vocab = pick(32000, 128256),
                                      .tied_embeddings = pick(false, false, true)},
                            .job = {.framework = pick(training::Framework::kMegatron, training::Framework::kFsdp),
                                    .precision = pick(training::Precision::kBf16, training::Precision::kFp8),
                                    .seq = pick(512, 2048, 8192),
                                    .global_batch = pick(8, 24, 64)},
                            .constants = &io::Calibration("training"),
                            .collective_constants = &io::Calibration("collective")};
  const int hidden = question.model.hidden;
  const model::Attention attention{.heads = hidden / 128, .kv_heads = pick(2, 8), .head_dim = 128, .value_dim = 128};
  const model::Shape ffn =
      pick(true, false, false)
          ? model::Shape(model::Experts{.width = hidden / 2, .experts = pick(8, 32), .experts_per_token = 4})
          : model::Mlp{.width = 3 * hidden};
  for (int layers = pick(6, 13, 24); layers > 0; --layers)
    question.model.AddLayer({model::Lower(attention, hidden), Lower(ffn, hidden)});
  if (pick(true, false))
    question.run = {.tokens = 1e11, .reliability = training::Reliability{.mtbf = Hours(pick(2, 500, 50'000))}};
  hardware::System system = io::LoadSystem(pick("hgx-h100", "gb200-nvl72", "mi300x", "aws-p5"), {}, io::MemoryFiles());
  system.gpu_spec->memory /= pick(1, 2, 4);
  return {question, system, pick(6, 16, 40, 100)};
}

// PODPLAN_SEEDS asks for a longer run.
int TrainingSeeds(int usual) {
  const char* given = std::getenv("PODPLAN_SEEDS");
  return given != nullptr ? std::stoi(given) : usual;
}

TrainingOutcome BestOf(const TrainingCase& asked) { return BestPlan(asked.question, asked.system, asked.gpus, 1); }

Seconds QuickestPace(const TrainingOutcome& outcome) { return outcome.quickest.value_or(outcome.plans.front()).pace; }

// Calls `visit` with every split of `space`.
void WalkAll(TrainingSpace& space, const std::function<void(const TrainingSplit&)>& visit) {
  const auto shape = [&](const TrainingSplit& sized) {
    for (const TrainingSplit& scheduled : space.Schedules(sized)) {
      for (TrainingSplit split : space.Shardings(scheduled)) {
        for (const int segment : space.Segments(split)) {
          split.segment = segment;
          visit(split);
        }
      }
    }
  };
  for (TrainingSplit layer : space.Layers()) {
    for (const int micro_batch : space.MicroBatches()) {
      layer.micro_batch = micro_batch;
      for (TrainingSplit split : space.Kernels(layer)) {
        for (const int dp : space.Dps(split)) {
          split.dp = dp;
          for (split.pp = space.MostStages(split); split.pp >= 1; --split.pp) {
            if (space.AllowsShape(split)) shape(split);
          }
        }
      }
    }
  }
}

TEST(TrainingSearch, ItsFloorsLoseNoPlan) {
  for (int seed = 0; seed < TrainingSeeds(8); ++seed) {
    TrainingCase asked = RandomTraining(seed);
    asked.gpus = std::min(asked.gpus, 16);
    asked.question.pins = {.cuda_graphs = false, .bf16_moments = false};
    StepModel model(SettingOf(asked.question, asked.system));
    TrainingSpace space(model.setting(), asked.question.pins, asked.gpus);
    std::optional<PricedSplit> quickest;
    Bytes leanest = GB(1e9);
    WalkAll(space, [&](const TrainingSplit& split) {
      const training::Estimate estimate = model.Price(split);
      leanest = std::min(leanest, estimate.memory.needed());
      const std::optional<training::Reliability>& failures = asked.question.run.reliability;
      const Seconds pace = estimate.time.total() /
                           (failures ? SteadyGoodput(*failures, split.gpus(), CheckpointSize(model.setting())) : 1);
      if (estimate.fits && (!quickest || pace < quickest->pace)) quickest = {split, estimate, pace};
    });
    StepModel fresh(model.setting());
    TrainingSearch search(space, fresh, asked.question.run);
    const std::vector<PricedSplit> kept = search.Quickest(1);
    ASSERT_EQ(!kept.empty(), quickest.has_value()) << seed;
    if (quickest) {
      // Recomputing while the host lags can hide a little more traffic, which the search does not look for.
      const bool hides = quickest->split.recompute > kept.front().split.recompute;
      EXPECT_NEAR(kept.front().pace / quickest->pace, 1, hides ? 0.005 : 1e-12)
          << seed << ": " << SplitName(quickest->split) << ", not " << SplitName(kept.front().split);
    }
    EXPECT_EQ(search.Leanest()->estimate.memory.needed(), leanest) << seed;
  }
}

TEST(TrainingSearch, MoreGpusAreNeverSlowerAndPlansKeepToTheirRacks) {
  for (int seed = 0; seed < TrainingSeeds(10); ++seed) {
    TrainingCase asked = RandomTraining(seed);
    std::optional<Seconds> before;
    for (const int gpus : {7, 8, 12, 30, 32, 72, 80}) {
      asked.gpus = gpus;
      const TrainingPlan plan = BestOf(asked).plans.front();
      ASSERT_TRUE(plan.works() || !before) << seed << " on " << gpus;
      if (!plan.works()) continue;
      EXPECT_LE(plan.pace, before.value_or(plan.pace)) << seed << " on " << gpus;
      EXPECT_LE(plan.split.gpus(), gpus);
      EXPECT_LT((plan.placement.domains - 1) * asked.system.ScaleUpGpus(), gpus);
      before = plan.pace;
    }
  }
}

TEST(TrainingSearch, BetterHardwareIsNeverSlower) {
  for (int seed = 0; seed < TrainingSeeds(12); ++seed) {
    const TrainingCase asked = RandomTraining(seed);
    const TrainingOutcome before = BestOf(asked);
    if (!before.summary.works()) continue;
    std::vector<ChangedSystem> changes = HardwareChanges(asked.system, asked.gpus);
    changes.push_back({"a higher peak", asked.system});
    changes.back().system.gpu_spec->bf16 *= 1.2;
    changes.push_back({"quicker memory", asked.system});
    changes.back().system.gpu_spec->memory_bandwidth *= 1.2;
    for (const ChangedSystem& changed : changes) {
      const TrainingOutcome after = BestOf({asked.question, changed.system, asked.gpus});
      ASSERT_TRUE(after.summary.works());
      EXPECT_LE(QuickestPace(after) / QuickestPace(before), changed.regroups ? 1.01 : 1 + 2 * kIndifference)
          << seed << " on " << asked.system.name << " with " << changed.change << ": " << before.summary.split
          << ", then " << after.summary.split;
    }
  }
}

TEST(TrainingSearch, ANameChangesNothingAndPinsGiveThePlanBack) {
  for (int seed = 0; seed < TrainingSeeds(10); ++seed) {
    TrainingCase asked = RandomTraining(seed);
    const TrainingPlan plan = BestOf(asked).plans.front();
    if (!plan.works()) continue;
    asked.system.name = asked.system.gpu_spec->name = asked.question.model.name = "GB300";
    EXPECT_EQ(BestOf(asked).plans.front().split, plan.split) << seed;
    asked.question.pins = PinsOf(plan.split);
    EXPECT_EQ(BestOf(asked).plans.front().step(), plan.step()) << seed;
  }
}

TEST(TrainingSearch, FollowingAFlipOrARemedyGivesTheSplitThatItNames) {
  int followed = 0;
  for (int seed = 0; seed < TrainingSeeds(12); ++seed) {
    TrainingCase asked = RandomTraining(seed);
    if (seed % 2 == 0) asked.gpus = 1;
    const TrainingAnswer answer = Answer({asked}, Sweep::kNone, nullptr);
    std::vector<Flip> named = answer.flips.value_or(std::vector<Flip>());
    if (answer.remedy) named.push_back(*answer.remedy);
    for (const Flip& flip : named) {
      TrainingCase changed = asked;
      if (flip.flags.starts_with("--gpus ")) changed.gpus = std::stoi(flip.flags.substr(7));
      for (const ChangedSystem& other : HardwareChanges(asked.system, asked.gpus)) {
        if (other.flags == flip.flags) changed.system = other.system;
      }
      EXPECT_EQ(BestPlan(changed.question, changed.system, changed.gpus).summary.split, flip.split)
          << seed << flip.change;
      ++followed;
    }
  }
  EXPECT_GE(followed, 5);
}

TEST(TrainingSearch, NoTiedPlanHasBetterEvidenceThanTheFirst) {
  for (int seed = 0; seed < TrainingSeeds(12); ++seed) {
    const TrainingCase asked = RandomTraining(seed);
    const std::vector<TrainingPlan> plans = BestPlan(asked.question, asked.system, asked.gpus).plans;
    const TrainingPlan& best = plans.front();
    for (const TrainingPlan& plan : plans) {
      const bool rival = plan.roomy && plan.pace < (1 + kWidestTie) * best.pace &&
                         plan.placement.fewest_gpus <= best.placement.fewest_gpus;
      EXPECT_FALSE(rival && plan.evidence.basis < best.evidence.basis) << seed;
    }
  }
}

TEST(TrainingSearch, TheFewestGpusForADeadlineAreTheTrueMinimum) {
  for (int seed = 0; seed < TrainingSeeds(4); ++seed) {
    TrainingCase asked = RandomTraining(seed);
    asked.question.run = {.tokens = 1e11};
    asked.gpus = 24;
    const TrainingOutcome outcome = BestOf(asked);
    if (!outcome.summary.works()) continue;
    const Seconds deadline = 1.5 * outcome.plans.front().run->duration;
    const int fewest = *FewestGpus(asked.question, asked.system, 1000, deadline);
    const int domain = asked.system.ScaleUpGpus();
    for (asked.gpus = 1; asked.gpus <= fewest; asked.gpus += asked.gpus < domain ? 1 : domain) {
      const TrainingPlan plan = BestOf(asked).plans.front();
      EXPECT_EQ(plan.works() && plan.run->duration <= deadline, asked.gpus == fewest) << seed << " on " << asked.gpus;
    }
  }
}

TEST(TrainingSearch, GivesTheSameAnswerAtAnyThreadCount) {
  std::vector<TrainingCase> cases(3, RandomTraining(1));
  cases[1].gpus *= 2;
  cases[2].gpus *= 4;
  const auto splits = [&](int threads) {
    const TrainingAnswer answer =
        tbb::task_arena(threads).execute([&] { return Answer(cases, Sweep::kSizes, nullptr); });
    std::vector<std::string> names;
    for (const TrainingRow& row : answer.rows) names.push_back(row.outcome.summary.split);
    for (const Rival& rival : answer.rivals) names.push_back(rival.reason);
    return names;
  };
  EXPECT_EQ(splits(1), splits(tbb::task_arena::automatic));
}

}  // namespace
}  // namespace podplan::plan
