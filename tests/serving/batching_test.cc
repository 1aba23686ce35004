#include "serving/batching.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>

#include "serving/setups.h"

namespace podplan::serving {
namespace {

TEST(Batching, OneUserSeesOnlyTheirOwnPasses) {
  const ServingSetup setup = Ideal("Qwen/Qwen3-32B");
  const Replica replica(setup, {.tp = 4});
  const ServingRates rates = SteadyState(replica, {2000, 200}, 1);
  EXPECT_EQ(rates.tpot, replica.Step({.decodes = 1, .context = 2100}).total());
  EXPECT_NEAR(rates.prefill / replica.Step({.prompt_tokens = 2000, .prompt_length = 2000}).total(), 1, 0.01);
  EXPECT_NEAR(rates.stay.value(), (rates.prefill + 199 * rates.tpot).value(), 1e-9);
}

TEST(Batching, EveryOtherPromptInterruptsARequestOnce) {
  const ServingSetup setup = Ideal("Qwen/Qwen3-32B");
  const Replica replica(setup, {.tp = 4});
  const ServingRates rates = SteadyState(replica, {8000, 1000}, 11);
  EXPECT_NEAR(rates.interruption * 1000 / (10 * (rates.prefill - rates.decode.total())), 1, 0.01);
  EXPECT_EQ(SteadyState(Replica(setup, {.tp = 4}, Role::kDecode), {8000, 1000}, 11).tpot, rates.decode.total());
}

TEST(Batching, ShortPromptsArriveTogetherAndShareAPass) {
  ServingSetup setup = Ideal("Qwen/Qwen3-32B");
  setup.settings.chunk_tokens = 8000;
  setup.constants.clumping = 1;
  setup.constants.mixes_prefill = false;
  // 100 other users end every 100 passes, so one prompt comes a pass. A pass admits 40, so they come in every 40th.
  const Replica replica(setup, {.tp = 4});
  const Seconds full_pass = replica.Step({.prompt_tokens = 8000, .prompt_length = 200}).total();
  EXPECT_NEAR(SteadyState(replica, {200, 100}, 101).interruption / full_pass, 1.0 / 40, 1e-9);
}

TEST(Batching, RandomArrivalsKeepAnEngineThatPutsPromptsFirstPrefilling) {
  ServingSetup setup = Ideal("Qwen/Qwen3-32B");
  setup.constants.mixes_prefill = false;
  const Replica replica(setup, {.tp = 4});
  const ServingRates rates = SteadyState(replica, {10, 100}, 501, Loop::kOpen);
  // Five prompts a cycle. Each pass of them is followed by another unless none arrives during it.
  const double rate = 5 / rates.tpot.value();
  const Seconds pass = replica.Step({.prompt_tokens = 10, .prompt_length = 10}).total();
  const double passes = (1 - std::exp(-rate * rates.decode.total().value())) / std::exp(-rate * pass.value());
  EXPECT_GT(passes, 2);
  EXPECT_NEAR(rates.interruption / pass, passes, 1e-6);
}

TEST(Batching, GroupsInStepWaitForTheDeepestChunk) {
  ServingSetup setup = Ideal("Qwen/Qwen3-30B-A3B");
  setup.settings.chunk_tokens = 1000;
  const auto attention = [&](int groups, double input) {
    const Replica replica(setup, {.attention_dp = groups, .ep = groups}, Role::kPrefill);
    return replica.Step(FullPrefillBatch(replica, {input, 1}))[StepPart::kAttention];
  };
  // The deepest of four lies 3/5 of the way from the middle, at 50,000 tokens, to the last chunk, at 99,500.
  EXPECT_NEAR(attention(4, 100'000) / attention(1, 100'000), (50'000 + 0.6 * 49'500) / 50'000, 1e-3);
  EXPECT_DOUBLE_EQ(attention(4, 1000) / attention(1, 1000), 1);
}

TEST(Batching, APipelineFillsWithUsers) {
  const ServingSetup setup = Ideal("Qwen/Qwen3-32B");
  const Replica replica(setup, {.pp = 4}, Role::kDecode);
  EXPECT_DOUBLE_EQ(SteadyState(replica, {100, 100}, 1).pipeline_utilisation, 0.25);
  // The last stage has 16 layers of 487.6 M parameters, and a head of 777.9 M.
  const double share = (16 * 487.6 + 777.9) / (64 * 487.6 + 777.9);
  const ServingRates full = SteadyState(replica, {100, 100}, 8);
  EXPECT_EQ(DecodeBatch(replica, {100, 100}, 8).decodes, 2);
  EXPECT_NEAR(full.pipeline_utilisation, 0.25 / share, 1e-4);
  EXPECT_NEAR(full.tpot / full.decode.total(), 4 * share, 1e-4);
}

TEST(Batching, ChunksOfALongPromptOverlapInAPipeline) {
  const ServingSetup setup = Calibrated("Qwen/Qwen3-32B");
  const Workload workload{8 * 8192, 1};
  const PrefillRates flat = ServePrefillOnly(Replica(setup, {.tp = 2}), workload);
  const PrefillRates staged = ServePrefillOnly(Replica(setup, {.tp = 2, .pp = 4}), workload);
  EXPECT_NEAR(staged.latency / flat.latency, (4 + 8 - 1) / (4.0 * 8), 0.04);
}

void ExpectRisingWithUsers(const Replica& replica, const Workload& workload, Loop loop) {
  const double prefill_limit = ServePrefillOnly(replica, workload).requests_per_s;
  const double most = std::min(3000.0, MostRunning(replica, workload));
  constexpr double kSlack = 1 - 1e-9;
  ServingRates before{.stay = Seconds(1)};
  for (int users = 1; users <= most; users += 1 + users / 3) {
    const ServingRates rates = SteadyState(replica, workload, users, loop);
    SCOPED_TRACE(fmt::format("{} users, {} in, {} out", users, workload.input, workload.output));
    ASSERT_GE(rates.tpot, before.tpot * kSlack);
    ASSERT_GE(rates.requests_per_s(), before.requests_per_s() * kSlack);
    ASSERT_LE(rates.requests_per_s(), prefill_limit * 1.001);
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
        for (const Loop loop : {Loop::kClosed, Loop::kOpen})
          ExpectRisingWithUsers(Replica(setup, split), workload, loop);
      }
    }
  }
}

}  // namespace
}  // namespace podplan::serving
