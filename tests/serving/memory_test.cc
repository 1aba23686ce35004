#include "serving/memory.h"

#include <gtest/gtest.h>

#include "model/size.h"
#include "serving/batching.h"
#include "serving/setups.h"

namespace podplan::serving {
namespace {

TEST(ServingMemory, OneGpuHoldsTheCheckpointAndSplitsShareIt) {
  const ServingSetup setup = Ideal("deepseek-ai/DeepSeek-V3");
  const double whole = model::WeightBytes(setup.model).value();
  const auto weights = [&](ServingSplit split) { return Replica(setup, split).Memory(0, 0).weights.value(); };
  EXPECT_NEAR(weights({}), whole, 1e-6 * whole);
  const double experts = 58 * 256 * 3.0 * 7168 * 2048 * (1 + 4.0 / (128 * 128));  // With their scales.
  EXPECT_NEAR(weights({.attention_dp = 16, .ep = 16}), whole - experts * 15 / 16, 1e-6 * whole);
  EXPECT_GT(weights({.pp = 4}), whole / 4);
  EXPECT_LT(weights({.pp = 4}), whole / 3.5);
}

TEST(ServingMemory, MostSequencesIsTheLastCountThatFits) {
  const ServingSetup setup = Calibrated("Qwen/Qwen3-235B-A22B-FP8");
  for (const ServingSplit split :
       {ServingSplit{.tp = 8, .cp = 2}, {.tp = 2, .attention_dp = 4, .ep = 8}, {.tp = 2, .pp = 3}}) {
    const Replica replica(setup, split);
    const int most = replica.MostSequences(5000);
    EXPECT_GT(most, 0);
    EXPECT_TRUE(replica.Memory(most, 5000).fits());
    EXPECT_FALSE(replica.Memory(most + 1, 5000).fits());
  }
  EXPECT_EQ(Replica(setup, {.tp = 2}).MostSequences(1), 0);
}

TEST(ServingMemory, EachEngineTakesItsShareOfSomethingElse) {
  const auto kv = [](Engine engine, double share) {
    ServingSetup setup = Calibrated("meta-llama/Llama-3.1-8B", "hgx-h100", engine);
    setup.settings.memory_share = share;
    return Replica(setup, {}).Memory(1, 1);
  };
  // vLLM 0.19 logs 58.11 GiB, and later releases take their graphs from that.
  const ServingMemory vllm = kv(Engine::kVllm, 0.95);
  EXPECT_NEAR((vllm.kv_capacity + vllm.working.graphs) / GiB(1), 58.11, 0.2);
  const ServingMemory sglang = kv(Engine::kSglang, 0.8);
  EXPECT_NEAR((sglang.kv_capacity + sglang.weights) / (sglang.capacity - sglang.working.runtime), 0.8, 1e-9);
  const ServingMemory trtllm = kv(Engine::kTrtllm, 0.5);
  EXPECT_NEAR(trtllm.kv_capacity / trtllm.unused(), 1, 1e-9);
}

TEST(ServingMemory, ADefaultShareRisesWhereItWouldLeaveNoCache) {
  const ServingSetup tight = Calibrated("deepseek-ai/DeepSeek-V3", "hgx-h20", Engine::kSglang);
  const ServingMemory memory = Replica(tight, {.tp = 8}).Memory(1, 16500);
  EXPECT_TRUE(memory.fits());
  EXPECT_GT(memory.share, 0.88);
  EXPECT_GT(memory.unused(), Bytes());
  const ServingSetup roomy = Calibrated("Qwen/Qwen3-32B");
  EXPECT_DOUBLE_EQ(Replica(roomy, {.tp = 8}).Memory(1, 1).share, 0.92);
}

TEST(ServingMemory, LowLatencyBuffersGrowWithTheSequencesLaunched) {
  const ServingSetup setup = Calibrated("deepseek-ai/DeepSeek-V3", "hgx-h200", Engine::kSglang);
  const Replica replica(setup, {.attention_dp = 32, .ep = 32}, Role::kDecode);
  EXPECT_NEAR(replica.Memory(32 * 128, 1).working.exchange / GB(1), 1.9, 0.1);
  EXPECT_NEAR(replica.Memory(32 * 512, 1).working.exchange / GB(1), 7.6, 0.1);
  for (const double tokens : {2000.0, 3500.0, 4500.0, 9000.0, 20000.0}) {
    const int most = replica.MostSequences(tokens);
    EXPECT_TRUE(replica.Memory(most, tokens).fits()) << tokens;
    EXPECT_FALSE(replica.Memory(most + 1, tokens).fits()) << tokens;
  }
}

TEST(ServingMemory, RedundantExpertsAndPaddingAreLoadedToo) {
  ServingSetup setup = Calibrated("deepseek-ai/DeepSeek-V3");
  const ServingSplit wide{.attention_dp = 32, .ep = 32};
  const Bytes plain = Replica(setup, wide).Memory(0, 0).weights;
  setup.settings.redundant_experts = 32;
  EXPECT_NEAR((Replica(setup, wide).Memory(0, 0).weights - plain).value(), 58 * 3.0 * 7168 * 2048, 1e6);
  // vLLM logs 64.4 to 66.0 GiB for a checkpoint of 60.8.
  const ServingSetup padded = Calibrated("openai/gpt-oss-120b");
  EXPECT_NEAR(Replica(padded, {}).Memory(0, 0).weights / GiB(1), 65.2, 0.9);
}

TEST(ServingMemory, ASpreadOfLengthsCostsLessRoomTheMoreRequestsShareIt) {
  const ServingSetup setup = Calibrated("Qwen/Qwen3-32B");
  const Workload equal{4000, 500};
  const Workload spread{.input = 4000, .output = 500, .input_p95 = 12000};
  const auto kept = [&](int tp) {
    const Replica replica(setup, {tp});
    const int room = KvRoom(replica, spread);
    EXPECT_TRUE(replica.Memory(room, TokensReserved(spread, room)).fits());
    return 1.0 * room / KvRoom(replica, equal);
  };
  EXPECT_LT(kept(2), kept(8));
  EXPECT_LT(kept(8), 1);
}

}  // namespace
}  // namespace podplan::serving
