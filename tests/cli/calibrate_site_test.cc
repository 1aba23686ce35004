#include <gtest/gtest.h>

#include "io/calibration.h"
#include "io/data.h"
#include "io/system/system_file.h"
#include "support/made_up_runs.h"

namespace podplan {
namespace {

const std::string kOnSite = "--model Qwen/Qwen3-32B --system site.yaml --tp 4 --gpus 4";

// A site whose software takes 15% longer over everything.
std::string SlowSiteRuns(const std::vector<test::ServedLoad>& loads) {
  return test::ServedTable(loads, "", [](test::ServedFigures& figures) {
    figures = {figures.tpot * 1.15, figures.ttft * 1.15, figures.tokens_per_s / 1.15};
  });
}

Value PlanOnSite(test::Podplan& podplan, const std::string& job) {
  return podplan.Json("serve --concurrency 64 " + job + test::kServedPins)["plans"][0];
}

TEST(CalibrateSite, ScalesOnlyConstantsThatExist) {
  for (const std::string family : {"serving", "training"}) {
    evidence::Constants constants = io::Calibration(family);
    for (const evidence::SiteFactor& factor : io::SitePriors(family).factors) {
      for (const auto& names : {factor.times, factor.rates}) {
        for (const std::string& name : names) EXPECT_TRUE(constants.Scale(name, 1)) << family << ": " << name;
      }
    }
  }
}

TEST(CalibrateSite, PredictsTheNextRunAndSaysWhatThatRestsOn) {
  test::Podplan podplan;
  podplan.files.Write("runs.csv", SlowSiteRuns({{1}, {16}, {128}}));
  podplan.Json("calibrate runs.csv -o site.yaml " + test::kServedJob);
  const Value before = PlanOnSite(podplan, test::kServedJob);
  const Value after = PlanOnSite(podplan, kOnSite);
  EXPECT_NEAR(after["tpot_s"].number() / before["tpot_s"].number(), 1.15, 0.02);
  EXPECT_EQ(after["site_runs"], 3);
  const auto width = [](const Value& plan) { return plan["tpot_high_s"].number() / plan["tpot_low_s"].number(); };
  EXPECT_LT(width(after), width(before));

  // Another engine learns nothing from it, and a model unlike these runs keeps its wide range.
  EXPECT_EQ(PlanOnSite(podplan, kOnSite + " --engine sglang")["tpot_s"],
            PlanOnSite(podplan, test::kServedJob + " --engine sglang")["tpot_s"]);
  EXPECT_EQ(
      PlanOnSite(podplan, "--model openai/gpt-oss-120b --system site.yaml --tp 4 --ep 1 --attention-dp 1")["site_runs"],
      0);
}

TEST(CalibrateSite, AddsToAFileWithoutLosingWhatItHeld) {
  test::Podplan podplan;
  podplan.files.Write("config.json", R"({"model_type": "llama", "num_hidden_layers": 16, "hidden_size": 2048,
      "num_attention_heads": 16, "intermediate_size": 8192, "vocab_size": 32000})");
  podplan.files.Write("train.csv", "model,gpus,seq,global_batch,step_s\nconfig.json,8,4096,64,0.6\n");
  podplan.files.Write("first.csv", SlowSiteRuns({{1}, {16}}));
  podplan.files.Write("second.csv", SlowSiteRuns({{16}, {128}}));
  podplan.Json("calibrate train.csv --system hgx-h100 --set leaf.latency=9us --keep-faulty -o site.yaml");
  podplan.files.Write("config.json", "gone");
  podplan.Json("calibrate first.csv -o site.yaml " + test::kServedJob);
  podplan.Json("calibrate second.csv -o site.yaml " + kOnSite);

  const hardware::System site = io::LoadSystem("site.yaml", {}, podplan.files);
  EXPECT_EQ(site.levels[1].latency, Microseconds(9));
  EXPECT_EQ(site.SiteOf("megatron")->runs.size(), 1);
  EXPECT_EQ(site.SiteOf("vllm")->runs.size(), 3);  // The run that both tables have counts once.
  EXPECT_TRUE(test::Contains(
      podplan.Refusal("calibrate first.csv --model Qwen/Qwen3-32B --tp 4 --system hgx-b200 -o site.yaml"),
      "Choose another name"));
}

TEST(CalibrateSite, RefusesRunsThatNoFactorsComeNear) {
  test::Podplan podplan;
  podplan.files.Write("runs.csv", test::ServedTable({{1}}, "", [](test::ServedFigures& figures) {
                        figures = {figures.tpot / 30, figures.ttft / 30, figures.tokens_per_s * 30};
                      }));
  EXPECT_EQ(podplan.Run("calibrate runs.csv -o ours.yaml " + test::kServedJob).status, 2);
  EXPECT_FALSE(podplan.files.IsFile("ours.yaml"));
}

TEST(CalibrateSite, LeavesOutAFaultyRunUnlessAsked) {
  test::Podplan podplan;
  podplan.files.Write("runs.csv", test::ServedTable({{1}, {16}, {128}}, "--max-seqs 32"));
  const Value answer = podplan.Json("calibrate runs.csv " + test::kServedJob);
  EXPECT_EQ(answer["runs_used"], 2);
  EXPECT_TRUE(answer["skipped"][0]["reason"].text().starts_with("its figures point to a cap of 32 sequences"));
  EXPECT_EQ(podplan.Json("calibrate runs.csv --keep-faulty " + test::kServedJob)["runs_used"], 3);
}

}  // namespace
}  // namespace podplan
