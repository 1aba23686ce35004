#include <gtest/gtest.h>

#include "support/podplan.h"

namespace podplan::test {
namespace {

const std::string kFour = "pool --capacity 80GB --demand 100GB,60GB,40GB,40GB";

Podplan WithExamples() {
  Podplan podplan;
  for (const std::string name : {"pool.yaml", "pool-trace.txt"}) {
    podplan.files.Write(name, io::DiskFiles().Read("examples/" + name, MiB(1)));
  }
  return podplan;
}

TEST(Pool, BorrowsFromTheTightestFitAndSaysSoFirst) {
  const Outcome outcome = Podplan().Run(kFour);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(outcome.out.starts_with("Yes: gpu0 borrows 20 GB from gpu1, and 80 GB stays free.")) << outcome.out;
  EXPECT_TRUE(Podplan().Run(kFour + " --csv").out.starts_with("borrower_name,lender_name,level,bytes"));
}

TEST(Pool, CannotCureAShortage) {
  const Outcome outcome = Podplan().Run("pool --capacity 80GB --demand 100GB,80GB,80GB,70GB --reserve 4GB");
  EXPECT_EQ(outcome.status, 1);
  for (const char* part : {"14 GB cannot be placed", "10 GB more than all the memory", "a pool cannot help",
                           "4 GB would have to come out of reserves"}) {
    EXPECT_TRUE(Contains(outcome.out, part)) << part;
  }
}

TEST(Pool, PricesALoanAsByHand) {
  const std::string path = kFour + " --bandwidth 50GB/s --round-trip 7.52us --local-bandwidth 3350GB/s";
  const Value narrow = Podplan().Json(path + " --in-flight 128")["loans"][0];
  EXPECT_NEAR(narrow["usable_bytes_per_s"].number(), 128 * 256 / 7.52e-6, 1);
  EXPECT_EQ(narrow["in_flight_needed"].number(), 1469);
  EXPECT_EQ(narrow["bottleneck"], Value("window"));

  const Value full = Podplan().Json(path + " --read-every 200ms");
  EXPECT_DOUBLE_EQ(full["loans"][0]["remote_reads_s"].number(), 4);
  EXPECT_DOUBLE_EQ(full["loans"][0]["fetch_once_s"].number(), 0.4 + 10 * 20.0 / 3350);
  EXPECT_FALSE(full["loans"][0]["keeps_up"].flag());
  EXPECT_DOUBLE_EQ(full["nodes"][0]["slowdown"].number(), 2);
}

TEST(Pool, AFileGoesToPeersThenTheHostThenTheNetwork) {
  const Value levels = WithExamples().Json("pool pool.yaml --system hgx-h100")["levels"];
  EXPECT_EQ(levels[0]["borrowed_bytes"].bytes(), GB(2 * (80 - 60 - 5)));
  EXPECT_EQ(levels[1]["borrowed_bytes"].bytes(), GB(40));
  EXPECT_EQ(levels[2]["borrowed_bytes"].bytes(), GB(30));
}

TEST(Pool, UsesCxlAtItsOwnRate) {
  Podplan podplan;
  podplan.files.Write("p.yaml",
                      "cxl: {bandwidth: 20GB/s, round_trip: 0.4us}\n"
                      "nodes: [{capacity: 80GB, demand: 120GB}, {kind: cxl, capacity: 1TB}]");
  EXPECT_DOUBLE_EQ(podplan.Json("pool p.yaml")["loans"][0]["read_s"].number(), 2);
}

TEST(Pool, WarnsThatAMeshGivesOneLinkToALender) {
  EXPECT_TRUE(Contains(Podplan().Json("pool --system mi300x --demand 300GB,20GB")["warnings"][0].text(), "7×"));
}

TEST(Pool, ParksConversations) {
  const Value kv = Podplan().Json("pool --model Qwen/Qwen3-32B --system hgx-h100 --tp 2 --context 32768 --ideal")["kv"];
  const Bytes conversation = KiB(256) * 32768;  // 64 layers × 8 heads × 128 × K and V × 2 bytes, a token.
  EXPECT_EQ(kv["conversation_bytes"].bytes(), conversation);
  const Value& host = kv["places"][1];
  EXPECT_EQ(host["conversations"].number(), 64);  // A quarter of 2 TiB.
  EXPECT_DOUBLE_EQ(host["resume_s"].number(), (conversation / 2 / GBps(63)).value());
  EXPECT_GT(kv["recompute_s"].number(), host["resume_s"].number());
  EXPECT_GE(host["blocking_step_s"].number(), host["remote_step_s"].number());
}

TEST(Pool, ParksALatentCacheOnceThoughEveryGpuHoldsIt) {
  const Value kv = Podplan().Json("pool --model DeepSeek-V3 --system hgx-h200 --tp 8 --context 32768 --ideal")["kv"];
  const Bytes conversation = Bytes(61 * 576 * 2) * 32768;
  EXPECT_EQ(kv["conversation_bytes"].bytes(), conversation);
  EXPECT_DOUBLE_EQ(kv["copies"].number(), 8);
  const Value& host = kv["places"][0];
  EXPECT_DOUBLE_EQ(host["resume_s"].number(), (conversation / 8 / GBps(63) + conversation * 7 / 8 / GBps(450)).value());
}

TEST(Pool, ParksOnlyWhatEachGpuReachesAndCountsItOnce) {
  Podplan podplan;
  podplan.files.Write(
      "p.yaml", "nodes: [{count: 8}, {kind: host, capacity: 1000GiB}, {count: 8}, {kind: host, capacity: 80GiB}]");
  const Value kv = podplan.Json("pool p.yaml --model Qwen/Qwen3-32B --system hgx-h100 --tp 16 --batch 21")["kv"];
  ASSERT_EQ(kv["places"].items().size(), 1);
  EXPECT_EQ(kv["places"][0]["conversations"].number(), 20);  // 80 GiB, at 0.5 GiB for each of that host's 8 GPUs.
  EXPECT_TRUE(kv["places"][0]["remote_step_s"].is_null());
}

TEST(Pool, RefusesFlagsThatWouldDoNothingAndFilesThatMakeNoSense) {
  Podplan podplan;
  EXPECT_TRUE(Contains(podplan.Refusal(kFour + " --in-flight 8"), "--in-flight: would have no effect"));
  EXPECT_TRUE(Contains(podplan.Refusal(kFour + " --context 100"), "Add --model"));
  EXPECT_TRUE(Contains(podplan.Refusal(kFour + " --system hgx-h100 --bandwidth 1GB/s"), "--set"));
  EXPECT_TRUE(Contains(podplan.Refusal("pool --capacity 1GB,2GB --demand 1GB,1GB,1GB"), "has 2 sizes"));
  podplan.files.Write("p.yaml", "nodes:\n- {name: a, capacity: 1GB, group: red}\n- {capacity: 1GB, lends_to: [rad]}");
  EXPECT_TRUE(Contains(podplan.Refusal("pool p.yaml"), "p.yaml:3"));
  EXPECT_TRUE(Contains(WithExamples().Refusal("pool pool-trace.txt"), "is a trace"));
  podplan.files.Write("p.yaml", "nodes: [{capacity: 1GB, count: 999999999}]");
  EXPECT_TRUE(Contains(podplan.Refusal("pool p.yaml"), "out of range"));
}

TEST(PoolReplay, ComparesTheExampleWithNoPooling) {
  const Value result = WithExamples().Json("pool replay pool-trace.txt");
  EXPECT_EQ(result["pooled"]["admitted"], Value(5));
  EXPECT_EQ(result["unpooled"]["admitted"], Value(4));
  EXPECT_EQ(result["pooled"]["wait_s"].number(), (15 - 8) * 60);  // chat, until train departs.
  EXPECT_EQ(result["pooled"]["remote_traffic_bytes"].bytes(), GB(1000 / 5.0 + 500 + 200));
  EXPECT_EQ(result["failures"][0]["borrowers"][0], Value("rank"));
  EXPECT_EQ(result["jobs"][0]["most_borrowed_bytes"].bytes(), GB(50));
}

TEST(PoolReplay, ReportsABrokenRuleWithItsLineHoweverTheTraceWasSaved) {
  const std::string lines[] = {"```",
                               "node a 80 GB",
                               "node b 80GB",
                               "0s expose r b 10GB exclusive read",
                               "0s\tarrive j a 1GB",
                               "\x1b[32m1 s map j r read\x1b[0m",
                               "2s write j 1GB r",
                               "3s depart j",
                               "4s grow j 1GB",
                               "```"};
  for (const char* end : {"\n", "\r\n", "\r"}) {
    std::string text = "\xEF\xBB\xBF";
    for (const std::string& line : lines) text += line + end;
    Podplan podplan;
    podplan.files.Write("t", text);
    const Outcome outcome = podplan.Run("pool replay t");
    EXPECT_EQ(outcome.status, 1) << outcome.err;
    EXPECT_TRUE(Contains(outcome.out, "Line 7: j writes r, which it mapped read-only on line 6."));
    EXPECT_TRUE(Contains(outcome.out, "Line 9: j grows after departing on line 8."));
  }
}

TEST(PoolReplay, RefusesALineThatItCannotUnderstand) {
  const auto refusal = [](const std::string& lines) {
    Podplan podplan;
    podplan.files.Write("t", "node a 80GB\n" + lines);
    return podplan.Refusal("pool replay t");
  };
  EXPECT_TRUE(Contains(refusal("0s arrive j b 1GB"), "t:2: no node is named 'b'"));
  EXPECT_TRUE(Contains(refusal("0s arive j a 1GB"), "Did you mean 'arrive'"));
  EXPECT_TRUE(Contains(refusal("nodes: []"), "--pool"));
  EXPECT_TRUE(Contains(refusal("0s arrive j a"), "Write TIME arrive JOB NODE SIZE"));
  EXPECT_TRUE(Contains(refusal("5s arrive j a 1GB\n1s depart j"), "t:3: is earlier"));
  EXPECT_TRUE(Contains(refusal("# " + std::string(5000, 'x')), "t:2: is longer than the limit"));
}

}  // namespace
}  // namespace podplan::test
