#include <gtest/gtest.h>

#include <algorithm>

#include "support/podplan.h"

namespace podplan {
namespace {

using test::Contains;

class ClusterCommand : public testing::Test {
 protected:
  ClusterCommand() {
    podplan_.files.Write("parts.yaml",
                         "format: 1\ncurrency: EUR\nswitches: {ours: {ports: 16, port: 400G, watts: 200, price: 900}}\n"
                         "cables: {optical-400g: {price: 40}}\n");
  }

  const std::string two_ =
      "cluster --system hgx-h200,hgx-b200 --catalogue parts.yaml --topology rail --oversubscription 1,3 ";
  const std::string priced_ = two_ + "--gpu-price 1000,1500 ";
  const std::string train_ = " --model Llama-3.1-8B --seq 2048 --global-batch 96 --cp 1 --pp 1";
  const std::string serve_ = " --model Llama-3.1-8B --mode aggregated --pp 1 --tpot 20ms";
  test::Podplan podplan_;
};

TEST_F(ClusterCommand, LeadsWithWhatToBuyAndWhatBinds) {
  const std::string line = priced_ + "--budget 90000 --power 1MW --tokens 100B --power-price 0.1" + train_;
  const Value answer = podplan_.Json(line);
  EXPECT_EQ(answer["binds"].text(), "budget");
  for (const Value& option : answer["options"].items()) {
    double cost = 0;
    for (const Value& part : option["parts"].items()) cost += part["cost"].number();
    EXPECT_DOUBLE_EQ(cost, option["cost"].number());
    EXPECT_LE(cost, 90000);
  }
  const std::string text = podplan_.Run(line).out;
  EXPECT_TRUE(text.starts_with("Buy "));
  EXPECT_TRUE(Contains(text, "The budget binds"));
  EXPECT_LE(std::ranges::count(text, '\n'), 45);
  EXPECT_EQ(podplan_.Json(priced_ + "--budget 1M --power 60kW" + serve_)["binds"].text(), "power");
}

TEST_F(ClusterCommand, SavesFilesThatGiveItsPlan) {
  const Value choice = podplan_.Json(priced_ + "--budget 90000 -o site/ours.yaml" + train_)["options"][0];
  ASSERT_TRUE(podplan_.files.IsFile("site/ours-fabric.yaml"));
  const Value plan = podplan_.Json("train --system site/ours.yaml --gpus " + std::to_string(choice["gpus"].integer()) +
                                   train_)["plans"][0];
  EXPECT_NEAR(plan["step_s"].number() / choice["jobs"][0]["cases"][0]["step_s"].number(), 1, 2e-3);
}

TEST_F(ClusterCommand, FollowingAFlipGivesTheClusterThatItNames) {
  for (const std::string aim : {"--budget 90000", "--rate 2000"}) {
    const Value flip = podplan_.Json(priced_ + aim + serve_)["flips"][0];
    ASSERT_TRUE(flip["flags"].text().starts_with("--gpu-price"));
    const Value choice = podplan_.Json(two_ + aim + " " + flip["flags"].text() + serve_)["options"][0];
    for (const char* key : {"system", "gpus", "network"}) EXPECT_EQ(choice[key], flip["choice"][key]) << aim;
  }
}

TEST_F(ClusterCommand, FindsTheCheapestThatFinishesInTime) {
  const auto run = [&](const std::string& deadline) {
    return podplan_.Json(priced_ + "--tokens 200B --deadline " + deadline + train_)["options"][0];
  };
  const Value relaxed = run("12d");
  const Value hurried = run("4d");
  EXPECT_LE(relaxed["jobs"][0]["run_s"].seconds(), Days(12));
  EXPECT_LE(hurried["jobs"][0]["run_s"].seconds(), Days(4));
  EXPECT_LT(relaxed["cost"].number(), hurried["cost"].number());
}

TEST_F(ClusterCommand, PricesDomainsThatItsGpusDoNotFill) {
  const Value steps =
      podplan_.Json("cluster --system hgx-b200 --gpus 136 --model Qwen3-32B --global-batch 1024")["domains"];
  ASSERT_EQ(steps.items().size(), 5);
  for (const Value& step : steps.items()) EXPECT_GT(step["tokens_per_s"].number(), 0);
  EXPECT_GE(steps[2]["tokens_per_s"].number(), steps[1]["tokens_per_s"].number());
}

TEST_F(ClusterCommand, ABudgetThatBuysNothingGetsTheLeastThatWould) {
  const test::Outcome outcome = podplan_.Run(priced_ + "--budget 7000 -o x.yaml" + serve_);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(Contains(outcome.out, "The least that would is 8 GPUs of hgx-h200 with no network, for 8,000 EUR"));
  EXPECT_FALSE(podplan_.files.IsFile("x.yaml"));
  EXPECT_TRUE(Contains(podplan_.Run("cluster --system gb200-nvl72 --power 1MW --rack-power 40kW" + serve_).out,
                       "its rack draws 120 kW"));
}

TEST_F(ClusterCommand, TheLeastThatWouldDoIsTheNearestToTheLimitThatBinds) {
  const Value answer = podplan_.Json(two_ + "--gpu-price 1500,1000 --power 1kW" + serve_);
  EXPECT_EQ(answer["shortfalls"][0]["name"].text(), "hgx-h200");
}

TEST_F(ClusterCommand, ListsPartsWithNoPrice) {
  const std::string line = "cluster --system mi300x --gpu-price 1000 --budget 32000" + serve_;
  const Value option = podplan_.Json(line)["options"][0];
  EXPECT_EQ(option["cost"].number(), 32000);
  EXPECT_EQ(option["unpriced"], Value(std::vector<std::string>{"switches", "GPU cables"}));
  EXPECT_TRUE(option["parts"][0]["guessed_watts"].flag());
  EXPECT_TRUE(Contains(podplan_.Run(line).out, "without the unpriced"));
}

// One tier of 16-port chips joins 16 GPUs, with a chip for each of a GPU's 9 links.
TEST_F(ClusterCommand, ALargerDomainBringsItsParts) {
  podplan_.files.Write("up.yaml",
                       "format: 1\nswitches: {chip: {ports: 16, port: 50 GB/s, scale_up: true, price: 100}}\n"
                       "cables: {copper: {port: 50 GB/s, scale_up: true, price: 1}}\n");
  const Value option = podplan_.Json(
      "cluster --system hgx-h100 --gpu-price 1000 --gpus 16 --domain 16 --catalogue up.yaml" + serve_)["options"][0];
  EXPECT_EQ(option["cost"].number(), 16 * 1000 + 9 * 100 + 16 * 9);
  EXPECT_EQ(option["network"].text(), "no network");
}

TEST_F(ClusterCommand, ReadsAMixAndBlamesItsLines) {
  const std::string jobs =
      "jobs:\n- {name: a, weight: 2, model: Llama-3.1-8B, global_batch: 64, seq: 2048, cp: 1, pp: 1}\n"
      "- {model: Llama-3.1-8B, mode: aggregated, pp: 1, ";
  podplan_.files.Write("jobs.yaml", jobs + "tpot: 20ms}\n");
  const std::string line = priced_ + "--gpus 24 --jobs jobs.yaml";
  const Value mixed = podplan_.Json(line)["options"][0]["jobs"];
  EXPECT_EQ(mixed[0]["gpus"].integer(), 2 * mixed[1]["gpus"].integer());
  EXPECT_TRUE(Contains(podplan_.Refusal(line + " --tpot 5ms"), "does not apply to a file of jobs"));
  podplan_.files.Write("jobs.yaml", jobs + "tpot: 20}\n");
  EXPECT_TRUE(Contains(podplan_.Refusal(line), "jobs.yaml:3: --tpot"));
}

TEST_F(ClusterCommand, RefusesAQuestionWithNoAnswer) {
  EXPECT_TRUE(Contains(podplan_.Refusal(priced_ + serve_), "nothing else limits the cluster"));
  EXPECT_TRUE(Contains(podplan_.Refusal(two_ + "--budget 1M" + serve_), "--gpu-price: is needed"));
  EXPECT_TRUE(Contains(podplan_.Refusal(two_ + "--budget 1M --gpu-price 5" + serve_), "has 1 price for 2 systems"));
  EXPECT_TRUE(Contains(podplan_.Refusal(priced_ + "--deadline 3d" + train_), "has no run to finish"));
  EXPECT_TRUE(Contains(podplan_.Refusal(priced_ + "--gpus 64 --switch nvswitch-4" + serve_), "no network switch"));
}

}  // namespace
}  // namespace podplan
