#include <gtest/gtest.h>

#include "serving/engines/kernels.h"
#include "serving/engines/rules.h"
#include "serving/setups.h"

namespace podplan::serving {
namespace {

constexpr const char* kV3 = "deepseek-ai/DeepSeek-V3";

ServingSplit Wide(int gpus) { return {.attention_dp = gpus, .ep = gpus}; }

TEST(EngineRules, RefuseWhatNoFlagWouldStart) {
  struct Case {
    const char* model;
    Engine engine;
    ServingSplit split;
    const char* rule;  // Part of it; empty where the split is legal.
    Role role = Role::kBoth;
    const char* system = "hgx-h100";
  };
  for (const auto& [model, engine, split, rule, role, system] : std::vector<Case>{
           {kV3, Engine::kVllm, {.tp = 8, .ep = 4}, "vLLM's EP"},
           {kV3, Engine::kSglang, {.tp = 8, .ep = 4}, ""},
           {kV3, Engine::kVllm, Wide(24), ""},
           {kV3, Engine::kSglang, Wide(24), ""},  // With 8 redundant experts.
           {kV3, Engine::kSglang, Wide(6), "divide the number of experts"},
           {kV3, Engine::kTrtllm, {.tp = 2, .attention_dp = 4, .ep = 8}, "every GPU"},
           {kV3, Engine::kVllm, {.tp = 8, .cp = 8}, ""},
           {kV3, Engine::kSglang, {.tp = 8, .cp = 8}, "only for vLLM"},
           {kV3, Engine::kVllm, {.tp = 32, .ep = 32}, "slice of the FFN"},           // 18,432 / 32 is 4.5 blocks.
           {kV3, Engine::kSglang, {.attention_dp = 32, .ep = 16}, "shared expert"},  // 2,048 / 32 is half a block.
           {kV3, Engine::kVllm, {.tp = 8, .pp = 2}, "decode pool", Role::kDecode},
           {kV3, Engine::kVllm, {.tp = 8, .pp = 2}, "", Role::kPrefill},
           {kV3, Engine::kVllm, {.tp = 8, .pp = 2}, "", Role::kBoth, "hgx-a100"},
           {kV3, Engine::kTrtllm, {.tp = 8, .pp = 2}, "no FP8", Role::kBoth, "hgx-a100"},
           {kV3, Engine::kTrtllm, {.tp = 8}, "NVIDIA", Role::kBoth, "mi300x"},
           {"zai-org/GLM-5", Engine::kVllm, {.tp = 8}, "sparse latent attention", Role::kBoth, "hgx-a100"},
           {"Qwen/Qwen3.5-397B-A17B", Engine::kVllm, {.tp = 8, .pp = 2}, "recurrent state", Role::kPrefill},
           {"Qwen/Qwen3-235B-A22B-FP8", Engine::kVllm, {.tp = 8}, "need EP"},  // 1,536 / 8 is 1.5 blocks.
           {"openai/gpt-oss-120b", Engine::kVllm, {.tp = 8}, ""},              // Its MXFP4 experts are padded.
           {"Qwen/Qwen3-32B", Engine::kVllm, {.tp = 8, .cp = 2}, "TP / KV heads"},
           {"Qwen/Qwen3-32B", Engine::kVllm, {.attention_dp = 2}, "needs experts"}}) {
    const std::string_view broken = BrokenRule(Calibrated(model, system, engine), split, role);
    EXPECT_EQ(broken.empty(), *rule == '\0') << model << " " << rule << ": " << broken;
    EXPECT_NE(broken.find(rule), std::string_view::npos) << model << " " << rule << ": " << broken;
  }
}

TEST(EngineRules, CountRedundantExpertsAndDrafts) {
  ServingSetup setup = Calibrated(kV3, "hgx-h100", Engine::kSglang);
  EXPECT_EQ((Candidate{setup, Wide(144)}.redundant_experts()), 32);
  setup.settings.redundant_experts = 32;
  EXPECT_EQ(BrokenRule(setup, Wide(144)), "");
  EXPECT_NE(BrokenRule(setup, Wide(64)), "");
  EXPECT_EQ(BrokenRule(setup, {.tp = 8, .pp = 2, .ep = 8}), "");
  setup.settings.speculation = {Drafter::kMtp, 2};
  EXPECT_EQ(BrokenRule(setup, {.tp = 8, .pp = 2, .ep = 8}), "SGLang does not speculate with PP");
}

TEST(EngineRules, PairPoolsThatCanHandKvOver) {
  const ServingSetup vllm = Calibrated("Qwen/Qwen3-235B-A22B");  // 4 KV heads.
  EXPECT_EQ(BrokenPairRule(vllm, {.tp = 4}, {.tp = 2}), "");
  EXPECT_NE(BrokenPairRule(vllm, {.tp = 8}, {.tp = 4}), "");
  EXPECT_EQ(BrokenPairRule(Calibrated(kV3), {.tp = 8}, {.tp = 1}), "");
  const ServingSetup sglang = Calibrated(kV3, "hgx-h100", Engine::kSglang);
  EXPECT_EQ(BrokenPairRule(sglang, {.pp = 2}, {.pp = 2}), "");
  EXPECT_NE(BrokenPairRule(sglang, {.pp = 4}, {.pp = 2}), "");
}

TEST(EngineKernels, GatherWhereNoDispatchKernelWouldStart) {
  EXPECT_TRUE(KernelsOf(Calibrated(kV3), Wide(32)).dispatches());
  EXPECT_FALSE(KernelsOf(Calibrated(kV3), Wide(12)).dispatches());
  EXPECT_FALSE(KernelsOf(Calibrated(kV3), Wide(8)).dispatches());
  EXPECT_FALSE(KernelsOf(Calibrated(kV3, "hgx-a100"), Wide(32)).dispatches());
  EXPECT_FALSE(KernelsOf(Calibrated("openai/gpt-oss-120b", "hgx-h100", Engine::kSglang), Wide(16)).dispatches());
  EXPECT_FALSE(KernelsOf(Calibrated("nvidia/DeepSeek-V3.1-NVFP4", "hgx-h100", Engine::kSglang), Wide(16)).dispatches());
  EXPECT_EQ(KernelsOf(Calibrated(kV3, "gb200-nvl72"), Wide(24)).decode, ExpertKernel::kNvlinkOneSided);
}

TEST(EngineKernels, LowLatencyModeLimitsTheChunk) {
  // The buffer takes 8 × 256 experts × 7,168 bytes for each token: 7.5 GB at 512.
  ServingSetup vllm = Calibrated(kV3);
  EXPECT_EQ(ExchangeBuffer(vllm, Wide(32), ExpertKernel::kDeepEpLowLatency, 512), Bytes(8.0 * 256 * 7168 * 512));
  EXPECT_EQ(KernelsOf(vllm, Wide(32)).most_chunk_tokens, 512);
  EXPECT_GT(KernelsOf(vllm, Wide(32), Role::kPrefill).most_chunk_tokens, 1e6);
  vllm.settings.chunk_tokens = 1024;
  EXPECT_EQ(KernelsOf(vllm, Wide(32)).most_chunk_tokens, 1024);
  vllm.settings.chunk_tokens = 8192;
  EXPECT_LT(
      ExchangeBuffer(vllm, Wide(32), ExpertKernel::kDeepEpLowLatency, KernelsOf(vllm, Wide(32)).most_chunk_tokens),
      GiB(32));

  // SGLang switches mode for prompts, unless its NVFP4 runner forbids that.
  EXPECT_GT(KernelsOf(Calibrated(kV3, "hgx-h100", Engine::kSglang), Wide(32)).most_chunk_tokens, 1e6);
  EXPECT_EQ(
      KernelsOf(Calibrated("nvidia/DeepSeek-V3.1-NVFP4", "hgx-b200", Engine::kSglang), Wide(32)).most_chunk_tokens,
      512);
}

}  // namespace
}  // namespace podplan::serving
