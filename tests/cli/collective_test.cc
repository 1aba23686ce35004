#include <gtest/gtest.h>

#include "support/podplan.h"

namespace podplan {
namespace {

using test::Contains;
using test::Podplan;

TEST(CollectiveCommand, PricesALinkByHandInTheOrderAsked) {
  const Value result = Podplan().Json(
      "collective all_reduce --ranks 8 --size 10KiB --algorithm tree,ring --latency 0.822us --bandwidth 450GB/s");
  EXPECT_EQ(result["basis"], "ideal");
  EXPECT_EQ(result["rows"][0]["algorithm"], "tree");
  EXPECT_NEAR(result["rows"][1]["time_s"].number(), 14 * 0.822e-6 + 17920 / 450e9, 1e-12);
  EXPECT_EQ(result["rows"][1]["dominant"], "startup");
  EXPECT_NEAR(result["crossovers"][0]["size_bytes"].number() / 1024, 680, 1);
}

TEST(CollectiveCommand, SaysWhatTheLibraryPicksWithARange) {
  const std::string line = "collective all_reduce --ranks 16 --size 1KiB,4GiB --system hgx-h100";
  const Value result = Podplan().Json(line);
  EXPECT_EQ(result["basis"], "calibrated");
  EXPECT_EQ(result["rows"][1]["algorithm"], "nvls_tree");
  const Value& row = result["rows"][0];
  EXPECT_LT(row["time_low_s"].number(), row["time_s"].number());
  EXPECT_GT(row["time_high_s"].number(), row["time_s"].number());
  EXPECT_GT(result["alternatives"][0]["time_s"].number(), row["time_s"].number());
  EXPECT_TRUE(Contains(Podplan().Run(line).out, "by tree with LL (calibrated"));
  EXPECT_EQ(Podplan().Json(line + " --set leaf.latency=9us")["basis"], "extrapolated");
}

TEST(CollectiveCommand, WarnsWhenOnlyTheIdealModelHasAnAlgorithm) {
  const Value result = Podplan().Json("collective all_gather --ranks 16 --system hgx-h100 --algorithm hierarchical");
  EXPECT_EQ(result["basis"], "ideal");
  EXPECT_EQ(result["warnings"].items().size(), 1);
}

TEST(CollectiveCommand, TracesTheAlgorithmThatItPrices) {
  const Value result =
      Podplan().Json("collective all_reduce --ranks 4 --size 16B --system hgx-h100 --trace 1,10,100,1000");
  EXPECT_EQ(result["rows"][0]["algorithm"], "ring");
  EXPECT_EQ(result["trace"][3]["rank"].number(), 3);
  EXPECT_EQ(result["trace"][3]["value"].number(), 1111);
}

TEST(CollectiveCommand, StatesTheLinksOfAnIdealAnswerAndPricesAnAlgorithmOnce) {
  const std::string line = "collective all_reduce --ranks 16 --system hgx-h100 --ideal --size 1M --algorithm ring,ring";
  EXPECT_EQ(Podplan().Json(line)["rows"].items().size(), 1);
  EXPECT_TRUE(Contains(Podplan().Run(line).out, "α = 822 ns a round and B = 450 GB/s"));
}

TEST(CollectiveCommand, RefusesWhatItCannotPrice) {
  const auto refusal = [](const std::string& flags) {
    return Podplan().Refusal("collective all_reduce --ranks 8 " + flags);
  };
  EXPECT_TRUE(Contains(refusal(""), "--system: is needed"));
  EXPECT_TRUE(Contains(refusal("--latency 1us"), "--bandwidth: is needed"));
  EXPECT_TRUE(Contains(refusal("--latency 1us --bandwidth 1GB/s --library vllm"), "--library"));
  EXPECT_TRUE(Contains(refusal("--system hgx-a100 --algorithm nvls"), "the library has no nvls"));
  EXPECT_TRUE(Contains(refusal("--system hgx-h100 --per-node 9"), "has only 8 GPUs"));
  EXPECT_TRUE(Contains(refusal("--system hgx-h100 --trace 1,2"), "has 2 values for 8 ranks"));
  EXPECT_TRUE(
      Contains(refusal("--system hgx-h100 --library vllm --algorithm one_shot --size 1GiB"), "more than the engine's"));
}

}  // namespace
}  // namespace podplan
