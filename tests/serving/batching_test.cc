#include "serving/batching.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "serving/setups.h"

namespace podplan::serving {
namespace {

TEST(Batching, OneUserSeesOnlyTheirOwnPasses) {
  const ServingSetup setup = Ideal("Qwen/Qwen3-32B");
  const Replica replica(setup, {.tp = 4});
  const ServingRates rates = ServeAggregated(replica, {2000, 200}, 1);
  EXPECT_EQ(rates.tpot, replica.Step({.decodes = 1, .context = 2100}).total());
  EXPECT_NEAR(rates.ttft / replica.Step({.prompt_tokens = 2000, .prompt_length = 2000}).total(), 1, 0.01);
  EXPECT_NEAR(1 / rates.requests_per_s, (rates.ttft + 199 * rates.tpot).value(), 1e-9);
}

TEST(Batching, EveryOtherPromptInterruptsARequestOnce) {
  const ServingSetup setup = Ideal("Qwen/Qwen3-32B");
  const Replica replica(setup, {.tp = 4});
  const ServingRates rates = ServeAggregated(replica, {8000, 1000}, 11);
  EXPECT_NEAR(rates.interruption * 1000 / (10 * (rates.prefill - rates.decode.total())), 1, 0.01);
  EXPECT_EQ(ServeDecodeOnly(replica, {8000, 1000}, 11).tpot, rates.decode.total());
}

TEST(Batching, ShortPromptsArriveTogetherAndShareAPass) {
  ServingSetup setup = Ideal("Qwen/Qwen3-32B");
  setup.constants.chunk_tokens = 8000;
  setup.constants.clumping = 1;
  setup.constants.mixes_prefill = false;
  // 100 other users end every 100 passes, so one prompt comes a pass. A pass admits 40, so they come in every 40th.
  const Replica replica(setup, {.tp = 4});
  const Seconds full_pass = replica.Step({.prompt_tokens = 8000, .prompt_length = 200}).total();
  EXPECT_NEAR(ServeAggregated(replica, {200, 100}, 101).interruption / full_pass, 1.0 / 40, 1e-9);
}

TEST(Batching, TheOpeningBurstGrowsWithTheOtherUsersAndCostsNoThroughput) {
  const ServingSetup steady = Ideal("Qwen/Qwen3-32B");
  ServingSetup benchmark = steady;
  benchmark.constants.burst_share = 0.05;
  const Workload workload{2000, 200};
  const ServingRates calm = ServeAggregated(Replica(steady, {.tp = 4}), workload, 41);
  const ServingRates rushed = ServeAggregated(Replica(benchmark, {.tp = 4}), workload, 41);
  const Seconds prompt = ServePrefillOnly(Replica(steady, {.tp = 4}), workload).latency;
  EXPECT_NEAR((rushed.ttft - calm.ttft) / prompt, 40 * 0.05, 1e-9);
  EXPECT_EQ(rushed.requests_per_s, calm.requests_per_s);
}

TEST(Batching, UsersWithoutKvRoomQueue) {
  const ServingSetup setup = Ideal("Qwen/Qwen3-32B");
  const Replica replica(setup, {});
  const Workload workload{7000, 1000};
  // 85.5 GB less 65.5 GB of weights holds nine sequences of 8000 x 256 KiB.
  const ServingRates full = ServeAggregated(replica, workload, 9);
  const ServingRates over = ServeAggregated(replica, workload, 27);
  EXPECT_EQ(full.queue, Seconds());
  EXPECT_EQ(over.running, 9);
  EXPECT_EQ(over.tpot, full.tpot);
  EXPECT_NEAR(over.queue.value(), 18 / full.requests_per_s, 1e-6);
}

TEST(Batching, APipelineFillsWithUsers) {
  const ServingSetup setup = Ideal("Qwen/Qwen3-32B");
  const Replica replica(setup, {.pp = 4});
  EXPECT_DOUBLE_EQ(ServeDecodeOnly(replica, {100, 100}, 1).pipeline_utilisation, 0.25);
  // The last stage has 16 layers of 487.6 M parameters, and a head of 777.9 M.
  const double share = (16 * 487.6 + 777.9) / (64 * 487.6 + 777.9);
  const ServingRates full = ServeDecodeOnly(replica, {100, 100}, 8);
  EXPECT_EQ(full.batch.decodes, 2);
  EXPECT_NEAR(full.pipeline_utilisation, 0.25 / share, 1e-4);
  EXPECT_NEAR(full.tpot / full.decode.total(), 4 * share, 1e-4);
}

TEST(Batching, ChunksOfALongPromptOverlapInAPipeline) {
  const ServingSetup setup = Calibrated("Qwen/Qwen3-32B");
  const Workload workload{8 * setup.constants.chunk_tokens, 1};
  const PrefillRates flat = ServePrefillOnly(Replica(setup, {.tp = 2}), workload);
  const PrefillRates staged = ServePrefillOnly(Replica(setup, {.tp = 2, .pp = 4}), workload);
  EXPECT_NEAR(staged.latency / flat.latency, (4 + 8 - 1) / (4.0 * 8), 0.04);
}

void ExpectRisingWithUsers(const Replica& replica, const Workload& workload) {
  const double prefill_limit = ServePrefillOnly(replica, workload).requests_per_s;
  constexpr double kSlack = 1 - 1e-9;
  ServingRates before;
  for (int users = 1; users < 3000; users += 1 + users / 3) {
    const ServingRates rates = ServeAggregated(replica, workload, users);
    SCOPED_TRACE(fmt::format("{} users, {} in, {} out", users, workload.input, workload.output));
    ASSERT_GE(rates.tpot, before.tpot * kSlack);
    ASSERT_GE(rates.ttft, before.ttft * kSlack);
    ASSERT_GE(rates.requests_per_s, before.requests_per_s * kSlack);
    ASSERT_LE(rates.requests_per_s, prefill_limit * 1.001);
    before = rates;
  }
}

// The search bisects on the number of users.
TEST(Batching, LatencyAndThroughputRiseWithUsersUpToWhatPrefillAllows) {
  for (const Engine engine : {Engine::kVllm, Engine::kSglang, Engine::kTrtllm}) {
    const ServingSetup setup = Calibrated("deepseek-ai/DeepSeek-V3", "hgx-h200", engine);
    for (const ServingSplit split : {ServingSplit{.tp = 8, .cp = 4},
                                     {.attention_dp = 32, .ep = 32},
                                     {.tp = 4, .attention_dp = 4, .ep = 4},
                                     {.tp = 2, .attention_dp = 2, .pp = 4, .ep = 4},
                                     {.tp = 2, .pp = 8}}) {
      SCOPED_TRACE(fmt::format("{} TP{} DP{} PP{}", kEngines[engine], split.tp, split.attention_dp, split.pp));
      for (const Workload& workload : {Workload{1000, 1000}, {8000, 100}, {100, 8000}, {500, 1}, {50000, 3}}) {
        ExpectRisingWithUsers(Replica(setup, split), workload);
      }
    }
  }
}

}  // namespace
}  // namespace podplan::serving
