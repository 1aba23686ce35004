#include <gtest/gtest.h>

#include "base/random.h"
#include "io/data.h"
#include "io/model/model_source.h"
#include "io/system/system_file.h"
#include "model/expert_load.h"
#include "model/shape.h"
#include "training/evidence.h"
#include "training/exchange.h"
#include "training/layer_shape.h"
#include "training/schedules/timeline.h"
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
  EXPECT_GT(ideal.Price({.tp = 4, .dp = 3, .segment = 6}).time.work.tensor, 4 * inside);
  EXPECT_EQ(ideal.Price({.tp = 2, .dp = 6, .segment = 6}).time.work.tensor, ideal.Price({.tp = 2}).time.work.tensor);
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
  // FP8 sums gradients in BF16. The layers' FP8 weights, by rows and by columns, replace the 16-bit ones only where the
  // optimiser is sharded.
  EXPECT_TRUE(Near(state(0, Precision::kFp8), 20 + 2 * kLayers * 12 * kH * kH / kParams));
  EXPECT_TRUE(Near(state(1, Precision::kFp8), 4 + 16 / 4.0));
  EXPECT_TRUE(Near(Ideal().Price({.dp = 4, .zero = 1, .bf16_moments = true}).memory.optimizer, 8 / 4.0 * kParams));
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
  EXPECT_EQ(LayOut(llama, {.pp = 16}).chunks, want);
  EXPECT_EQ(LayOut(llama, {.pp = 7, .virtual_stages = 2}).chunks, std::vector<int>(14, 9));
  want.assign(128, 1);
  want.front() = want.back() = 0;
  EXPECT_EQ(LayOut(llama, {.pp = 16, .virtual_stages = 8}).chunks, want);
  // An output head worth more than two layers takes both from the last stage.
  EXPECT_EQ(LayOut(io::PresetModel("Qwen/Qwen3-235B-A22B"), {.pp = 4}).chunks, (std::vector{24, 24, 24, 22}));
}

TEST(TrainingLayout, EveryLayerIsOnOneStage) {
  const model::Model model = io::PresetModel("deepseek-ai/DeepSeek-V3");
  for (int pp = 1; pp <= 63; ++pp) {
    for (int depth = 1; pp * depth <= 63; ++depth) {
      std::vector<int> held(model.kinds.size());
      for (const Stage& stage : LayOut(model, {.pp = pp, .virtual_stages = depth}).stages) {
        for (std::size_t kind = 0; kind < held.size(); ++kind) held[kind] += stage.copies * stage.layers[kind];
      }
      EXPECT_EQ(held, (std::vector{3, 58})) << pp << " x " << depth;
    }
  }
}

Seconds End(const std::vector<Slot>& slots) { return std::ranges::max(slots, {}, &Slot::end).end; }

// With F = 1, B = 2 and W = 1 for each of 8 stages.
TEST(TrainingSchedule, EqualStagesLeaveThePublishedBubble) {
  using enum Schedule;
  const RankTime even{Seconds(1), Seconds(2), Seconds(1)};
  const std::vector<std::pair<Pipeline, double>> cases = {{{k1F1B, 8, 1, 4}, 7 * 3},
                                                          {{k1F1B, 8, 1, 24}, 7 * 3},
                                                          {{kInterleaved, 8, 3, 16}, 7},
                                                          {{kZeroBubble, 8, 1, 16}, 7},
                                                          {{kZbv, 8, 2, 16}, 7 / 2.0},
                                                          {{kDualPipe, 8, 1, 20}, 3 * (3 + 2 - 3)},
                                                          {{kDualPipeV, 8, 2, 20}, 7 * 2 / 2.0}};
  for (const auto& [pipeline, bubble] : cases) {
    SCOPED_TRACE(kSchedules[pipeline.schedule]);
    const ScheduleTraits& schedule = TraitsOf(pipeline.schedule);
    EXPECT_TRUE(Near(schedule.bubble(pipeline, even), bubble));
    EXPECT_DOUBLE_EQ(Utilisation(pipeline), 3 * pipeline.micro_batches / (3 * pipeline.micro_batches + bubble));
    const std::vector<Slot> slots = Play(pipeline, std::vector<RankTime>(pipeline.stages, even));
    Seconds busy;
    for (const Slot& slot : slots) busy += slot.end - slot.start;
    EXPECT_TRUE(Near(busy, 3 * pipeline.micro_batches * pipeline.stages));
    // DualPipe's formula has its pairs start together, which the timeline's single passes need not.
    EXPECT_NEAR(End(slots).value(), 3 * pipeline.micro_batches + bubble, schedule.pairs_passes ? bubble / 2 : 1e-9);
  }
}

TEST(TrainingSchedule, NoRankHoldsMoreThanItsScheduleSays) {
  using enum Schedule;
  for (const Pipeline pipeline : {Pipeline{k1F1B, 6, 1, 12},
                                  {kInterleaved, 4, 3, 12},
                                  {kZeroBubble, 5, 1, 12},
                                  {kZbv, 4, 2, 12},
                                  {kDualPipeV, 4, 2, 12}}) {
    const ScheduleTraits& schedule = TraitsOf(pipeline.schedule);
    for (int rank = 0; rank < pipeline.stages; ++rank) {
      int chunks = 0;
      int most = 0;
      for (const Pass& pass : schedule.order(pipeline, rank)) {
        chunks += pass.kind == PassKind::kForward ? 1 : pass.kind == PassKind::kInputs ? 0 : -1;
        most = std::max(most, chunks);
      }
      EXPECT_EQ(chunks, 0);
      EXPECT_NEAR(most, schedule.held(pipeline, rank) * pipeline.virtual_stages, 1e-9)
          << kSchedules[pipeline.schedule] << rank;
    }
  }
}

TEST(TrainingSchedule, DualPipeHoldsTheModelTwice) {
  Ideal ideal;
  const auto middle = [&](Schedule schedule) {
    const TrainingSplit split{.pp = 4, .schedule = schedule};
    Setting setting = ideal.For(split);
    setting.job.global_batch = 8;
    return StepModel(setting).Stages(split)[1];
  };
  const StageEstimate plain = middle(Schedule::k1F1B);
  const StageEstimate dual = middle(Schedule::kDualPipe);
  EXPECT_EQ(dual.memory.weights, 2 * plain.memory.weights);
  EXPECT_EQ(dual.time.total(), plain.time.total());
  EXPECT_TRUE(Near(dual.memory.activations - plain.memory.activations, (5 - 3) * 2 * 32 * kS * kH));
}

TEST(TrainingSchedule, TheClosedFormAgreesWithPlayingItOut) {
  const model::Model model = io::PresetModel("Qwen/Qwen3-235B-A22B");
  const hardware::System system = RoundSystem();
  Random random(1);
  for (int trial = 0; trial < 90; ++trial) {
    const auto draw = [&](int least, int most) { return least + static_cast<int>(random.Below(most - least + 1)); };
    TrainingSplit split{.pp = 2 * draw(1, 6), .schedule = static_cast<Schedule>(trial % kSchedules.names.size())};
    const ScheduleTraits& schedule = TraitsOf(split.schedule);
    split.virtual_stages = draw(schedule.fewest_virtual_stages, std::min(4, schedule.most_virtual_stages));
    const TrainingJob job{.seq = 4096, .global_batch = split.pp * draw(2, 6)};
    StepModel step({model, system, job});
    std::vector<RankTime> ranks;
    for (const StageEstimate& stage : step.Stages(split)) ranks.push_back(stage.time);
    EXPECT_NEAR(step.Price(split).time.total() / End(Play(split.PipelineFor(job), ranks)), 1,
                schedule.splits_backward ? 0.1 : 0.04)
        << kSchedules[split.schedule] << " " << split.pp << " x " << split.virtual_stages << ", " << job.global_batch;
  }
}

TEST(TrainingExperts, DeepEpCrossesTheNetworkOnceForEachNode) {
  Ideal ideal{.model = Gpt(8)};
  const auto exchange = [&](Dispatch dispatch) {
    return ideal.Price({.dp = 8, .ep = 8, .dispatch = dispatch}).time.work.expert;
  };
  // One of a token's two experts is on the other node three times in four. NCCL sends one copy there on average.
  const double one_copy = 4 * kLayers * 4 * (2 * kS * kH) / kNetwork;
  EXPECT_TRUE(Near(exchange(Dispatch::kDeepEp), 0.75 * one_copy));
  EXPECT_GE(exchange(Dispatch::kAllToAll).value(), one_copy);
  EXPECT_TRUE(Near(exchange(Dispatch::kDeepEpFp8), 0.75 * one_copy * (1 + 4.0 / 128 + 2) / 4));
}

TEST(TrainingExperts, GroupsLimitTheNodesThatATokenVisits) {
  model::Routing routing{.experts = 256, .per_token = 8};
  EXPECT_NEAR(PartsReached(routing, 8), 8 * (1 - std::pow(7.0 / 8, 8)), 1e-9);
  routing.groups = 8;
  routing.groups_per_token = 4;
  EXPECT_NEAR(PartsReached(routing, 8), 4 * (1 - std::pow(3.0 / 4, 8)), 1e-9);
  EXPECT_DOUBLE_EQ(PartsReached(routing, 1), 1);
}

TEST(TrainingAdapters, FrozenWeightsSaveAThirdOfTheProductsAndAllTheirState) {
  Ideal lora{.job = {.framework = Framework::kAxolotl, .seq = 2048, .lora_rank = 8}};
  const double adapters = 8 * kLayers * (4 * 2 * kH + 2 * 5 * kH);
  const double weights = kLayers * 12 * kH * kH + kH * kH;
  const double attention = 4 * kLayers * 2 * kS * kS * kH;
  const Estimate estimate = lora.Price({});
  EXPECT_TRUE(Near(estimate.time.total(), (4 * kS * (4 * weights + 6 * adapters) + 3.5 * attention) / kPeak));
  EXPECT_NEAR((estimate.memory.weights + estimate.memory.gradients + estimate.memory.optimizer).value(),
              2 * kParams + 16 * adapters, 1e-3 * kParams);
  EXPECT_TRUE(Near(CheckpointSize(lora.For({})), 14 * adapters));
}

// 35.3 GB for the layers, 4.2 for the tables and 3.3 for 207 M parameters of adapters.
TEST(TrainingAdapters, QloraHoldsLlama70BIn43GB) {
  Ideal qlora{
      .model = io::PresetModel("meta-llama/Llama-3.1-70B"),
      .job = {
          .framework = Framework::kAxolotl, .seq = 2048, .lora_rank = 16, .frozen_format = model::NumberFormat::kInt4}};
  EXPECT_NEAR(AdapterParams(qlora.model, 16), 207e6, 1e6);
  const Memory memory = qlora.Price({}).memory;
  EXPECT_NEAR((memory.weights + memory.gradients + memory.optimizer) / GB(1), 42.8, 0.1);
}

struct CalibratedTraining : testing::Test {
  model::Model model = io::PresetModel("meta-llama/Llama-3.1-70B");
  hardware::System system = io::LoadSystem("hgx-h100", {}, io::MemoryFiles());
  Setting setting{
      model, system, {.seq = 8192, .global_batch = 128}, &io::Calibration("training"), &io::Calibration("collective")};
  TrainingSplit split{.tp = 4,
                      .cp = 2,
                      .pp = 4,
                      .dp = 2,
                      .virtual_stages = 5,
                      .zero = 1,
                      .sequence_parallel = true,
                      .schedule = Schedule::kInterleaved};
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
  EXPECT_EQ(EvidenceFor(setting, split, time).unmeasured.front(), "future GPUs");
}

TEST_F(CalibratedTraining, PowerSetsThePaceAndTheNameDoesNot) {
  const Seconds usual = StepModel(setting).Price(split).time.total();
  system.gpu_spec->name = "GB300";
  EXPECT_EQ(StepModel(setting).Price(split).time.total(), usual);
  system.gpu_spec->watts = 500;
  EXPECT_GT(StepModel(setting).Price(split).time.total(), 1.05 * usual);
}

TEST_F(CalibratedTraining, GraphsCureOnlyStepsThatWaitForTheHost) {
  const auto gain = [&](int seq) {
    setting.job.seq = seq;
    TrainingSplit graphed = split;
    graphed.cuda_graphs = true;
    StepModel step(setting);
    EXPECT_GT(step.MemoryOf(graphed).needed(), step.MemoryOf(split).needed());
    return step.Price(split).time.total() / step.Price(graphed).time.total();
  };
  EXPECT_DOUBLE_EQ(gain(8192), 1);
  EXPECT_GT(gain(256), 1.1);
}

TEST_F(CalibratedTraining, WideEpIsSlowerThanEpInsideANodeUnlessItIsOverlapped) {
  model = io::PresetModel("Qwen/Qwen3-235B-A22B");
  const auto step = [&](int ep, int virtual_stages) {
    TrainingSplit experts{.pp = 4,
                          .dp = 32,
                          .ep = ep,
                          .virtual_stages = virtual_stages,
                          .zero = 1,
                          .schedule = virtual_stages > 1 ? Schedule::kInterleaved : Schedule::k1F1B};
    experts.dispatch = UsualDispatch(setting, experts);
    setting.job.global_batch = 4096;
    return StepModel(setting).Price(experts).time.total();
  };
  EXPECT_GT(step(32, 1), 1.3 * step(8, 1));
  EXPECT_LT(step(32, 4), 0.75 * step(32, 1));
}

}  // namespace
}  // namespace podplan::training
