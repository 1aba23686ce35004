#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>

#include "base/random.h"
#include "support/podplan.h"

namespace podplan::test {
namespace {

const std::string kReplayQwen = "serve replay trace --model Qwen/Qwen3-32B --system hgx-h100 ";

Podplan WithPoissonTrace(int requests, double per_second, int input = 2000, int output = 200) {
  Random random(3);
  std::string text = "arrival_s,input_tokens,output_tokens\n";
  double now = 0;
  for (int request = 0; request < requests; ++request) {
    text += fmt::format("{:.4f},{},{}\n", now += random.Exponential() / per_second, input, output);
  }
  Podplan podplan;
  podplan.files.Write("trace", text);
  return podplan;
}

// Sixty documents of 16,384 tokens, each asked about in turn, five times over. They take 258 GB of KV in all.
Podplan WithDocumentTrace() {
  std::string text;
  for (int request = 0; request < 300; ++request) {
    text += fmt::format(R"({{"timestamp": {}, "input_length": 16400, "output_length": 20, "hash_ids": [{},0,0,0,{}]}})",
                        request < 60 ? 3000 * request : 180'000 + 300 * (request - 60), request % 60, request) +
            "\n";
  }
  Podplan podplan;
  podplan.files.Write("trace", text);
  return podplan;
}

TEST(ServeReplay, AgreesWithTheFormulasOnPoissonArrivals) {
  for (const std::string pins : {"--tp 2 --pp 1 --replicas 1", "--tp 4 --pp 1 --replicas 1 --engine trtllm",
                                 "--tp 2 --pp 1 --replicas 1 --prefill-tp 2 --prefill-pp 1 --prefill-replicas 1"}) {
    const Value replayed = WithPoissonTrace(1500, 2).Json(kReplayQwen + pins);
    const Value priced =
        Podplan().Json("serve --model Qwen/Qwen3-32B --system hgx-h100 --rate 2 --output 200 " + pins)["plans"][0];
    EXPECT_NEAR(replayed["tpot_s"].number() / priced["tpot_s"].number(), 1, 0.1) << pins;
    EXPECT_NEAR(replayed["ttft_s"].number() / priced["ttft_s"].number(), 1, 0.2) << pins;
  }
}

TEST(ServeReplay, AgreesWithTheFormulasWhereTheEnginesPolicyDecides) {
  struct Case {
    std::string deployment;
    int input;
    double rate;
  };
  for (const auto& [deployment, input, rate] : std::vector<Case>{
           {"--model deepseek-ai/DeepSeek-V3 --system hgx-b200 --engine trtllm --tp 1 --attention-dp 8 --ep 8", 8000,
            4},
           {"--model Qwen/Qwen3-30B-A3B --system hgx-h200 --engine sglang --tp 1 --attention-dp 1 --ep 1", 300, 15},
           {"--model Qwen/Qwen3-32B --system hgx-h200 --tp 4 --prefill-tp 1 --prefill-pp 1 --prefill-replicas 44", 8000,
            36}}) {
    const std::string flags = deployment + " --pp 1 --replicas 1 --tpot 1s";
    const Value replayed = WithPoissonTrace(1200, rate, input, 100).Json("serve replay trace " + flags);
    const Value priced =
        Podplan().Json(fmt::format("serve {} --rate {} --input {} --output 100", flags, rate, input))["plans"][0];
    EXPECT_NEAR(replayed["tpot_s"].number() / priced["tpot_s"].number(), 1, 0.25) << deployment;
    EXPECT_NEAR(std::log2(replayed["ttft_s"].number() / priced["ttft_s"].number()), 0, 1) << deployment;
  }
}

TEST(ServeReplay, FindsTheFewestReplicasOfASplit) {
  Podplan podplan = WithPoissonTrace(600, 20);
  const std::string question = kReplayQwen + "--ttft-p99 1s --tpot 30ms --mode aggregated --tp 2 --pp 1 ";
  const Value found = podplan.Json(question);
  ASSERT_TRUE(found["meets_targets"].flag());
  EXPECT_EQ(found["completed"], 600);
  EXPECT_EQ(podplan.Json(question), found);
  const auto pinned = [&](std::int64_t replicas) {
    return podplan.Run(question + fmt::format("--replicas {}", replicas));
  };
  EXPECT_EQ(pinned(found["replicas"].integer()).status, 0);
  const Outcome fewer = pinned(found["replicas"].integer() - 1);
  EXPECT_EQ(fewer.status, 1);
  EXPECT_TRUE(Contains(fewer.out, "does not carry the trace")) << fewer.out;

  EXPECT_LE(podplan.Json(kReplayQwen + "--ttft-p99 1s --tpot 30ms")["gpus"].integer(), found["gpus"].integer());
  EXPECT_GT(podplan.Json(question + "--speed 2")["gpus"].integer(), found["gpus"].integer());
  EXPECT_LT(podplan.Json(question + "--prefix-hit 90%")["gpus"].integer(), found["gpus"].integer());
  EXPECT_TRUE(Contains(podplan.Run(question + "--spare 1").out, "with 1 replica down"));
  EXPECT_EQ(podplan.Json(question + "--spare 1")["replicas"], found["replicas"].integer() + 1);
}

TEST(ServeReplay, NamesWhatHeldUpTheSlowest) {
  const Outcome capped = WithPoissonTrace(200, 3).Run(kReplayQwen + "--tp 4 --pp 1 --replicas 1 --max-seqs 4");
  EXPECT_EQ(capped.status, 1);
  EXPECT_TRUE(Contains(capped.out, "waiting under the cap on sequences")) << capped.out;
  EXPECT_LE(std::ranges::count(WithPoissonTrace(200, 3).Run(kReplayQwen).out, '\n'), 45);
}

TEST(ServeReplay, TheCheapestSystemWins) {
  Podplan podplan = WithPoissonTrace(200, 5);
  const std::string question =
      "serve replay trace --model Qwen/Qwen3-32B --system hgx-h100,hgx-b200 --mode aggregated --price ";
  EXPECT_EQ(podplan.Json(question + "1,50")["system"], "hgx-h100");
  EXPECT_EQ(podplan.Json(question + "50,1")["system"], "hgx-b200");
}

TEST(ServeReplay, ATierSavesGpusOnlyIfItIsLargeAndQuickEnough) {
  Podplan podplan = WithDocumentTrace();
  const std::string question = kReplayQwen + "--mode aggregated --tp 2 --pp 1 --tpot 200ms --offload pool ";
  const Value worth = podplan.Json(question + "--offload-size 1TB")["offload"];
  EXPECT_GT(worth["gpus_saved"].integer(), 0);
  EXPECT_NEAR(worth["with"]["prefix_hit"].number(), 0.8, 0.01);
  EXPECT_LE(podplan.Json(question + "--offload-size 10GB")["offload"]["gpus_saved"].integer(), 0);
  EXPECT_LT(podplan.Json(question + "--offload-size 1TB --offload-bandwidth 2GB/s")["offload"]["gpus_saved"].integer(),
            worth["gpus_saved"].integer());
}

TEST(ServeReplay, ATierHoldsALatentCacheOnce) {
  // The documents take 69 GB once, and eight times that as TP8 holds them.
  const Value result = WithDocumentTrace().Json(
      "serve replay trace --model DeepSeek-V3 --system hgx-h200 --tp 8 --pp 1 --ep 1 --attention-dp 1 --replicas 1 "
      "--tpot 200ms --offload host --offload-size 75GB");
  EXPECT_NEAR(result["prefix_hit"].number(), 0.8, 0.01);
  EXPECT_GT(result["offload_hit"].number(), 0.5);
  EXPECT_TRUE(Contains(result["launch"].text(), "--kv-offloading-size"));
}

TEST(ServeReplay, ARequestTooLongForAPinnedReplicaIsANegativeAnswer) {
  Podplan podplan;
  podplan.files.Write(
      "trace", "arrival_s,input,output\n" + [] {
        std::string rows;
        for (int row = 0; row < 200; ++row) rows += fmt::format("{},500,50\n", row);
        return rows;
      }() + "7,39000,10\n");
  const Outcome pinned = podplan.Run(kReplayQwen + "--tp 1 --pp 1 --replicas 1");
  EXPECT_EQ(pinned.status, 1);
  EXPECT_TRUE(Contains(pinned.out, "1 request too long")) << pinned.out;
  EXPECT_EQ(podplan.Json(kReplayQwen)["completed"], 201);
}

TEST(ServeReplay, RefusesWhatWouldHaveNoEffect) {
  Podplan podplan = WithPoissonTrace(5, 1);
  EXPECT_TRUE(Contains(podplan.Refusal(kReplayQwen + "--offload host"), "hash_ids"));
  EXPECT_TRUE(Contains(podplan.Refusal(kReplayQwen + "--offload-size 1TB"), "Add --offload"));
  EXPECT_TRUE(Contains(podplan.Refusal(kReplayQwen + "--rate 3"), "--rate"));
  EXPECT_TRUE(Contains(WithDocumentTrace().Refusal(kReplayQwen + "--offload pool"), "--offload-size"));
  EXPECT_EQ(podplan.Run("serve replay trace --model DeepSeek-V3 --system hgx-h100 --gpus 2").status, 1);
}

}  // namespace
}  // namespace podplan::test
