#include <gtest/gtest.h>

#include <algorithm>

#include "io/fabric/fabric_file.h"
#include "support/podplan.h"

namespace podplan {
namespace {

using test::Contains;

// Four nodes of two GPUs on two rails, with two nodes on each leaf.
const std::string kTiny = "fabric design --topology rail --gpus 8 --gpus-per-node 2 --radix 4 --port 400Gb/s ";

constexpr const char* kPrices = R"(format: 1
currency: EUR
switches:
  ours: {ports: 16, port: 400 Gb/s, watts: 100, price: 1000}
cables:
  copper: {port: 400 Gb/s, use: gpu, watts: 0, price: 1}
  optical-400g: {price: 10}
)";

TEST(FabricSwitch, DividesThePorts) {
  const Value chip = test::Podplan().Json("fabric switch --radix 64 --down 48 --port 25GB/s");
  EXPECT_EQ(chip["down_bytes_per_s"].number(), 1200e9);
  EXPECT_EQ(chip["up_bytes_per_s"].number(), 400e9);
  EXPECT_EQ(chip["oversubscription"].number(), 3);
  EXPECT_EQ(test::Podplan().Json("fabric switch --radix 8 --port 25GB/s")["splits"].items().size(), 7);
  EXPECT_TRUE(Contains(test::Podplan().Refusal("fabric switch --radix 8 --down 9 --port 1GB/s"), "more than"));
}

// 8 leaves and 4 spines; 64 cables to GPUs and 64 of 17 W between switches.
TEST(FabricDesign, PricesOnlyWhatTheCatalogueDoes) {
  test::Podplan podplan;
  const std::string line = "fabric design --gpus 64 ";
  EXPECT_TRUE(podplan.Json(line + "--radix 16")["cost"].is_null());
  podplan.files.Write("parts.yaml", kPrices);
  const Value design = podplan.Json(line + "--switch ours --catalogue parts.yaml");
  EXPECT_EQ(design["cost"].number(), 12 * 1000 + 64 * 1 + 64 * 10);
  EXPECT_EQ(design["power_watts"].number(), 12 * 100 + 64 * 17);
  EXPECT_TRUE(Contains(podplan.Run(line + "--radix 16 --catalogue parts.yaml").out, "12,704 EUR"));
}

// A p4d has 4 NICs of 100 Gb/s for its 8 GPUs, and a p5 has 32.
TEST(FabricDesign, CablesTheNics) {
  test::Podplan podplan;
  const Value few = podplan.Json("fabric design --topology rail --gpus 256 --system aws-p4d -o f.yaml --slurm f.conf");
  EXPECT_EQ(few["gpu_links"].integer(), 128);
  EXPECT_EQ(few["switches"].integer(), 4 + 2);
  EXPECT_EQ(few["port_bytes_per_s"].bandwidth(), GBps(12.5));
  EXPECT_TRUE(Contains(podplan.files.all().at("f.conf"), "SwitchName=leaf0 Nodes=node[0-31]\n"));
  const std::string ring = "collective all_reduce --ranks 256 --size 1GiB --system aws-p4d";
  EXPECT_EQ(podplan.Json(ring + " --fabric f.yaml")["rows"][0]["time_s"], podplan.Json(ring)["rows"][0]["time_s"]);
  EXPECT_EQ(podplan.Json("fabric design --gpus 64 --system aws-p5")["gpu_links"].integer(), 8 * 32);
}

TEST(FabricDesign, TakesScaleUpLinksFromTheSystem) {
  test::Podplan podplan;
  for (const std::string topology : {"supernode", "torus"}) {
    EXPECT_EQ(podplan.Json("fabric design --gpus 64 --topology " + topology)["gpu_bytes_per_s"].bandwidth(), GBps(450));
  }
}

TEST(FabricDesign, ListsOpticsThatAreQuotedApart) {
  test::Podplan podplan;
  podplan.files.Write("parts.yaml", std::string(kPrices) + "optics:\n  osfp: {port: 400G, use: switch, price: 100}\n");
  const Value design = podplan.Json("fabric design --gpus 64 --switch ours --catalogue parts.yaml");
  EXPECT_EQ(design["cost"].number(), 12 * 1000 + 64 * 1 + 64 * 10 + 128 * 100);
  EXPECT_EQ(design["power_watts"].number(), 12 * 100 + 64 * 17);
}

TEST(FabricDesign, ExportsForOtherTools) {
  test::Podplan podplan;
  ASSERT_EQ(podplan.Run(kTiny + "-o f.yaml --cables f.csv --dot f.dot --slurm f.conf").status, 0);
  const auto& files = podplan.files.all();
  EXPECT_EQ(io::LoadFabric("f.yaml", podplan.files).links.size(), 16);
  EXPECT_EQ(std::ranges::count(files.at("f.csv"), '\n'), 1 + 16);
  EXPECT_TRUE(Contains(files.at("f.csv"), "\nleaf1,2,node1/1,1,400\n"));
  EXPECT_TRUE(Contains(files.at("f.csv"), "\nspine1,4,leaf3,4,400\n"));
  EXPECT_TRUE(Contains(files.at("f.dot"), "\"spine1\" -- \"leaf3\";"));
  EXPECT_TRUE(files.at("f.conf").ends_with(
      "\nSwitchName=leaf0 Nodes=node[0-1]\nSwitchName=leaf2 Nodes=node[2-3]\nSwitchName=spine0 Switches=leaf[0,2]\n"));
}

TEST(FabricDesign, NamesTheNearestPossibleRequest) {
  test::Podplan podplan;
  const test::Outcome outcome = podplan.Run("fabric design --topology rail --gpus 2054 --tiers 2 -o f.yaml");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(Contains(outcome.out, "2 tiers of 64-port switches can join at most 2,048 GPUs, not 2,054"));
  EXPECT_TRUE(Contains(outcome.out, "- --gpus 2048\n"));
  EXPECT_TRUE(Contains(outcome.out, "- --gpus 2056 --tiers 3\n")) << outcome.out;
  EXPECT_TRUE(podplan.files.all().empty());
}

TEST(FabricDesign, RefusesOptionsThatWouldDoNothing) {
  test::Podplan podplan;
  EXPECT_TRUE(Contains(podplan.Refusal(kTiny + "--dims 2x4"), "--dims: does not apply to rail"));
  EXPECT_TRUE(Contains(podplan.Refusal(kTiny + "-o f --dot f"), "is named for another output"));
  EXPECT_TRUE(
      Contains(podplan.Refusal("fabric design --topology torus --dims 2x2 --port 1GB/s --slurm f"), "has none"));
  EXPECT_TRUE(Contains(podplan.Json("fabric design --gpus 8 --oversubscription 2")["warnings"][0].text(), "no effect"));
  EXPECT_TRUE(podplan.files.all().empty());
}

// Four leaves of 8 GPUs, each with two uplinks to the one spine.
test::Podplan WithTapered() {
  test::Podplan podplan;
  podplan.Run("fabric design --gpus 32 --radix 10 --oversubscription 4 -o site/f.yaml");
  return podplan;
}

const std::string kSimulate = "fabric simulate --fabric site/f.yaml --size 32GB --ideal ";

// A leaf sends 8 x 24 gigabytes.
TEST(FabricSimulate, ReportsTheTimeTheBoundAndTheHottestLinks) {
  test::Podplan podplan = WithTapered();
  const Value run = podplan.Json(kSimulate + "--collective all_to_all --fail leaf1:spine0");
  EXPECT_NEAR(run["intact_s"].number(), 192 / 100.0 + 4.66e-6, 1e-9);
  EXPECT_NEAR(run["time_s"].number(), 192 / 50.0 + 4.66e-6, 1e-9);
  EXPECT_NEAR(run["lower_bound_s"].number(), run["time_s"].number(), 1e-9);
  EXPECT_EQ(run["hottest_links"][0]["from"].text() + " " + run["hottest_links"][0]["to"].text(), "spine0 leaf1");
  EXPECT_EQ(run["failed_links"].integer(), 1);
  EXPECT_TRUE(podplan.Run(kSimulate + "--collective all_to_all").out.starts_with("all_to_all of 32 GB on 32 ranks"));
}

TEST(FabricSimulate, NamesAndMarksFailedSwitches) {
  test::Podplan podplan;
  podplan.Run("fabric design --gpus 256 -o f.yaml");
  const Value run = podplan.Json("fabric simulate --fabric f.yaml --fail spine1");
  EXPECT_EQ(run["failed_switches"], Value(std::vector<std::string>{"spine1"}));
  for (const Value& node : run["drawing"]["nodes"].items()) EXPECT_EQ(node["failed"].flag(), node["name"] == "spine1");
}

TEST(FabricSimulate, RunsSeveralJobsAtOnce) {
  const Value run = WithTapered().Json(kSimulate + "--collective all_to_all,all_reduce --ranks 24,8");
  EXPECT_EQ(run["jobs"][1]["collective"].text(), "all_reduce");
  EXPECT_EQ(run["jobs"][1]["ranks"].integer(), 8);
  EXPECT_EQ(run["time_s"].number(), run["jobs"][0]["time_s"].number());
}

TEST(FabricSimulate, SaysWhyItCannotRun) {
  test::Podplan podplan = WithTapered();
  const std::string line = kSimulate + "--collective all_to_all ";
  const test::Outcome cut = podplan.Run(line + "--fail spine0");
  EXPECT_EQ(cut.status, 1);
  EXPECT_TRUE(Contains(cut.out, "there is no route from"));
  EXPECT_TRUE(Contains(podplan.Refusal(line + "--fail spine9"), "no switch or GPU 'spine9'"));
  EXPECT_TRUE(Contains(podplan.Refusal(line + "--fail n[1-999999999]"), "goes past the limit"));
  EXPECT_TRUE(Contains(podplan.Refusal(line + "--fail-cables 9"), "only 8 cables between switches"));
  EXPECT_TRUE(Contains(podplan.Refusal(line + "--ranks 64"), "needs 64 GPUs, and the fabric has 32"));
  EXPECT_TRUE(Contains(podplan.Refusal(line + "--algorithm tree"), "there is no tree all_to_all"));
  EXPECT_TRUE(Contains(podplan.Refusal(line + "--seed 2"), "has nothing to vary"));
}

TEST(FabricInASystem, PricesEveryCommand) {
  test::Podplan podplan = WithTapered();
  podplan.files.Write("site/ours.yaml", "format: 1\nextends: hgx-h100\nfabric: f.yaml\n");
  const auto all_to_all = [&](const std::string& system) {
    return podplan
        .Json("collective all_to_all --ranks 32 --size 32GB --ideal --algorithm direct --system " +
              system)["rows"][0]["transfer_s"]
        .number();
  };
  EXPECT_NEAR(all_to_all("site/ours.yaml"), 192 / 100.0, 1e-9);
  EXPECT_NEAR(all_to_all("hgx-h100"), 24 / 50.0, 1e-9);
  const std::string scale = "scale --model Qwen/Qwen3-32B --context 1000 --batch 256 --tp 16 --system ";
  EXPECT_GT(podplan.Json(scale + "site/ours.yaml")["rows"][0]["step_s"].number(),
            podplan.Json(scale + "hgx-h100")["rows"][0]["step_s"].number());
  EXPECT_EQ(podplan.Json("fabric simulate --system site/ours.yaml --collective all_reduce")["gpus"].integer(), 32);
  EXPECT_TRUE(Contains(podplan.Refusal("collective all_reduce --ranks 64 --size 1GB --system site/ours.yaml"),
                       "at most 32 GPUs"));
  EXPECT_TRUE(
      Contains(podplan.Refusal("system site/ours.yaml --set spine.oversubscription=2"), "is set by the fabric"));
}

TEST(FabricInASystem, ADegradedNodeShowsInThePlan) {
  test::Podplan podplan;
  const std::string fabric =
      "format: 1\nhosts: [{names: 'n[0-3]', gpus: 8}]\ntiers: [leaf]\nswitches: [{names: s, tier: leaf}]\n"
      "links:\n- {from: s, to: 'n[0-2]/[0-7]', rate: 400G}\n- {from: s, to: 'n3/[0-7]', rate: ";
  podplan.files.Write("sound.yaml", fabric + "400G}");
  podplan.files.Write("weak.yaml", fabric + "100G}");
  const std::string scale =
      "scale --model Qwen/Qwen3-32B --context 1000 --batch 256 --tp 32 --system hgx-h100 --fabric ";
  const Value weak = podplan.Json(scale + "weak.yaml");
  EXPECT_GT(weak["rows"][0]["step_s"].number(), podplan.Json(scale + "sound.yaml")["rows"][0]["step_s"].number());
  EXPECT_TRUE(Contains(podplan.Run(scale + "weak.yaml").out, "n3 has 12.5 GB/s a GPU"));
}

const std::string kCompare = "fabric compare --gpus 32 --radix 16 --oversubscription 1,7 ";

TEST(FabricCompare, MarksTheCheapestWithinTheSlowdown) {
  test::Podplan podplan;
  podplan.files.Write("parts.yaml", kPrices);
  const std::string line = kCompare + "--catalogue parts.yaml --collective all_to_all ";
  const Value strict = podplan.Json(line);
  EXPECT_EQ(strict["ranked_by"].text(), "cost");
  EXPECT_EQ(strict["cheapest"].text(), "fat-tree 1:1");
  EXPECT_LT(strict["designs"][1]["cost"].number(), strict["designs"][0]["cost"].number());
  EXPECT_NEAR(strict["designs"][1]["slowdown"].number(),
              strict["designs"][1]["times_s"][0].number() / strict["designs"][0]["times_s"][0].number() - 1, 1e-9);
  EXPECT_EQ(podplan.Json(line + "--max-slowdown 900%")["cheapest"].text(), "fat-tree 7:1");
}

TEST(FabricCompare, RailOnlyIsAsFastWithFewerParts) {
  const Value answer = test::Podplan().Json("fabric compare --topology rail,rail-only --gpus 64 --radix 8");
  EXPECT_EQ(answer["cheapest"].text(), "rail-only");
  EXPECT_EQ(answer["ranked_by"].text(), "parts");
  EXPECT_NEAR(answer["designs"][1]["slowdown"].number(), 0, 1e-9);
}

TEST(FabricCompare, KeepsFilesAndImpossibleDesignsInTheTable) {
  const Value answer = WithTapered().Json("fabric compare --fabric site/f.yaml --gpus 32 --radix 16 --tiers 1");
  EXPECT_EQ(answer["cheapest"].text(), "site/f.yaml");
  EXPECT_TRUE(Contains(answer["designs"][1]["reason"].text(), "at most 16 GPUs"));
}

TEST(FabricCompare, JudgesATaperByTrainingStepTime) {
  const Value designs =
      test::Podplan().Json(kCompare + "--model meta-llama/Llama-3.1-8B --seq 2048 --global-batch 32")["designs"];
  EXPECT_GT(designs[1]["step_s"].number(), designs[0]["step_s"].number());
  EXPECT_EQ(designs[0]["slowdown"].number(), 0);
  EXPECT_EQ(designs[1]["basis"].text(), "extrapolated");
}

TEST(FabricCompare, ServingInsideNodesNeedsNoUplinks) {
  const Value answer = test::Podplan().Json(
      "fabric compare --gpus 16 --radix 12 --oversubscription 1,5 --model meta-llama/Llama-3.1-8B --tpot 30ms");
  EXPECT_EQ(answer["workload"]["kind"].text(), "serve");
  EXPECT_GT(answer["designs"][1]["tokens_per_s"].number(), 0);
  EXPECT_EQ(answer["cheapest"].text(), "fat-tree 5:1");
}

// Each replica fits under one group of leaves, but only while it is packed there.
TEST(FabricCompare, ATaperMustHoldUpWhenScatteredAndShortOfASwitch) {
  test::Podplan podplan;
  const std::string line =
      "fabric compare --system hgx-b200 --topology rail --gpus 1024 --oversubscription 1,15 --model DeepSeek-V3 "
      "--engine sglang "
      "--mode aggregated --tp 1 --pp 1 --attention-dp 64 --ep 64 --tpot 100ms";
  EXPECT_EQ(podplan.Json(line + " --placement packed")["cheapest"].text(), "rail 15:1");
  const Value answer = podplan.Json(line);
  EXPECT_EQ(answer["cheapest"].text(), "rail 1:1");
  const Value& cases = answer["designs"][1]["cases"];
  EXPECT_EQ(cases[1]["name"].text(), "scattered");
  EXPECT_LT(cases[1]["tokens_per_s"].number(), 0.9 * cases[0]["tokens_per_s"].number());
  EXPECT_FALSE(cases[2]["failed_switch"].is_null());
  EXPECT_TRUE(podplan.Run(line).out.starts_with("For serving "));
}

// A leaf of a fat tree takes its node off the network, where the node goes on serving but cannot train.
TEST(FabricCompare, AFailedLeafCostsTrainingItsNodes) {
  test::Podplan podplan;
  const Value served =
      podplan.Json(kCompare + "--model Llama-3.1-8B --mode aggregated --tp 2 --pp 1")["designs"][0]["cases"];
  EXPECT_NEAR(served[2]["tokens_per_s"].number() / served[0]["tokens_per_s"].number(), 1, 1e-6);
  const Value trained = podplan.Json(kCompare + "--model Llama-3.1-8B --global-batch 96")["designs"][0]["cases"];
  EXPECT_EQ(trained[2]["failed_switch"].text(), "leaf0");
  EXPECT_NEAR(trained[2]["tokens_per_s"].number() / trained[0]["tokens_per_s"].number(), 24.0 / 32, 0.05);
}

TEST(FabricCompare, RefusesTheOptionsOfAnotherWorkload) {
  test::Podplan podplan;
  EXPECT_TRUE(Contains(podplan.Refusal(kCompare + "--tpot 30ms"), "--tpot: needs a model"));
  EXPECT_TRUE(Contains(podplan.Refusal(kCompare + "--model Qwen3-8B --jobs 2"), "applies to collectives"));
  EXPECT_TRUE(Contains(podplan.Refusal(kCompare + "--model Qwen3-8B --seq 2048"), "Add --global-batch"));
  EXPECT_TRUE(Contains(podplan.Refusal(kCompare + "--max-slowdown 10"), "10%"));
}

}  // namespace
}  // namespace podplan
