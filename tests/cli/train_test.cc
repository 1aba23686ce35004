#include <gtest/gtest.h>

#include <algorithm>

#include "support/podplan.h"

namespace podplan {
namespace {

using test::Contains;

const std::string kSmall = "train --model meta-llama/Llama-3.1-8B --system hgx-h100 --seq 2048 ";
const std::string kLarge = "train --model meta-llama/Llama-3.1-70B --system hgx-h100 --seq 2048 ";
const std::string kPlain =
    " --cp 1 --virtual-stages 1 --micro-batch 1 --zero 1 --recompute none --sequence-parallel on";

double Sum(const Value& parts, std::string_view key) {
  double sum = 0;
  for (const Value& part : parts.items()) sum += part[key].number();
  return sum;
}

TEST(Train, ExplainsItsBestPlan) {
  const Value answer = test::Podplan().Json(kSmall + "--gpus 8 --global-batch 16");
  const Value& best = answer["plans"][0];
  EXPECT_TRUE(best["fits"].flag());
  EXPECT_EQ(best["tp"].number() * best["cp"].number() * best["pp"].number() * best["dp"].number(), 8);
  EXPECT_NEAR(Sum(best["time"], "time_s"), best["step_s"].number(), 1e-9);
  EXPECT_NEAR(Sum(best["memory"], "size_bytes"), best["gates"][0]["needed_bytes"].number(), 1);
  EXPECT_LT(best["step_low_s"].number(), best["step_high_s"].number());
  EXPECT_LE(answer["plans"][1]["step_s"].number(), answer["plans"][2]["step_s"].number());
  EXPECT_EQ(best["gates"].items().size(), 6);
  EXPECT_TRUE(Contains(best["launch"].text(), "--global-batch-size 16"));
  EXPECT_FALSE(answer["rejected"].items().empty());
}

TEST(Train, APinnedSplitIsOneEstimate) {
  const Value answer = test::Podplan().Json(kLarge + "--gpus 32 --global-batch 4 --tp 8 --pp 4 --ideal" + kPlain);
  EXPECT_EQ(answer["evaluated"].integer(), 1);
  EXPECT_DOUBLE_EQ(answer["plans"][0]["pipeline_utilisation"].number(), 4.0 / 7);
  EXPECT_EQ(answer["plans"][0]["basis"].text(), "ideal");
  EXPECT_EQ(answer["plans"][0]["gates"][4]["outcome"].text(), "fail");
}

TEST(Train, PricesAWholeRun) {
  const Value plan = test::Podplan().Json(
      kSmall + "--gpus 8 --global-batch 16 --tp 2 --tokens 32.768B --price 2 --failures off")["plans"][0];
  const double hours = 1e6 * plan["step_s"].number() / 3600;
  EXPECT_NEAR(plan["days"].number(), hours / 24, 1e-4);
  EXPECT_NEAR(plan["gpu_hours"].number(), 8 * hours, 0.01);
  EXPECT_NEAR(plan["cost"].number(), 16 * hours, 0.01);
}

TEST(Train, AWholeRunPaysForFailuresAndSparesByDefault) {
  const std::string job = kLarge + "--gpus 2048 --global-batch 2048 --tp 8 --pp 4 --cp 1 --tokens 15T";
  const Value plan = test::Podplan().Json(job)["plans"][0];
  EXPECT_NEAR(plan["job_mtbf_s"].number(), 50'700.0 * 3600 / 2048, 1);
  EXPECT_NEAR(plan["run_s"].number() * plan["goodput"].number() / plan["step_s"].number(), 15e12 / 2048 / 2048, 1);
  EXPECT_LT(plan["goodput"].number(), 0.99);
  EXPECT_EQ(plan["billed_gpus"].integer(), 2048 + 8 * plan["spare_nodes"].integer());
  EXPECT_GT(plan["spare_nodes"].integer(), 0);
  EXPECT_TRUE(Contains(plan["launch"].text(), "--save-interval"));
  EXPECT_LT(test::Podplan().Json(job + " --mtbf 1000h")["plans"][0]["goodput"].number(), 0.8);
}

TEST(Train, ADeadlineGivesTheFewestGpusOrSaysThatNoneDo) {
  const std::string job = kSmall + "--global-batch 64 --cp 1 --tokens 100B --deadline ";
  const Value answer = test::Podplan().Json(job + "5d");
  EXPECT_LE(answer["plans"][0]["days"].number(), 5);
  EXPECT_GE(answer["deadline"]["sure_gpus"].integer(), answer["deadline"]["gpus"].integer());
  const test::Outcome late =
      test::Podplan().Run(job + "5d --gpus " + std::to_string(answer["deadline"]["gpus"].integer() - 1));
  EXPECT_EQ(late.status, 1);
  EXPECT_TRUE(late.out.starts_with("No job on up to")) << late.out;
}

TEST(Train, BillsWholeRacks) {
  const Value answer = test::Podplan().Json(
      "train --model deepseek-ai/DeepSeek-V3 --system gb200-nvl72 --gpus 16384 --global-batch 16384 --tp 1 --cp 1 --pp "
      "4 "
      "--ep 64 --micro-batch 1 --tokens 1T --failures off");
  const Value& plan = answer["plans"][0];
  EXPECT_EQ(plan["domains"].integer(), 256);
  EXPECT_EQ(plan["billed_gpus"].integer(), 18432);
  EXPECT_EQ(plan["idle_gpus"].integer(), 2048);
  EXPECT_TRUE(Contains(plan["launch"].text(), "--segment=16"));
}

TEST(Train, ComparesSystemsByCostWhereTheyHavePrices) {
  const std::string job =
      "train --model meta-llama/Llama-3.1-8B --system hgx-a100,hgx-h100 --gpus 8 --global-batch 16 --tokens 1B";
  EXPECT_EQ(test::Podplan().Json(job)["system"].text(), "hgx-h100");
  const Value priced = test::Podplan().Json(job + " --price 1,5");
  EXPECT_EQ(priced["system"].text(), "hgx-a100");
  EXPECT_GT(priced["comparison"][1]["cost"].number(), priced["comparison"][0]["cost"].number());
}

TEST(Train, PricesAScheduleThatItsFrameworkLacksAndSaysWhatRunsIt) {
  const test::Outcome outcome =
      test::Podplan().Run(kSmall + "--gpus 8 --global-batch 64 --pp 4 --schedule zero-bubble");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(Contains(outcome.out, "which runs in Sea AI's fork of Megatron")) << outcome.out;
  const Value titan =
      test::Podplan().Json(kSmall + "--gpus 8 --global-batch 64 --pp 4 --schedule zbv --framework torchtitan");
  EXPECT_TRUE(Contains(titan["plans"][0]["launch"].text(), "ZBVZeroBubble"));
}

TEST(Train, SuggestsQloraWhereLoraDoesNotFit) {
  const std::string job = kLarge + "--gpus 1 --global-batch 16 --lora 16";
  EXPECT_EQ(test::Podplan().Json(job)["remedy"]["flags"].text(), "--weights int4");
  const Value plan = test::Podplan().Json(job + " --weights int4")["plans"][0];
  EXPECT_TRUE(plan["fits"].flag());
  EXPECT_TRUE(Contains(plan["launch"].text(), "adapter: qlora"));
}

TEST(Train, ItsReportFitsOnAScreen) {
  for (const std::string options : {"--gpus 64 --global-batch 64 --tokens 1T --price 2",
                                    "--gpus 64 --global-batch 64 --tokens 1T --framework fsdp --precision fp8",
                                    "--gpus 16,32,64,128 --global-batch 64 --tokens 1T"}) {
    EXPECT_LE(std::ranges::count(test::Podplan().Run(kLarge + options).out, '\n'), 45) << options;
  }
}

TEST(Train, NamesTheSmallestChangeWhenNothingFits) {
  const test::Outcome pinned = test::Podplan().Run(kSmall + "--gpus 8 --global-batch 8 --tp 1 --pp 1 --cp 1 --zero 0");
  EXPECT_EQ(pinned.status, 1);
  EXPECT_TRUE(Contains(pinned.out, "With --zero left free")) << pinned.out;
  EXPECT_FALSE(Contains(pinned.out, "torchrun"));
  const Value few = test::Podplan().Json(kLarge + "--gpus 8 --global-batch 4");
  EXPECT_FALSE(few["plans"][0]["fits"].flag());
  EXPECT_EQ(few["remedy"]["change"].text(), "16 GPUs");
}

TEST(Train, PricesButFlagsWhatTheFrameworkWouldRefuse) {
  const test::Outcome outcome = test::Podplan().Run(kSmall + "--gpus 8 --global-batch 16 --pp 2 --zero 3");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(outcome.out.starts_with("This split would not start: Megatron does not combine ZeRO 3 with a pipeline."));
  EXPECT_FALSE(Contains(outcome.out, "torchrun"));
}

TEST(Train, FindsWhereMoreGpusStopPaying) {
  const Value answer = test::Podplan().Json(kSmall + "--gpus 512,1,8,16,7 --global-batch 64 --cp 1 --pp 1");
  const Value& rows = answer["scaling"];
  EXPECT_EQ(rows[0]["reason"].text(), "does not fit");
  EXPECT_EQ(rows[1]["used_gpus"].integer(), 4);  // Of 7.
  EXPECT_TRUE(rows[3]["pays"].flag());
  EXPECT_FALSE(rows[4]["pays"].flag());
  EXPECT_EQ(answer["plans"][0]["gpus"].integer(), 16);
}

TEST(Train, ALargerDomainHelpsWideExperts) {
  const Value answer = test::Podplan().Json(
      "train --model Qwen/Qwen3-30B-A3B --system hgx-h100 --gpus 32 --global-batch 128 --ep 32 --tp 1 --domain "
      "8,32,64");
  EXPECT_EQ(answer["domain_gpus"].integer(), 32);
  EXPECT_TRUE(Contains(answer["domains"][0]["reason"].text(), "expert traffic"));
  EXPECT_EQ(answer["plans"][0]["basis"].text(), "extrapolated");
}

TEST(Train, LeadsEachCurveWithItsAnswer) {
  const std::string job = kSmall + "--global-batch 64 --cp 1 --pp 1 --gpus ";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"8,16,512", "More GPUs pay up to 16:"},
      {"8,16", "More GPUs still pay at 16,"},
      {"16,512", "More GPUs do not pay past the smallest size tried that fits, 16:"},
      {"1,8", "Of the sizes tried, only 8 GPUs can run:"},
      {"1,2 --zero 0 --tp 1", "Nothing fits:"},
      {"8 --domain 1,8", "A scale-up domain of 8 GPUs is the best tried:"}};
  for (const auto& [sizes, start] : cases) {
    const std::string out = test::Podplan().Run(job + sizes).out;
    EXPECT_TRUE(out.starts_with(start)) << out;
  }
}

TEST(Train, LeadsWithARoomyPlanOnlyIfItIsALittleSlower) {
  // The same search on GPUs that its best plan only just fits.
  const auto squeezed = [](const std::string& pins) {
    const std::string job = kSmall + "--gpus 8 --global-batch 64 --tp 1 --pp 1 --zero 1 " + pins;
    const double needed =
        test::Podplan().Json(job + " --set gpu.memory=1TB")["plans"][0]["gates"][0]["needed_bytes"].number();
    return test::Podplan().Json(job + " --set gpu.memory=" + std::to_string(needed / 0.99e9) + "GB");
  };
  const Value near = squeezed("");
  const Value& capacity = near["plans"][0]["gates"][0];
  EXPECT_LT(capacity["needed_bytes"].number(), 0.97 * capacity["available_bytes"].number());
  EXPECT_TRUE(Contains(near["warnings"][0].text(), "might not start"));
  const Value far = squeezed("--cp 1 --micro-batch 2");
  EXPECT_EQ(far["plans"][0]["recompute"].text(), "none");
  EXPECT_TRUE(Contains(far["warnings"][0].text(), "Try a few steps first"));
}

TEST(Train, FsdpIsPricedAsTheToolThatCanBuildTheModel) {
  const std::string job = "train --system hgx-h100 --gpus 8 --global-batch 64 --seq 1024 --framework fsdp --model ";
  const Value gpt = test::Podplan().Json(job + "openai-community/gpt2-large");
  EXPECT_TRUE(Contains(gpt["plans"][0]["launch"].text(), "composer"));
  EXPECT_TRUE(Contains(gpt["warnings"][0].text(), "LLM Foundry"));
  EXPECT_TRUE(Contains(test::Podplan().Json(job + "Llama-3.1-8B")["plans"][0]["launch"].text(), "torchtitan.train"));
}

TEST(Train, RefusesARunThatWouldNeverFinish) {
  const auto ran = test::Podplan().Run(kSmall + "--gpus 64 --global-batch 64 --tokens 1T --mtbf 5h");
  EXPECT_EQ(ran.status, 2);
  EXPECT_TRUE(Contains(ran.err, "MTBF of one GPU")) << ran.err;
}

TEST(Train, ATaperFailsItsGate) {
  const Value plan = test::Podplan().Json(kLarge +
                                          "--gpus 64 --global-batch 64 --tp 1 --pp 1 --cp 1 --zero 3 "
                                          "--set leaf.oversubscription=8")["plans"][0];
  EXPECT_EQ(plan["gates"][3]["outcome"].text(), "fail");
  EXPECT_GT(plan["gates"][3]["lost_s"].number(), 0);
  EXPECT_EQ(plan["basis"].text(), "extrapolated");
}

TEST(Train, RefusesWhatHasNoMeaning) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"--gpus 6 --global-batch 8 --tp 3", "TP3 must divide the 32 query heads"},
      {"--gpus 8 --global-batch 8 --tp 4 --pp 4", "TP4 × CP1 × PP4 must divide the 8 GPUs"},
      {"--gpus 8 --global-batch 7 --micro-batch 2", "micro-batch 2 must divide the global batch of 7"},
      {"--gpus 8 --global-batch 8 --ep 2", "--ep: the model has no experts"},
      {"--gpus 6 --global-batch 8 --cp 3", "--cp: 2 × CP3 must divide the sequence"},
      {"--gpus 8 --global-batch 8 --pp 1 --virtual-stages 2", "--virtual-stages: interleaving needs PP above 1"},
      {"--gpus 8 --global-batch 8 --precision fp4", "--precision: the H100 SXM has no fp4 arithmetic"},
      {"--gpus 8 --global-batch 8 --price 2", "--price: has no run to price. Add --tokens"},
      {"--gpus 8 --global-batch 8 --expert-imbalance 2", "--expert-imbalance: the model has no experts"},
      {"--gpus 7,14 --global-batch 8 --tp 2 --pp 2 --cp 1", "TP2 × CP1 × PP2 must divide the 14 GPUs"},
      {"--global-batch 8", "--gpus: is needed"},
      {"--gpus 8 --global-batch 8 --mtbf 100h", "--mtbf: has no run to apply to"},
      {"--gpus 8 --global-batch 8 --weights int4", "--weights: is for a frozen base"},
      {"--gpus 8 --global-batch 8 --pp 3 --schedule dualpipe", "DualPipe needs even numbers of stages"},
      {"--gpus 8,16 --global-batch 8 --domain 8,16", "--domain: cannot be a list"}};
  for (const auto& [options, message] : cases) {
    const std::string refusal = test::Podplan().Refusal(kSmall + options);
    EXPECT_TRUE(Contains(refusal, message)) << refusal;
  }
}

}  // namespace
}  // namespace podplan
