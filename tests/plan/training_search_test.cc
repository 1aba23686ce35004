#include "plan/training/search.h"

#include <gtest/gtest.h>
#include <oneapi/tbb/task_arena.h>

#include "io/data.h"
#include "io/model/model_source.h"
#include "io/system/system_file.h"
#include "plan/training/reasons.h"
#include "plan/training/scaling.h"
#include "training/frameworks/traits.h"

namespace podplan::plan {
namespace {

using training::Setting;
using training::StepModel;
using training::TrainingSplit;

struct Job {
  model::Model model;
  training::TrainingJob job;
  hardware::System system = io::LoadSystem("hgx-h100", {}, io::MemoryFiles());

  Setting setting() const { return {model, system, job, &io::Calibration("training"), &io::Calibration("collective")}; }
};

Job Dense() { return {io::PresetModel("meta-llama/Llama-3.1-8B"), {.gpus = 16, .seq = 2048, .global_batch = 16}}; }
Job Experts() { return {io::PresetModel("Qwen/Qwen3-30B-A3B"), {.gpus = 16, .seq = 1024, .global_batch = 16}}; }

std::vector<TrainingSplit> Splits(const TrainingSpace& space) {
  std::vector<TrainingSplit> splits;
  for (const TrainingFamily& family : space.families) {
    for (const TrainingFamily::Schedule& schedule : family.schedules) {
      for (TrainingSplit split : family.options) {
        split.micro_batch = schedule.micro_batch;
        split.virtual_stages = schedule.virtual_stages;
        splits.push_back(split);
      }
    }
  }
  return splits;
}

TEST(TrainingSearch, FindsTheQuickestLegalSplitAndRemembersNothingWrongly) {
  for (const Job& job : {Dense(), Experts()}) {
    const Setting setting = job.setting();
    const TrainingPlan best = *BestPlan(setting, {});
    StepModel remembering(setting);
    int index = 0;
    for (const TrainingSplit& split : Splits(Enumerate(setting, {}))) {
      ASSERT_EQ(training::Violation({job.model, job.job, split}), nullptr) << SplitName(split);
      const training::Estimate estimate = remembering.Price(split);
      ASSERT_TRUE(!estimate.fits || estimate.time.total() >= best.step()) << SplitName(split);
      if (index++ % 23 != 0) continue;
      const training::Estimate fresh = StepModel(setting).Price(split);
      ASSERT_EQ(estimate.time.total(), fresh.time.total()) << SplitName(split);
      ASSERT_EQ(estimate.memory.needed(), fresh.memory.needed()) << SplitName(split);
    }
    EXPECT_GT(index, 1000);
  }
}

TEST(TrainingSearch, PruningLosesNoFlip) {
  using Found = std::vector<std::pair<std::string, std::string>>;
  const evidence::Spread spread{.low = 0.98, .high = 1.02};
  std::size_t count = 0;
  for (Job job : {Dense(), Experts()}) {
    job.system = io::LoadSystem("aws-p4d", {"levels.leaf.bandwidth=3GB/s"}, io::MemoryFiles());
    const TrainingPlan best = *BestPlan(job.setting(), {});
    ASSERT_TRUE(best.estimate.fits);
    Found searched;
    for (const ChangedSystem& changed : HardwareChanges(job.system, job.job.gpus)) {
      const Job other{job.model, job.job, changed.system};
      const TrainingPlan winner = *BestPlan(other.setting(), {});
      const Seconds kept = StepModel(other.setting()).Price(best.split).time.total();
      if (winner.step() * (1 + TieMargin(spread)) < kept)
        searched.emplace_back(changed.change, SplitName(winner.split));
    }
    Found pruned;
    for (const Flip& flip : FlipsOf(job.setting(), {}, best, spread)) pruned.emplace_back(flip.change, flip.split);
    EXPECT_EQ(pruned, searched);
    count += searched.size();
  }
  EXPECT_GE(count, 2);
}

TEST(TrainingSearch, CoversEveryDimension) {
  const std::vector<TrainingSplit> splits = Splits(Enumerate(Experts().setting(), {}));
  for (const auto size : {&TrainingSplit::tp, &TrainingSplit::cp, &TrainingSplit::pp, &TrainingSplit::dp,
                          &TrainingSplit::ep, &TrainingSplit::expert_tp, &TrainingSplit::virtual_stages,
                          &TrainingSplit::micro_batch, &TrainingSplit::zero, &TrainingSplit::shard_copies}) {
    EXPECT_GE(std::ranges::max(splits, {}, size).*size, 2);
  }
  EXPECT_GT(std::ranges::count(splits, training::CpMethod::kAllToAll, &TrainingSplit::cp_method), 0);
  EXPECT_GT(std::ranges::count(splits, training::Recompute::kFull, &TrainingSplit::recompute), 0);
}

TEST(TrainingSearch, GivesTheSameRankingAtAnyThreadCount) {
  const Job job = Experts();
  const TrainingSpace space = Enumerate(job.setting(), {});
  const auto rank = [&](int threads) {
    return tbb::task_arena(threads).execute([&] { return Rank(job.setting(), space); });
  };
  EXPECT_TRUE(std::ranges::equal(
      rank(1), rank(tbb::task_arena::automatic),
      [](const TrainingPlan& a, const TrainingPlan& b) { return a.split == b.split && a.step() == b.step(); }));
}

TEST(TrainingSearch, ExpertTpFallsBackToOneWhereTheDefaultDoesNotDivide) {
  const Job job = Experts();
  EXPECT_EQ(BestPlan(job.setting(), {.tp = 2, .pp = 1, .ep = 8})->split.expert_tp, 2);
  EXPECT_EQ(BestPlan(job.setting(), {.tp = 2, .pp = 1, .ep = 16})->split.expert_tp, 1);
  EXPECT_EQ(Enumerate(job.setting(), {.cp = 1, .pp = 4, .ep = 2}).families.size(), 4);  // TP1, TP2 twice, TP4.
}

TEST(TrainingSearch, InterleavesRaggedChunksOnlyIfPinned) {
  const Job job{io::PresetModel("meta-llama/Llama-3.1-70B"), {.gpus = 32, .seq = 2048, .global_batch = 16}};
  std::vector<int> depths;
  const TrainingSpace space = Enumerate(job.setting(), {.tp = 8, .pp = 4, .micro_batch = 1});
  for (const TrainingFamily::Schedule& schedule : space.families.front().schedules)
    depths.push_back(schedule.virtual_stages);
  EXPECT_EQ(depths, (std::vector{1, 2, 3, 4, 5, 7, 10}));
  EXPECT_TRUE(BestPlan(job.setting(), {.tp = 8, .pp = 4, .virtual_stages = 11}));
}

TEST(TrainingRules, EachFrameworkRefusesItsOwn) {
  using enum training::Framework;
  const model::Model sliding = io::PresetModel("openai/gpt-oss-20b");
  const auto refusal = [&](training::Framework framework, int batch, const TrainingSplit& split) {
    const training::TrainingJob job{.framework = framework, .gpus = split.gpus(), .seq = 2048, .global_batch = batch};
    const training::Rule* rule = training::Violation({sliding, job, split});
    return rule == nullptr ? "" : rule->explain({sliding, job, split});
  };
  EXPECT_EQ(refusal(kMegatron, 1, {.cp = 2}), "ring CP does not support sliding or linear attention");
  EXPECT_EQ(refusal(kMegatron, 1, {.cp = 2, .cp_method = training::CpMethod::kAllToAll}), "");
  EXPECT_EQ(refusal(kMegatron, 1, {.tp = 2}), "TP needs sequence parallelism for a model with experts");
  EXPECT_EQ(refusal(kMegatron, 2, {.pp = 4, .zero = 1}), "");
  EXPECT_EQ(refusal(kFsdp, 2, {.pp = 4, .zero = 1}), "torchtitan needs at least 4 micro-batches for 4 stages");
  EXPECT_EQ(refusal(kFsdp, 16, {.pp = 5, .zero = 1}), "");
  EXPECT_TRUE(refusal(kFsdp, 16, {.pp = 16, .zero = 1}).starts_with("fsdp has no option for this uneven layout"));
  EXPECT_TRUE(refusal(kFsdp, 1, {.tp = 4, .ep = 2, .zero = 3}).starts_with("torchtitan needs EP to be a multiple"));
}

TEST(TrainingSearch, FsdpShardsWithinNodesWhenTheNetworkIsSlow) {
  Job job = Dense();
  job.job = {.framework = training::Framework::kFsdp, .gpus = 16, .seq = 4096, .global_batch = 256};
  job.system.levels[1].bandwidth = GBps(1);
  EXPECT_EQ(BestPlan(job.setting(), {.tp = 1, .pp = 1})->split.shard_copies, 2);
  EXPECT_EQ(BestPlan(job.setting(), {.tp = 1, .pp = 1, .zero = 3})->split.shard_copies, 1);
}

TEST(TrainingScaling, BlamesThePartThatDidNotShrink) {
  const auto plan = [](int gpus, double compute, double bubble, bool fits = true) {
    return TrainingPlan{{.dp = gpus},
                        {.time = {.work = {.forward = Seconds(compute)}, .bubble = Seconds(bubble)}, .fits = fits}};
  };
  const Scaling scaling =
      ScalingOf({plan(4, 16, 0, false), plan(8, 8, 0), plan(16, 4, 0.5), std::nullopt, plan(64, 1, 1)});
  EXPECT_FALSE(scaling.points[0] || scaling.points[3]);
  EXPECT_DOUBLE_EQ(scaling.points[2]->efficiency, 4 / 4.5);
  EXPECT_DOUBLE_EQ(scaling.points[4]->efficiency, 0.5);
  EXPECT_EQ(scaling.points[4]->cause, "+1 s of pipeline bubble");
  EXPECT_EQ(scaling.largest_paying, 2);
}

void ExpectFlags(const Job& job, const TrainingSplit& split, const std::vector<std::string>& flags) {
  const std::string launch = TraitsOf(job.job.framework).launch(job.setting(), split);
  for (const std::string& flag : flags) EXPECT_NE(launch.find(flag), std::string::npos) << flag << " in " << launch;
}

TEST(TrainingLaunch, SpellsOutTheSplitForMegatron) {
  ExpectFlags(Dense(), {.tp = 2, .cp = 2, .pp = 4, .virtual_stages = 2, .zero = 1, .sequence_parallel = true},
              {"CUDA_DEVICE_MAX_CONNECTIONS=1", "--nnodes 2 --nproc-per-node 8",
               "--sequence-parallel --tp-comm-overlap", "--num-layers-per-virtual-pipeline-stage 4",
               "--context-parallel-size 2 --cp-comm-type p2p", "--use-distributed-optimizer"});
  ExpectFlags(Dense(), {.dp = 16, .zero = 3, .shard_copies = 2, .recompute = training::Recompute::kFull},
              {"optim_grads_params", "--num-distributed-optimizer-instances 2", "--recompute-granularity full"});
  ExpectFlags({io::PresetModel("meta-llama/Llama-3.1-405B"), Dense().job}, {.pp = 16},
              {"--pipeline-model-parallel-layout 'Et*7|(t*8|)*14,t*7L'"});
  ExpectFlags(Experts(), {.pp = 2, .dp = 8, .ep = 8, .virtual_stages = 2},
              {"--expert-model-parallel-size 8", "--overlap-moe-expert-parallel-comm"});
}

TEST(TrainingLaunch, SpellsOutTheSplitForTorchtitan) {
  Job job = Dense();
  job.job.framework = training::Framework::kFsdp;
  ExpectFlags(job, {.dp = 16, .zero = 2, .shard_copies = 2},
              {"replicate_degree 2 --parallelism.data_parallel_shard_degree 8", "reshard_after_forward never",
               "--training.local_batch_size 1"});
  ExpectFlags(job, {.pp = 4, .dp = 4, .virtual_stages = 2, .zero = 1},
              {"Interleaved1F1B", "layers_per_stage 4", "--training.local_batch_size 4"});
  ExpectFlags(job, {.pp = 2, .dp = 8, .virtual_stages = 3, .zero = 1},
              {"layers_per_stage 6", "first_stage_less_layers 1", "last_stage_less_layers 3"});
}

}  // namespace
}  // namespace podplan::plan
