#include <fmt/core.h>
#include <gtest/gtest.h>

#include "support/podplan.h"

namespace podplan::test {
namespace {

const std::string kScaleQwen = "scale --model Qwen/Qwen3-32B --system hgx-h100 --context 131064 ";

// An all-reduce on nodes of 8 GPUs: 30 µs at 8 KiB and 34 µs at 16 KiB.
std::string PairLog(int ranks = 16) {
  std::string log = "# Collective test starting: all_reduce_perf\n# Using devices\n";
  for (int rank = 0; rank < ranks; ++rank) {
    log += "#  Rank " + std::to_string(rank) + " Group  0 Pid 1 on node" + std::to_string(rank / 8) + " device  " +
           std::to_string(rank % 8) + " [0x1b] NVIDIA H100 80GB HBM3\n";
  }
  log += R"(#  size  count   type  redop  root   time  algbw  busbw #wrong   time  algbw  busbw #wrong
#   (B) (elements)                     (us) (GB/s) (GB/s)          (us) (GB/s) (GB/s)
)";
  for (const auto& [size, time] : {std::pair(8192, 30.0), {16384, 34.0}}) {
    const double rate = size / time / 1e3;
    const std::string result = fmt::format("{:.2f} {:.2f} {:.2f} 0", time, rate, rate * 2 * (ranks - 1) / ranks);
    log += fmt::format("  {0} {1} float sum -1 {2} {2}\n", size, size / 4, result);
  }
  return log + "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 0.7\n";
}

TEST(Scale, TheIdealSweepIsTheHandDerivation) {
  const Value result = Podplan().Json(kScaleQwen + "--ideal");
  const Value& rows = result["rows"];
  // 63.97 GB of weights over TP, and 34.36 GB of KV over at most 8 heads, at 3350 GB/s.
  EXPECT_NEAR(rows[3]["local_s"].number(), (63.97 + 34.36) / 8 / 3350, 1e-6);
  EXPECT_NEAR(rows[4]["local_s"].number(), (63.97 / 16 + 34.36 / 8) / 3350, 1e-6);
  // A ring of 8 has 14 rounds and sends 17.5 KiB.
  const double ring = 14 * 0.822e-6 + 17920 / 450e9;
  EXPECT_NEAR(rows[3]["step_s"].number() - rows[3]["local_s"].number(), 128 * ring, 1e-9);
  EXPECT_NEAR(rows[4]["break_even_s"].number(), 20.87e-6, 1e-8);
  EXPECT_EQ(rows[4]["kv_copies"], 2);
  EXPECT_FALSE(rows[0]["fits"].flag());
  EXPECT_EQ(result["best_tp"], 8);
  EXPECT_EQ(result["levers"][0]["name"], "double_hbm_bandwidth");
}

TEST(Scale, LeadsWithTheVerdictAndSaysWhatItRestsOn) {
  const std::string report = Podplan().Run(kScaleQwen).out;
  EXPECT_TRUE(report.starts_with("Stay at TP8: TP16 saves")) << report;
  EXPECT_TRUE(Contains(Podplan().Run(kScaleQwen + "--details").out, "TP16: extrapolated"));
}

TEST(Scale, ALogReplacesOnlyTheRankCountThatItCovers) {
  Podplan podplan;
  podplan.files.Write("pair.log", PairLog());
  const Value modelled = podplan.Json(kScaleQwen);
  const Value between = podplan.Json(kScaleQwen + "--measured pair.log");
  const Value next_up = podplan.Json(kScaleQwen + "--measured pair.log --round-up --ideal");
  EXPECT_NEAR(between["rows"][4]["collective_s"].number(), 31e-6, 0.3e-6);
  EXPECT_EQ(between["rows"][4]["collective_basis"], "measured");
  EXPECT_EQ(between["rows"][3], modelled["rows"][3]);
  EXPECT_NEAR(next_up["rows"][4]["collective_s"].number(), 34e-6, 1e-12);
  EXPECT_TRUE(Contains(io::WriteJson(next_up["warnings"]), "beside ideal figures"));
  EXPECT_TRUE(Contains(podplan.Run(kScaleQwen + "--measured pair.log --batch 64").out, "is not used"));
}

TEST(Scale, ACommaSeparatesLogsUnlessItIsInAName) {
  Podplan podplan;
  for (const char* name : {"a.log", "b.log", "c,d.log"}) podplan.files.Write(name, PairLog());
  EXPECT_TRUE(Contains(io::WriteJson(podplan.Json(kScaleQwen + "--measured a.log,b.log")["warnings"]), "b.log"));
  EXPECT_TRUE(Contains(podplan.Json(kScaleQwen + "--measured c,d.log")["measured"][0]["source"].text(), "c,d.log"));
  EXPECT_TRUE(Contains(podplan.Refusal(kScaleQwen + "--measured a.log,"), "empty name"));
}

TEST(Scale, PrefillIsBoundByComputeAndDecodeByReads) {
  const std::string experts = "scale --model Qwen/Qwen3-235B-A22B --system hgx-h200 --batch 4 ";
  EXPECT_EQ(Podplan().Json(experts)["bound"], "reads");
  EXPECT_EQ(Podplan().Json(experts + "--phase prefill")["bound"], "compute");
}

TEST(Scale, SaysWhatEndsTheSweep) {
  const Outcome outcome =
      Podplan().Run("scale --model meta-llama/Llama-4-Maverick-17B-128E-Instruct --system hgx-h100");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(outcome.out.starts_with("Nothing fits: TP8 needs"));
  EXPECT_TRUE(Contains(outcome.out, "TP16 is not possible"));
}

TEST(Scale, PricesTheSplitThatStarts) {
  // Experts of 1,536 are 12 blocks of 128, which 8 GPUs cannot share.
  const std::string question = "scale --model Qwen/Qwen3-235B-A22B-FP8 --system hgx-h100 --tp 4,8";
  const Value vllm = Podplan().Json(question);
  EXPECT_EQ(vllm["rows"][0]["ep"], 1);
  EXPECT_EQ(vllm["rows"][1]["ep"], 8);
  EXPECT_TRUE(vllm["warnings"].items().empty());
  EXPECT_EQ(Podplan().Json(question + " --engine sglang")["rows"][1]["ep"], 2);

  const Outcome refused = Podplan().Run("scale --model Qwen/Qwen3-8B --system mi300x --engine trtllm");
  EXPECT_EQ(refused.status, 1);
  EXPECT_TRUE(Contains(refused.out, "runs only on NVIDIA GPUs")) << refused.out;
}

TEST(Scale, AOneNodeLogDoesNotReplaceTheEnginesFasterAllReduce) {
  Podplan podplan;
  podplan.files.Write("node.log", PairLog(8));
  const Value result = podplan.Json(kScaleQwen + "--measured node.log");
  EXPECT_EQ(result["rows"][3], podplan.Json(kScaleQwen)["rows"][3]);
  EXPECT_TRUE(Contains(io::WriteJson(result["warnings"]), "vLLM's own all-reduce"));
  EXPECT_EQ(podplan.Json(kScaleQwen + "--measured node.log --ideal")["rows"][3]["collective_basis"], "measured");
}

TEST(Scale, ATypedTimeIsTakenAsItIs) {
  const Value rows = Podplan().Json(kScaleQwen + "--measured 8=40us,16=32.74us")["rows"];
  EXPECT_NEAR(rows[3]["collective_s"].number(), 40e-6, 1e-12);
  EXPECT_NEAR(rows[4]["collective_s"].number(), 32.74e-6, 1e-12);
  EXPECT_TRUE(Contains(Podplan().Refusal(kScaleQwen + "--measured 16=32.74"), "no unit"));
  EXPECT_TRUE(Contains(Podplan().Refusal(kScaleQwen + "--measured 16=1us,16=2us"), "twice"));
}

TEST(Scale, FollowingAFlipGivesTheSizeThatItNames) {
  for (const std::string question : {"scale --model Qwen/Qwen3-32B --system hgx-h100 --ideal ",
                                     "scale --model meta-llama/Llama-3.1-70B --system hgx-h100 ",
                                     "scale --model Qwen/Qwen3-32B --system gb200-nvl72 "}) {
    const Value result = Podplan().Json(question);
    ASSERT_FALSE(result["flips"].items().empty()) << question;
    for (const Value& flip : result["flips"].items()) {
      EXPECT_GT(flip["tp"].integer(), result["best_tp"].integer());
      EXPECT_EQ(Podplan().Json(question + flip["flags"].text())["best_tp"], flip["tp"]) << flip["flags"].text();
    }
  }
}

TEST(Scale, SaysWhyAStepInsideOneDomainCostsMore) {
  EXPECT_TRUE(
      Contains(Podplan().Run("scale --model Qwen/Qwen3-32B --system gb200-nvl72").out, "vLLM's own all-reduce"));
}

TEST(Scale, RefusesWhatItCannotUse) {
  Podplan podplan;
  podplan.files.Write("notes.txt", "nothing here\n");
  EXPECT_TRUE(Contains(podplan.Refusal(kScaleQwen + "--tp 8,12"), "Use 1, 2, 4, 8, 16, 32, 64"));
  EXPECT_TRUE(Contains(podplan.Refusal(kScaleQwen + "--round-up"), "--measured"));
  EXPECT_TRUE(Contains(podplan.Refusal(kScaleQwen + "--ideal --engine sglang"), "--engine"));
  EXPECT_TRUE(Contains(podplan.Refusal(kScaleQwen + "--measured notes.txt"), "notes.txt"));
}

TEST(Scale, TheBreakEvenTiesAlsoWhereTheHostIsTheLimit) {
  const std::string line = "scale --model openai/gpt-oss-120b --system hgx-b200 --phase prefill --tp 8,16";
  const double reduction = Podplan().Json(line)["rows"][1]["break_even_s"].number();
  const Value rows = Podplan().Json(fmt::format("{} --measured 16={}us", line, reduction * 1e6))["rows"];
  EXPECT_NEAR(rows[1]["step_s"].number() / rows[0]["step_s"].number(), 1, 1e-4);
}

}  // namespace
}  // namespace podplan::test
