#include <gtest/gtest.h>

#include <random>

#include "io/data.h"
#include "io/model/model_source.h"
#include "io/system/system_file.h"
#include "model/shape.h"
#include "training/evidence.h"
#include "training/layer_shape.h"
#include "training/step.h"

namespace podplan::training {
namespace {

constexpr double kH = 1024;  // Hidden size, and the vocabulary.
constexpr double kS = 2048;
constexpr double kHeads = 8;
constexpr double kLayers = 8;
constexpr double kParams = kLayers * 12 * kH * kH + 2 * kH * kH;
constexpr double kPeak = 1e14;
constexpr double kLink = 1e11;
constexpr double kNetwork = 1e10;

model::Model Gpt(int experts = 0) {
  model::Model model{.hidden = 1024, .vocab = 1024};
  for (int layer = 0; layer < kLayers; ++layer) {
    const model::Attention attention{.heads = 8, .kv_heads = 8, .head_dim = 128, .value_dim = 128};
    const model::Shape ffn =
        experts > 0
            ? model::Shape(model::Experts{.width = 4096, .experts = experts, .experts_per_token = 2, .gated = false})
            : model::Mlp{.width = 4096, .gated = false};
    model.AddLayer({model::Lower(attention, model.hidden), Lower(ffn, model.hidden)});
  }
  return model;
}

// Nodes of four GPUs, with no latency and with memory so quick that only arithmetic and transfers take time.
hardware::System RoundSystem() {
  return {.gpu_spec = hardware::Gpu{.memory = GB(80), .memory_bandwidth = Bandwidth(1e30), .bf16 = FlopRate(kPeak)},
          .gpus_per_node = 4,
          .nics_per_node = 4,
          .levels = {{.name = "node", .gpus = 4, .bandwidth = Bandwidth(kLink)},
                     {.name = "leaf", .link = hardware::Link::kInfiniband, .bandwidth = Bandwidth(kNetwork)}}};
}

// The ideal model, with four sequences for each DP rank.
struct Ideal {
  model::Model model = Gpt();
  hardware::System system = RoundSystem();
  TrainingJob job{.seq = 2048};

  Setting For(const TrainingSplit& split) {
    job.gpus = split.stage_gpus() * split.pp;
    job.global_batch = 4 * split.dp;
    return {model, system, job};
  }
  Estimate Price(const TrainingSplit& split) { return StepModel(For(split)).Price(split); }
  double Kept(const TrainingSplit& split) { return MemoryOf(Machine(For(split)), model.kinds[0], split).kept.value(); }
};

template <typename Tag>
testing::AssertionResult Near(Quantity<Tag> got, double want) {
  if (std::abs(got.value() - want) <= 1e-6 * want) return testing::AssertionSuccess();
  return testing::AssertionFailure() << got.value() << ", not " << want;
}

TEST(TrainingTime, OneGpuDoesTheArithmeticAtPeak) {
  const double products = 4 * kS * 2 * (kLayers * 12 * kH * kH + kH * kH);
  const double attention = 4 * kLayers * 2 * kS * kS * kH;  // Two products over half of the scores.
  Ideal ideal;
  EXPECT_TRUE(Near(ideal.Price({}).time.total(), (3 * products + 3.5 * attention) / kPeak));
  EXPECT_TRUE(Near(ModelFlops(ideal.model, ideal.job), 3 * (products + attention)));
  EXPECT_TRUE(Near(ideal.Price({.recompute = Recompute::kSelective}).time.work.recompute, attention / kPeak));
  EXPECT_TRUE(Near(ideal.Price({.recompute = Recompute::kFull}).time.work.recompute,
                   (4 * kS * 2 * kLayers * 12 * kH * kH + attention) / kPeak));
}

TEST(TrainingTime, TensorParallelismReducesFourTimesALayer) {
  const double all_reduce = 2 * 0.75 * (2 * kS * kH) / kLink;
  const double ends = 2 * all_reduce + 3 * 2 * 0.75 * (4 * kS) / kLink;
  EXPECT_TRUE(Near(Ideal().Price({.tp = 4}).time.work.tensor, 4 * (kLayers * 4 * all_reduce + ends)));
  // Sequence parallelism moves as much, and gathers each block's input again for the weights' gradient.
  EXPECT_TRUE(Near(Ideal().Price({.tp = 4, .sequence_parallel = true}).time.work.tensor,
                   4 * (kLayers * 5 * all_reduce + ends)));
}

TEST(TrainingTime, ContextParallelismPassesBlocksOrTradesHeads) {
  const double width = 2 * kS / 4 * kH;  // Bytes of one of Q, K, V and O on a rank.
  EXPECT_TRUE(Near(Ideal().Price({.cp = 4}).time.work.context, 4 * kLayers * 3 * 3 * (2 * width) / kLink));
  EXPECT_TRUE(Near(Ideal().Price({.cp = 4, .cp_method = CpMethod::kAllToAll}).time.work.context,
                   4 * kLayers * 2 * 0.75 * (4 * width) / kLink));
}

TEST(TrainingTime, TheBusiestExpertRankSetsTheExchange) {
  Ideal ideal{.model = Gpt(8)};
  const double even = 4 * kLayers * 4 * 0.75 * (2 * 2 * kS * kH) / kLink;
  const StepTime balanced = ideal.Price({.dp = 4, .ep = 4}).time;
  EXPECT_TRUE(Near(balanced.work.expert, even));
  ideal.job.expert_imbalance = 1.5;
  const StepTime skewed = ideal.Price({.dp = 4, .ep = 4}).time;
  EXPECT_TRUE(Near(skewed.work.expert, 1.5 * even));
  EXPECT_TRUE(Near(skewed.work.forward - balanced.work.forward, 4 * kLayers * 0.5 * 2 * kS * 2 * 8 * kH * kH / kPeak));
}

TEST(TrainingTime, EachZeroStageMovesItsOwnBytes) {
  const auto data = [](int zero) { return Ideal().Price({.dp = 4, .zero = zero}).time.data; };
  const double byte = 0.75 * kParams / kLink;  // One gather or scatter of a byte for each parameter.
  EXPECT_TRUE(Near(data(0), 2 * 4 * byte));
  EXPECT_TRUE(Near(data(1), (4 + 2) * byte));
  EXPECT_TRUE(Near(data(2), (4 * 4 + 2) * byte));
  EXPECT_TRUE(Near(data(3), 4 * (2 + 2 + 4) * byte));
}

TEST(TrainingTime, GroupsArePricedOnTheLevelThatTheySpan) {
  // Behind TP4, each DP rank is on another node.
  Ideal ideal;
  const double across = 2 * 0.5 * 4 * kParams / 4 / kNetwork;
  EXPECT_TRUE(Near(ideal.Price({.tp = 4, .dp = 2}).time.data, across));
  ideal.system.levels[1].oversubscription = 2;
  EXPECT_TRUE(Near(ideal.Price({.tp = 4, .dp = 2}).time.data, 2 * across));
  // Hybrid sharding gathers inside the node, and sums one shard across nodes once a step.
  EXPECT_TRUE(
      Near(Ideal().Price({.dp = 8, .zero = 3, .shard_copies = 2}).time.data, 4 * 8 * 0.75 * kParams / kLink + across));
}

TEST(TrainingTime, AGroupThatDoesNotDivideANodeCrossesTheNetwork) {
  Ideal ideal;
  ideal.system.gpus_per_node = ideal.system.nics_per_node = 6;
  ideal.system.levels[0].gpus = 6;
  const Seconds inside = ideal.Price({.tp = 4}).time.work.tensor;
  EXPECT_GT(ideal.Price({.tp = 4, .dp = 3}).time.work.tensor, 4 * inside);
  EXPECT_EQ(ideal.Price({.tp = 2, .dp = 6}).time.work.tensor, ideal.Price({.tp = 2}).time.work.tensor);
}

TEST(TrainingTime, TorchtitanSynchronisesEveryMicroBatch) {
  Ideal titan{.job = {.framework = Framework::kFsdp, .seq = 2048}};
  const double byte = 0.75 * kParams / kLink;
  EXPECT_TRUE(Near(titan.Price({.dp = 4}).time.data, 4 * 2 * 4 * byte));
  EXPECT_TRUE(Near(titan.Price({.dp = 4, .zero = 2}).time.data, 4 * (2 + 4) * byte));
}

TEST(TrainingTime, TheOutputHeadUnbalancesThePipeline) {
  const double head = 6 * kS * kH * kH / kPeak;
  EXPECT_TRUE(Near(Ideal().Price({.pp = 2}).time.imbalance, 4 * head / 2));
}

TEST(TrainingMemory, StateFollowsTheZeroStage) {
  const auto state = [](int zero, Precision precision = Precision::kBf16) {
    const Memory memory = Ideal{.job = {.precision = precision, .seq = 2048}}.Price({.dp = 4, .zero = zero}).memory;
    return (memory.weights + memory.gradients + memory.optimizer) / kParams;
  };
  EXPECT_TRUE(Near(state(0), 18));
  EXPECT_TRUE(Near(state(1), 6 + 12 / 4.0));
  EXPECT_TRUE(Near(state(2), 2 + 16 / 4.0));
  EXPECT_TRUE(Near(state(3), 18 / 4.0));
  EXPECT_TRUE(Near(state(1, Precision::kFp16), 4 + 16 / 4.0));
  // FP8 weights, by rows and by columns, replace the 16-bit ones only where the optimiser is sharded.
  EXPECT_TRUE(Near(state(0, Precision::kFp8), 20));
  EXPECT_TRUE(Near(state(1, Precision::kFp8), 6 + 12 / 4.0));
}

TEST(TrainingMemory, TorchtitanKeepsWhatMegatronDoesNot) {
  Ideal titan{.job = {.framework = Framework::kFsdp, .seq = 2048}};
  // The gathered inputs of the two blocks.
  const TrainingSplit tensor{.tp = 4, .sequence_parallel = true};
  EXPECT_DOUBLE_EQ(titan.Kept(tensor) - Ideal().Kept(tensor), 0.75 * 2 * 2 * kS * kH);
  // A middle stage's buffers for the activations and gradients of all four micro-batches, and four more.
  const TrainingSplit pipeline{.pp = 4, .zero = 1};
  EXPECT_TRUE(Near(StepModel(titan.For(pipeline)).Stages(pipeline)[1].memory.buffers, (2 * 4 + 4) * 2 * kS * kH));
  // Two gathered layers and both tables, and a layer's gradient in 16 and in 32 bits.
  EXPECT_TRUE(Near(titan.Price({.dp = 4, .zero = 3}).memory.buffers, (2 * 2 + 6) * 12 * kH * kH + 2 * 2 * kH * kH));
}

TEST(TrainingMemory, FsdpHasNoGradientsAtThePeakOfALoneMicroBatch) {
  Ideal titan{.job = {.framework = Framework::kFsdp, .seq = 2048}};
  EXPECT_TRUE(Near(titan.Price({.dp = 4, .micro_batch = 2, .zero = 3}).memory.gradients, kParams));
  EXPECT_EQ(titan.Price({.dp = 4, .micro_batch = 4, .zero = 3}).memory.gradients, Bytes());
}

// Table 2 of Korthikanti et al., "Reducing Activation Recomputation in Large Transformer Models".
TEST(TrainingMemory, ActivationsMatchThePublishedFormulas) {
  Ideal old{.job = {.framework = Framework::kMegatron2022, .seq = 2048}};
  const double sbh = kS * kH;
  const double scores = 5 * kHeads * kS / kH;
  EXPECT_DOUBLE_EQ(old.Kept({}), sbh * (34 + scores));
  EXPECT_DOUBLE_EQ(old.Kept({.tp = 4}), sbh * (10 + 24 / 4.0 + scores / 4));
  EXPECT_DOUBLE_EQ(old.Kept({.tp = 4, .sequence_parallel = true}), sbh * (34 + scores) / 4);
  EXPECT_DOUBLE_EQ(old.Kept({.tp = 4, .recompute = Recompute::kSelective, .sequence_parallel = true}), sbh * 34 / 4);
  EXPECT_DOUBLE_EQ(old.Kept({.tp = 4, .recompute = Recompute::kFull}), sbh * 2);
  EXPECT_DOUBLE_EQ(Ideal().Kept({}), sbh * 32);  // Flash attention, and no dropout.
}

TEST(TrainingMemory, EarlierStagesHoldMoreMicroBatches) {
  Ideal ideal;
  const TrainingSplit split{.pp = 4};
  const std::vector<StageEstimate> stages = StepModel(ideal.For(split)).Stages(split);
  EXPECT_TRUE(Near(stages[1].memory.activations - stages[2].memory.activations, 2 * 32 * kS * kH));
  EXPECT_EQ(ideal.Price(split).memory.allocated(), stages[0].memory.allocated());
}

TEST(TrainingMemory, ALargeVocabularyPeaksInTheLoss) {
  Ideal ideal;
  ideal.model.vocab = 128 * 1000;
  EXPECT_TRUE(Near(ideal.Price({}).memory.logits, 6 * kS * 128'000 + 4 * kS * kH));
}

TEST(TrainingLayout, TheEndsGiveUpLayers) {
  const model::Model llama = io::PresetModel("meta-llama/Llama-3.1-405B");
  std::vector<int> want(16, 8);
  want.front() = want.back() = 7;
  EXPECT_EQ(LayOut(llama, 16, 1).chunks, want);
  EXPECT_EQ(LayOut(llama, 7, 2).chunks, std::vector<int>(14, 9));
  want.assign(128, 1);
  want.front() = want.back() = 0;
  EXPECT_EQ(LayOut(llama, 16, 8).chunks, want);
  // An output head worth more than two layers takes both from the last stage.
  EXPECT_EQ(LayOut(io::PresetModel("Qwen/Qwen3-235B-A22B"), 4, 1).chunks, (std::vector{24, 24, 24, 22}));
}

TEST(TrainingLayout, EveryLayerIsOnOneStage) {
  const model::Model model = io::PresetModel("deepseek-ai/DeepSeek-V3");
  for (int pp = 1; pp <= 63; ++pp) {
    for (int depth = 1; pp * depth <= 63; ++depth) {
      std::vector<int> held(model.kinds.size());
      for (const Stage& stage : LayOut(model, pp, depth).stages) {
        for (std::size_t kind = 0; kind < held.size(); ++kind) held[kind] += stage.copies * stage.layers[kind];
      }
      EXPECT_EQ(held, (std::vector{3, 58})) << pp << " x " << depth;
    }
  }
}

Seconds End(const std::vector<Slot>& slots) { return std::ranges::max(slots, {}, &Slot::end).end; }

TEST(TrainingSchedule, EqualStagesLeaveTheTextbookBubble) {
  EXPECT_DOUBLE_EQ(Utilisation({4, 1, 4}), 4.0 / 7);
  for (const Pipeline pipeline : {Pipeline{4, 1, 4}, {4, 1, 2}, {1, 1, 3}, {4, 2, 4}, {4, 3, 12}, {2, 5, 8}}) {
    const std::vector<Slot> slots = Play(pipeline, std::vector<RankTime>(pipeline.stages, {Seconds(1), Seconds(2)}));
    EXPECT_EQ(slots.size(), 2 * pipeline.stages * pipeline.virtual_stages * pipeline.micro_batches);
    EXPECT_TRUE(Near(End(slots), 3 * pipeline.micro_batches / Utilisation(pipeline)));
  }
}

TEST(TrainingSchedule, TheClosedFormAgreesWithPlayingItOut) {
  const model::Model model = io::PresetModel("Qwen/Qwen3-235B-A22B");
  const hardware::System system = RoundSystem();
  std::mt19937 random(1);
  for (int trial = 0; trial < 40; ++trial) {
    const auto draw = [&](int least, int most) { return std::uniform_int_distribution(least, most)(random); };
    const TrainingSplit split{.pp = draw(2, 12), .virtual_stages = draw(1, 4)};
    const TrainingJob job{.gpus = split.pp, .seq = 4096, .global_batch = split.pp * draw(2, 6)};
    StepModel step({model, system, job});
    std::vector<RankTime> ranks;
    for (const StageEstimate& stage : step.Stages(split)) ranks.push_back(stage.time);
    EXPECT_NEAR(step.Price(split).time.total() / End(Play(PipelineOf(job, split), ranks)), 1, 0.04)
        << split.pp << " x " << split.virtual_stages << ", " << job.global_batch;
  }
}

struct CalibratedTraining : testing::Test {
  model::Model model = io::PresetModel("meta-llama/Llama-3.1-70B");
  hardware::System system = io::LoadSystem("hgx-h100", {}, io::MemoryFiles());
  Setting setting{model,
                  system,
                  {.gpus = 64, .seq = 8192, .global_batch = 128},
                  &io::Calibration("training"),
                  &io::Calibration("collective")};
  TrainingSplit split{.tp = 4, .cp = 2, .pp = 4, .dp = 2, .virtual_stages = 5, .zero = 1, .sequence_parallel = true};
};

TEST_F(CalibratedTraining, IsSlowerThanTheIdealAndKeepsAReserve) {
  const Estimate real = StepModel(setting).Price(split);
  const Estimate ideal = StepModel({model, system, setting.job}).Price(split);
  EXPECT_GT(real.time.total(), ideal.time.total());
  EXPECT_EQ(real.memory.allocated(), ideal.memory.allocated());
  EXPECT_GT(real.memory.reserve, GB(1));
  EXPECT_EQ(ideal.memory.reserve, Bytes());
}

TEST_F(CalibratedTraining, SaysWhatNoRunMeasured) {
  const StepTime time = StepModel(setting).Price(split).time;
  const Evidence evidence = EvidenceFor(setting, split, time);
  EXPECT_EQ(evidence.basis, evidence::Basis::kCalibrated);
  EXPECT_LT(evidence.spread.low, evidence.spread.high);
  system.gpu_spec->generation = "future";
  EXPECT_GT(EvidenceFor(setting, split, time).spread.high, evidence.spread.high);
  EXPECT_EQ(EvidenceFor(setting, split, time).unmeasured,
            std::vector<std::string>{"this framework on this generation of GPU"});
}

}  // namespace
}  // namespace podplan::training
