#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "model/expert_load.h"
#include "model/size.h"
#include "serving/engines/traits.h"
#include "serving/replica.h"
#include "serving/setups.h"
#include "serving/situation.h"
#include "serving/stages.h"

namespace podplan::serving {
namespace {

using collective::Op;
using model::NumberFormat;

constexpr double kHbm = 3350e9;
constexpr double kBf16 = 989.4e12;

void ExpectClose(Seconds time, double seconds) { EXPECT_NEAR(time.value(), seconds, 1e-3 * seconds); }

TEST(ServingStep, IdealPrefillIsItsArithmeticAtPeak) {
  const ServingSetup setup = Ideal("Qwen/Qwen3-32B");
  const StepTime time = Replica(setup, {.tp = 2}).Step({.prompt_tokens = 4096, .prompt_length = 4096});
  ExpectClose(time[StepPart::kFfn], 2.0 * 64 * 3 * 5120 * 25600 / 2 * 4096 / kBf16);
  // Half of 4096² pairs, for 32 heads, with 128 multiply-adds for the score and 128 for the value.
  ExpectClose(time[StepPart::kAttention], 64 * (4096.0 * 4096 / 2) * 32 * 512 / kBf16);
  ExpectClose(time[StepPart::kHead], 151936.0 * 5120 * 2 / 2 / kHbm);
  EXPECT_EQ(time[StepPart::kElementWise] + time[StepPart::kKernelStart] + time[StepPart::kLaunching], Seconds());
}

TEST(ServingStep, OneTokenReadsOnlyItsOwnExperts) {
  const ServingSetup setup = Ideal("Qwen/Qwen3-235B-A22B");
  const Replica replica(setup, {.tp = 8});
  const double one_expert = 94 * 3.0 * 4096 * 1536 * 2 / 8 / kHbm;
  ExpectClose(replica.Step({.decodes = 1})[StepPart::kExperts], 8 * one_expert);
  ExpectClose(replica.Step({.decodes = 512})[StepPart::kExperts], 128 * one_expert);
}

TEST(ServingStep, EachAttentionKindReadsWhatItKeeps) {
  const auto read = [](const std::string& model, ServingSplit split) {
    const ServingSetup setup = Ideal(model);
    return Replica(setup, split).KvRead({.decodes = 1, .context = 9999}).value();
  };
  EXPECT_DOUBLE_EQ(read("openai/gpt-oss-120b", {.tp = 8}), 18 * (10000 + 128) * 2 * 64 * 2);
  EXPECT_DOUBLE_EQ(read("deepseek-ai/DeepSeek-V3", {.tp = 8}), 61 * 10000 * 576 * 2);          // Whole on every rank,
  EXPECT_DOUBLE_EQ(read("deepseek-ai/DeepSeek-V3", {.tp = 8, .cp = 8}), 61 * 1250 * 576 * 2);  // unless CP splits it.
  EXPECT_DOUBLE_EQ(read("zai-org/GLM-5", {}), 78 * (2048 * 576 * 2 + 10000 * 132));
  const double state = 64 * 128 * 128 * 4 + 3 * (2 * 16 + 64) * 128 * 2;
  EXPECT_DOUBLE_EQ(read("Qwen/Qwen3.5-397B-A17B", {}), 15 * 10000 * 2 * 2 * 256 * 2 + 45 * state);
}

TEST(ServingStep, CopiedKvHeadsAlsoCopyTheirProjections) {
  const ServingSetup setup = Calibrated("Qwen/Qwen3-32B");
  const auto projections = [&](int tp) { return Replica(setup, {tp}).Step({.decodes = 1})[StepPart::kProjections]; };
  // At TP8 a rank holds 8 query, 8 output and 2 KV heads' worth; at TP16, 4, 4 and still 2.
  EXPECT_NEAR(projections(16) / projections(8), 10.0 / 18, 1e-9);
}

TEST(ServingStep, AttentionDpTradesAReductionForAnExchangeWithTheExperts) {
  const ServingSetup setup = Ideal("Qwen/Qwen3-235B-A22B");
  const Batch batch{.decodes = 10};
  const std::vector<Exchange> whole = Replica(setup, {.tp = 2, .attention_dp = 8, .ep = 16}).Exchanges(batch);
  ASSERT_EQ(whole.size(), 3);
  EXPECT_EQ(whole[0].op, Op::kAllToAll);
  EXPECT_EQ(whole[0].group.ranks, 16);
  // Each of a GPU's 5 tokens goes to 8 experts, of which 15 in 16 are on other GPUs and half on the other node.
  EXPECT_NEAR(whole[0].size.value(), 5 * 7.5 * 4096 * 2, 1e-6);
  ExpectClose(whole[0].cost.transfer, 5 * 4 * 4096 * 2 / 50e9);
  EXPECT_EQ(whole[2].op, Op::kAllReduce);
  EXPECT_EQ(whole[2].count, 94);

  const std::vector<Exchange> split = Replica(setup, {.attention_dp = 8}).Exchanges(batch);
  ASSERT_EQ(split.size(), 2);
  EXPECT_EQ(split[0].op, Op::kAllGather);
  EXPECT_EQ(split[1].op, Op::kReduceScatter);
  EXPECT_EQ(split[0].size, Bytes(80 * 4096 * 2));
}

TEST(ServingStep, APrefillPoolSendsATokenToEachNodeOnce) {
  const ServingSetup setup = Ideal("Qwen/Qwen3-235B-A22B");
  const Replica replica(setup, {.attention_dp = 16, .ep = 16}, Role::kPrefill);
  // A token misses the other node only if all 8 of its experts are in its own. It then goes there and back once.
  const double network = 2 * (1 - std::pow(0.5, 8)) * 8192 * 4096 * 2 / 50e9;
  const std::vector<Exchange> exchanges = replica.Exchanges({.prompt_tokens = 8192, .prompt_length = 8192});
  ASSERT_EQ(exchanges.size(), 2);
  ExpectClose(exchanges[0].cost.transfer + exchanges[1].cost.transfer, network);
}

TEST(ServingStep, ACachedPrefixIsAttendedToButNotMultiplied) {
  const ServingSetup setup = Ideal("Qwen/Qwen3-32B");
  const Replica replica(setup, {});
  const StepTime whole = replica.Step({.prompt_tokens = 8000, .prompt_length = 8000});
  const StepTime rest = replica.Step({.prompt_tokens = 2000, .prompt_length = 8000, .prompt_cached = 6000});
  EXPECT_NEAR(rest[StepPart::kFfn] / whole[StepPart::kFfn], 0.25, 1e-9);
  EXPECT_NEAR(rest[StepPart::kAttention] / whole[StepPart::kAttention], 1 - 0.75 * 0.75, 1e-3);
}

TEST(ServingStep, VerifyingDraftsMultipliesTheArithmeticAndNotTheReads) {
  const ServingSetup plain = Ideal("Qwen/Qwen3-32B");
  ServingSetup drafting = plain;
  drafting.settings.speculation = {Drafter::kEagle, 3};
  const auto ratio = [&](const Batch& batch, StepPart part) {
    return Replica(drafting, {}).Step(batch)[part] / Replica(plain, {}).Step(batch)[part];
  };
  EXPECT_DOUBLE_EQ(ratio({1, 4000}, StepPart::kFfn), 1);
  EXPECT_DOUBLE_EQ(ratio({1024, 100}, StepPart::kFfn), 4);
  EXPECT_DOUBLE_EQ(ratio({1, 4000}, StepPart::kAttention), 1);
  // Three passes through a layer of 40 query and 8 KV heads with an FFN of 3 x 5120, and a head of 32,000 tokens.
  const double params = 5120.0 * (2 * 40 + 2 * 8) * 128 + 3 * 3 * 5120.0 * 5120 + 32000.0 * 5120;
  ExpectClose(Replica(drafting, {}).Step({1, 1})[StepPart::kDraft], 3 * 2 * params / kHbm);
}

TEST(Speculation, AcceptanceFollowsThePublishedLengths) {
  EXPECT_DOUBLE_EQ(Speculation().TokensPerPass(1), 1);
  EXPECT_NEAR((Speculation{Drafter::kMtp, 1}.TokensPerPass(1)), 1.87, 0.05);    // DeepSeek-V3's report.
  EXPECT_NEAR((Speculation{Drafter::kMtp, 3}.TokensPerPass(1)), 2.82, 0.15);    // TensorRT-LLM on DeepSeek-R1.
  EXPECT_NEAR((Speculation{Drafter::kEagle, 5}.TokensPerPass(1)), 3.35, 0.15);  // InferenceX on MiniMax-M3.
  EXPECT_DOUBLE_EQ((Speculation{Drafter::kMtp, 3, 2.2}.TokensPerPass(1)), 2.2);
}

TEST(ServingStep, MicroBatchesOverlapOnlyALongExchangeOverANetwork) {
  const ServingSplit wide{.attention_dp = 32, .ep = 32};
  const ServingSetup network = Calibrated("deepseek-ai/DeepSeek-V3", "hgx-h100", Engine::kSglang);
  const ServingSetup rack = Calibrated("deepseek-ai/DeepSeek-V3", "gb200-nvl72", Engine::kSglang);
  EXPECT_TRUE(Replica(network, wide, Role::kDecode).Overlaps({256, 2000}));
  EXPECT_FALSE(Replica(network, wide, Role::kDecode).Overlaps({4, 2000}));
  EXPECT_FALSE(Replica(rack, wide, Role::kDecode).Overlaps({256, 2000}));
}

TEST(ServingStep, StagesAddOnlyTheirTransfers) {
  const ServingSetup setup = Ideal("Qwen/Qwen3-32B");
  const Batch batch{.decodes = 1, .context = 100};
  const StepTime staged = Replica(setup, {.tp = 8, .pp = 2}).Step(batch);
  ExpectClose(staged[StepPart::kPpTransfer], 3.76e-6 + 10240 / 50e9);
  ExpectClose(staged.total() - staged[StepPart::kPpTransfer], Replica(setup, {.tp = 8}).Step(batch).total().value());
}

TEST(ServingStep, NoPartBeatsTheIdeal) {
  for (const char* model : {"Qwen/Qwen3-32B", "deepseek-ai/DeepSeek-V3", "zai-org/GLM-5", "Qwen/Qwen3.5-397B-A17B"}) {
    const ServingSetup ideal = Ideal(model);
    const ServingSetup real = Calibrated(model);
    for (const Batch& batch : {Batch{1, 1000}, Batch{256, 30000}, Batch{8, 1000, 8192, 20000}}) {
      const StepTime floor = Replica(ideal, {.tp = 4}).Step(batch);
      const StepTime time = Replica(real, {.tp = 4}).Step(batch);
      // Experts are left out: real routing favours some, so a batch touches fewer.
      for (const StepPart part : {StepPart::kProjections, StepPart::kAttention, StepPart::kFfn, StepPart::kHead}) {
        EXPECT_GT(time[part], floor[part]) << model << " " << kStepParts[part];
      }
    }
  }
}

TEST(ExpertLoad, MatchesUniformRoutingDrawnAtRandom) {
  const model::Routing routing{.experts = 64, .per_token = 4};
  const model::Skew skew{.straggler = 0.7};
  std::mt19937 random(1);
  std::vector<int> experts(64);
  std::iota(experts.begin(), experts.end(), 0);
  constexpr int kDraws = 200;
  double touched = 0;
  double busiest = 0;
  for (int draw = 0; draw < kDraws; ++draw) {
    std::set<int> picked;
    std::vector<int> rows(8);
    for (int token = 0; token < 16; ++token) {
      std::shuffle(experts.begin(), experts.end(), random);
      for (int choice = 0; choice < 4; ++choice) {
        picked.insert(experts[choice]);
        ++rows[experts[choice] / 8];
      }
    }
    touched += static_cast<double>(picked.size()) / kDraws;
    busiest += static_cast<double>(*std::ranges::max_element(rows)) / kDraws;
  }
  EXPECT_NEAR(BusiestRank(routing, 16, 1, skew).experts, touched, 0.02 * touched);
  EXPECT_NEAR(BusiestRank(routing, 16, 8, skew).rows, busiest, 0.05 * busiest);
}

TEST(Stages, EnginesPlaceTheRemainderDifferently) {
  const auto deal = [](Engine engine, int layers, int stages) {
    return DealLayers(model::Model{.order = std::vector<int>(layers)}, TraitsOf(engine).spare_layers, stages);
  };
  EXPECT_EQ(deal(Engine::kVllm, 61, 4), (std::vector{15, 15, 16, 15}));
  EXPECT_EQ(deal(Engine::kSglang, 61, 4), (std::vector{15, 15, 15, 16}));
  EXPECT_EQ(deal(Engine::kTrtllm, 61, 4), (std::vector{16, 15, 15, 15}));
  EXPECT_EQ(deal(Engine::kVllm, 7, 4), (std::vector{2, 2, 2, 1}));
}

TEST(ServingBasis, IsExtrapolatedAndWiderWhereNothingWasMeasured) {
  const ServingSetup setup = Calibrated("Qwen/Qwen3-32B");
  const evidence::Confidence node = ConfidenceIn(Replica(setup, {.tp = 8}), 4000);
  const evidence::Confidence wide = ConfidenceIn(Replica(setup, {.tp = 8, .pp = 2}), 4000);
  EXPECT_EQ(node.basis, evidence::Basis::kCalibrated);
  EXPECT_EQ(ConfidenceIn(Replica(setup, {.tp = 8}), 131064).basis, evidence::Basis::kExtrapolated);
  EXPECT_EQ(wide.basis, evidence::Basis::kExtrapolated);
  EXPECT_GT(wide.Of("tpot_s").high, node.Of("tpot_s").high);
  EXPECT_LT(wide.Of("ttft_s").low, node.Of("ttft_s").low);
  for (const ServingSetup& other : {Calibrated("Qwen/Qwen3-32B", "hgx-a100"), Calibrated("zai-org/GLM-5")}) {
    EXPECT_EQ(ConfidenceIn(Replica(other, {.tp = 8}), 4000).basis, evidence::Basis::kExtrapolated);
  }
}

TEST(ServedModel, OnlyAConversionForTensorRtLlmChangesTheCache) {
  const auto kv = [](const std::string& model, std::optional<NumberFormat> given, Engine engine) {
    return ServedModel(io::PresetModel(model), NumberFormat::kFp8, given, engine).kv;
  };
  EXPECT_EQ(kv("Qwen/Qwen3-32B", std::nullopt, Engine::kTrtllm), NumberFormat::kFp8);
  EXPECT_EQ(kv("Qwen/Qwen3-32B", NumberFormat::kBf16, Engine::kTrtllm), NumberFormat::kBf16);
  EXPECT_EQ(kv("Qwen/Qwen3-32B", std::nullopt, Engine::kVllm), NumberFormat::kBf16);
  EXPECT_EQ(kv("deepseek-ai/DeepSeek-V3", std::nullopt, Engine::kTrtllm), NumberFormat::kBf16);
}

}  // namespace
}  // namespace podplan::serving
