#include <gtest/gtest.h>

#include <algorithm>
#include <initializer_list>

#include "support/podplan.h"

namespace podplan::test {
namespace {

const std::string kServeQwen = "serve --model Qwen/Qwen3-32B --system hgx-h100 ";
const std::string kDeepSeek = "serve --model deepseek-ai/DeepSeek-V3 ";

void ExpectParts(const std::string& text, std::initializer_list<const char*> parts) {
  for (const char* part : parts) EXPECT_TRUE(Contains(text, part)) << part << " is not in:\n" << text;
}

double Sum(const Value& parts, const char* key) {
  double sum = 0;
  for (const Value& part : parts.items()) sum += part[key].number();
  return sum;
}

TEST(Serve, ThePlanMeetsItsTargetsAndItsPartsAddUp) {
  const Value result = Podplan().Json(kServeQwen + "--gpus 16 --ttft 1s --tpot 25ms");
  const Value& plan = result["plans"][0];
  EXPECT_LE(plan["tpot_s"].number(), 0.025);
  EXPECT_LE(plan["ttft_s"].number(), 1);
  EXPECT_LT(plan["tpot_low_s"].number(), plan["tpot_s"].number());
  EXPECT_NEAR(Sum(plan["time"], "time_s"), plan["tpot_s"].number(), 1e-9);
  EXPECT_NEAR(Sum(plan["memory"], "size_bytes"), plan["gates"][0]["available_bytes"].number(), 1);
  EXPECT_EQ(plan["gates"].items().size(), 6);
  ExpectParts(io::WriteJson(result["rejected"]), {"TP16", "of synchronisation"});
  EXPECT_FALSE(result["flips"].items().empty());
}

TEST(Serve, PinningThePlanGivesItsFiguresAgain) {
  const Value plan = Podplan().Json(kServeQwen + "--tpot 20ms --mode aggregated")["plans"][0];
  const auto pin = [&](const std::string& key) { return " --" + key + " " + std::to_string(plan[key].integer()); };
  const std::string rate = " --rate " + std::to_string(plan["requests_per_s"].number());
  const Value again = Podplan().Json(kServeQwen + pin("tp") + pin("pp") + pin("replicas") + rate)["plans"][0];
  for (const char* key : {"tpot_s", "ttft_s", "ttft_p99_s"})
    EXPECT_NEAR(again[key].number() / plan[key].number(), 1, 1e-3);
}

TEST(Serve, APinnedPlanIsReturnedWhateverItBreaks) {
  const std::string pinned = " --pp 1 --replicas 1 --attention-dp 1";
  const std::string large = kDeepSeek + "--system hgx-h100 --tp 8 --ep 1" + pinned;
  EXPECT_EQ(Podplan().Run(large).status, 1);
  EXPECT_FALSE(Podplan().Json(large)["plans"][0]["fits"].flag());
  ExpectParts(Podplan().Run(kServeQwen + "--tp 1 --concurrency 100" + pinned).out, {"has KV room for"});
  ExpectParts(Podplan().Run(kServeQwen + "--tp 2 --concurrency 8 --tpot 1ms" + pinned).out, {"misses the targets"});
  const Value cut = Podplan().Json(kDeepSeek + "--system hgx-h200 --tp 8 --ep 4 --concurrency 8" + pinned);
  ExpectParts(cut["plans"][0]["refusal"].text(), {"vLLM's EP"});
}

TEST(Serve, NamesTheLimitAndTheSmallestChangeThatWorks) {
  const Value small = Podplan().Json(kDeepSeek + "--system hgx-h100");
  EXPECT_TRUE(small["plans"].items().empty());
  EXPECT_EQ(small["limit"]["code"], "memory");
  EXPECT_EQ(small["remedies"][0]["change"], "16 GPUs");

  const Value hasty = Podplan().Json(kServeQwen + "--tpot 1ms");
  EXPECT_EQ(hasty["limit"]["code"], "target");
  const std::string target = hasty["remedies"][0]["change"].text().substr(std::string("a TPOT target of ").size());
  EXPECT_EQ(Podplan().Run(kServeQwen + "--tpot '" + target + "'").status, 0);
}

TEST(Serve, TheFewestGpusForARateAreEnoughAndNoMore) {
  const std::string line = kServeQwen + "--rate 20 --tpot 30ms ";
  const Value plan = Podplan().Json(line + "--gpus 32")["plans"][0];
  EXPECT_EQ(plan["requests_per_s"].number(), 20);
  EXPECT_EQ(plan["ttft_burst_s"].number(), 0);
  EXPECT_EQ(Podplan().Run(line + "--gpus " + std::to_string(plan["gpus"].integer() - 1)).status, 1);
}

TEST(Serve, PricesDecideBetweenSystems) {
  const std::string line = "serve --model Qwen/Qwen3-32B --system hgx-h100,hgx-b200 --tpot 30ms --price ";
  const Value result = Podplan().Json(line + "2,20");
  const Value& plan = result["plans"][0];
  EXPECT_EQ(result["system"], "hgx-h100");
  EXPECT_NEAR(plan["cost_per_million_tokens"].number(), 2e6 / 3600 / plan["gpu_tokens_per_s"].number(), 1e-9);
  EXPECT_EQ(Podplan().Json(line + "2,2")["system"], "hgx-b200");
}

TEST(Serve, ALargerDomainHelpsAModelThatSpansNodes) {
  const Value rows = Podplan().Json(kDeepSeek +
                                    "--system hgx-h100 --gpus 16 --domain 8,16 --tpot 60ms --pp 1 "
                                    "--mode aggregated --engine trtllm")["comparison"];
  EXPECT_GT(rows[1]["tokens_per_s"].number(), rows[0]["tokens_per_s"].number());
  EXPECT_TRUE(rows[1]["best"].flag());
  EXPECT_EQ(rows[1]["basis"], "extrapolated");
}

TEST(Serve, APinnedDeploymentIsPricedPastItsRate) {
  const std::string line = kServeQwen + "--tp 2 --pp 1 --replicas 1 --rate 500";
  const Value plan = Podplan().Json(line)["plans"][0];
  EXPECT_FALSE(plan["meets_targets"].flag());
  EXPECT_LT(plan["requests_per_s"].number(), 50);
  ExpectParts(Podplan().Run(line).out, {"queue keeps growing", "--rate"});
}

TEST(Serve, AimsAtAUsableSpeedUnlessToldOtherwise) {
  const std::string line = kDeepSeek + "--system hgx-h200 --mode aggregated ";
  EXPECT_LE(Podplan().Json(line)["plans"][0]["tpot_s"].number(), 0.05);
  EXPECT_GT(Podplan().Json(line + "--goal throughput")["plans"][0]["tpot_s"].number(), 0.05);
  const auto slow = Podplan().Run(kServeQwen + "--gpus 1 --set gpu.memory_bandwidth=500GB/s");
  EXPECT_EQ(slow.status, 0);
  ExpectParts(slow.out, {"No plan reaches the usual 50 ms a token. The quickest is 1 × TP1"});
}

TEST(Serve, AnUnmeasuredPlanLeadsOnlyIfItWinsAtTheSlowEndOfItsRange) {
  const std::string line = kServeQwen + "--gpus 32 --input 4000 --output 1000 --ttft 2s --tpot 30ms";
  const Value plans = Podplan().Json(line)["plans"];
  EXPECT_EQ(plans[0]["basis"], "calibrated");
  EXPECT_EQ(plans[1]["basis"], "extrapolated");
  EXPECT_GT(plans[1]["tokens_per_s"].number(), plans[0]["tokens_per_s"].number());
  ExpectParts(Podplan().Run(line).out, {"It is a tie with", "less proven", "likely to meet 30 ms"});
}

TEST(Serve, TheReportFitsOnAScreen) {
  for (const std::string& line :
       {kServeQwen + "--gpus 32 --input 4000 --output 1000 --ttft 2s --tpot 30ms", kDeepSeek + "--system hgx-h100",
        kDeepSeek + "--system hgx-h200 --gpus 32 --engine trtllm --price 2 --mode disaggregated"}) {
    EXPECT_LE(std::ranges::count(Podplan().Run(line).out, '\n'), 45) << line;
  }
}

TEST(Serve, FollowingAChangeGivesThePlanThatItNames) {
  const auto follow = [](const std::string& question, const Value& changes) {
    EXPECT_FALSE(changes.items().empty()) << question;
    for (const Value& change : changes.items()) {
      EXPECT_EQ(Podplan().Json(question + change["flags"].text())["plans"][0]["split"], change["split"])
          << change["flags"].text();
    }
  };
  const std::string roomy = "serve --model meta-llama/Llama-3.1-70B --system hgx-h100 --gpus 16 ";
  follow(roomy, Podplan().Json(roomy)["flips"]);
  const std::string tight = kDeepSeek + "--system hgx-h100 ";
  follow(tight, Podplan().Json(tight)["remedies"]);
}

TEST(Serve, SpareReplicasAddGpusAndNoCapacity) {
  const std::string line = kServeQwen + "--mode aggregated --tp 4 --pp 1 --rate 20 --tpot 30ms ";
  const Value plain = Podplan().Json(line)["plans"][0];
  const Value spare = Podplan().Json(line + "--spare 2")["plans"][0];
  EXPECT_EQ(spare["replicas"].integer(), plain["replicas"].integer() + 2);
  EXPECT_EQ(spare["tpot_s"], plain["tpot_s"]);
}

TEST(Serve, EachPhaseSizesThePoolThatTheWholePlanHas) {
  const std::string line = kServeQwen + "--input 8000 --rate 30 --pp 1 --tp 2 ";
  const Value both = Podplan().Json(line + "--prefill-tp 2 --prefill-pp 1 --tpot 30ms")["plans"][0];
  const Value decode = Podplan().Json(line + "--phase decode --tpot 30ms")["plans"][0];
  const Value prefill = Podplan().Json(line + "--phase prefill")["plans"][0];
  EXPECT_EQ(decode["replicas"], both["replicas"]);
  EXPECT_EQ(decode["tpot_s"], both["tpot_s"]);
  EXPECT_EQ(prefill["replicas"], both["prefill"]["replicas"]);
  EXPECT_DOUBLE_EQ(prefill["prompt_tokens_per_s"].number(), 30 * 8000);
}

TEST(Serve, SpeculationPaysUntilThePassesAreBoundByArithmetic) {
  const std::string line = kServeQwen + "--tp 8 --pp 1 --replicas 1 --input 200 --output 200 --concurrency ";
  const auto tpot = [&](const std::string& more) { return Podplan().Json(line + more)["plans"][0]["tpot_s"].number(); };
  const std::string drafts = " --speculate ngram --draft-tokens 4";
  const std::int64_t limit = Podplan().Json(line + "1" + drafts)["speculation"]["break_even_running"].integer();
  const std::string fewer = std::to_string(limit / 2);
  const std::string more = std::to_string(limit * 2);
  EXPECT_LT(tpot(fewer + drafts), tpot(fewer));
  EXPECT_GT(tpot(more + drafts), tpot(more));
  const auto chosen = [&](const std::string& users) {
    return Podplan().Json(line + users + " --speculate eagle")["speculation"]["draft_tokens"].integer();
  };
  EXPECT_GT(chosen("1"), chosen("256"));
}

TEST(Serve, RefusesQuestionsThatContradictThemselves) {
  for (const auto& [options, message] : {std::pair{"--tp 3", "divide the query heads"},
                                         {"--ep 2", "no experts"},
                                         {"--pp 65", "64 layers"},
                                         {"--tp 8 --replicas 2 --gpus 8", "at least 16 GPUs"},
                                         {"--goal cost", "--price"},
                                         {"--goal gpus", "--rate"},
                                         {"--rate 1 --concurrency 1", "--concurrency"},
                                         {"--price 1,2", "2 prices for 1 system"},
                                         {"--input-p95 10", "below the mean"},
                                         {"--domain 8,16", "--gpus"},
                                         {"--mode aggregated --prefill-tp 2", "no second pool"},
                                         {"--phase prefill --tpot 1s", "only first tokens"},
                                         {"--speculate mtp", "no MTP layers"},
                                         {"--draft-tokens 2", "--speculate"},
                                         {"--speculate eagle --draft-tokens 2 --acceptance 4", "at most 3"},
                                         {"--redundant-experts 8", "no experts"},
                                         {"--concurrency 4 --arrivals constant", "--rate"},
                                         {"--replicas 1 --spare 1", "no replica at work"}}) {
    ExpectParts(Podplan().Refusal(kServeQwen + options), {message});
  }
}

TEST(Serve, ARemedyDoesNotTakeAFleetOfIdleReplicas) {
  const std::string line = "serve --model Qwen/Qwen3-32B --system hgx-h100 --rate 5 --mode aggregated ";
  const std::string flags = Podplan().Json(line + "--tpot 5ms")["remedies"][0]["flags"].text();
  ASSERT_TRUE(flags.starts_with("--tpot")) << flags;
  const Value plan = Podplan().Json(line + flags)["plans"][0];
  EXPECT_LE(plan["replicas"].number(), 2 * plan["concurrency"].number() + 1);
}

}  // namespace
}  // namespace podplan::test
