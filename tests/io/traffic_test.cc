#include <gtest/gtest.h>

#include <sstream>

#include "base/error.h"
#include "io/traffic/traffic_file.h"

namespace podplan::io {
namespace {

serving::Trace Traffic(const std::string& text, const TrafficHints& hints = {}) {
  std::istringstream in(text);
  std::vector<std::string> warnings;
  return ParseTraffic(in, "trace", hints, warnings);
}

std::string TrafficError(const std::string& text, const TrafficHints& hints = {}) {
  try {
    Traffic(text, hints);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Traffic, EveryFormatGivesTheSameTwoRequestsInOrder) {
  for (const std::string& text : std::vector<std::string>{
           "TIMESTAMP,ContextTokens,GeneratedTokens\r\n2023-12-31 23:59:59.5000000,700,9\r\n2024-01-01 00:00:01.5,80,3",
           "TIMESTAMP,ContextTokens,GeneratedTokens\n2024-05-10T02:00:00+02:00,700,9\n2024-05-10 00:00:02Z,80,3\n",
           "Timestamp,Model,Request tokens,Response tokens,Total tokens\n5,a,700,9,709\n7,b,80,3,83\n",
           "\xEF\xBB\xBFOur trace\n\narrival;Prompt tokens;Completion tokens\n2,5;80;3\n0,5;700;9\n",
           "Arrival time (ms)\tisl\tosl\n100\t700\t9\n2100\t80\t3\n",
           R"([{"arrival_s": 0, "input": 700, "output": 9}, {"arrival_s": 2, "input": 80, "output": 3}])",
           "# Ours\n{\"ts\": 0.5, \"input\": 700, \"output\": 9}\n{\"ts\": 2.5, \"input\": 80, \"output\": 3}",
           "created_at,input_tokens,output_tokens\n1700000000000,700,9\n1700000002000,80,3\n",
           R"({"timestamp": 0, "input_length": 700, "output_length": 9, "hash_ids": [0, 1]})" + std::string(2, '\n') +
               R"({"output_length": 3, "timestamp": 2000, "input_length": 80})",
           R"({"arrival_time_ns": 0, "input_toks": 700, "output_toks": 9, "text": ")" + std::string(200000, 'x') +
               "\"}\n"
               R"({"arrival_time_ns": 2e9, "input_toks": 80, "output_toks": 3})",
       }) {
    SCOPED_TRACE(text.substr(0, 100));
    const serving::Trace trace = Traffic(text);
    ASSERT_EQ(trace.requests.size(), 2);
    EXPECT_NEAR(trace.duration().value(), 2, 1e-6);
    EXPECT_EQ(trace.requests[0].input, 700);
    EXPECT_EQ(trace.requests[1].output, 3);
  }
}

TEST(Traffic, TheSizeOfABlockFollowsFromTheIds) {
  const std::string text = "arrival_s,input_tokens,output_tokens,hash_ids\n0,40,1,\"[1, 2, 3]\"\n1,32,1,1 2\n";
  const serving::Trace trace = Traffic(text);
  EXPECT_EQ(trace.block_tokens, 16);
  EXPECT_DOUBLE_EQ(serving::Describe(trace).reusable, 32.0 / 72);
  EXPECT_EQ(TrafficError(text, {.block_tokens = 512}),
            "trace:2: has 3 block ids for 40 prompt tokens, which does not make blocks of 512. Give one id for each "
            "block, and its size as --block-tokens.");
}

TEST(Traffic, WholeTimesWithNoUnitAreNotGuessed) {
  const std::string text = "time,input,output\n0,5,5\n60000,5,5\n";
  EXPECT_TRUE(TrafficError(text).starts_with("--time-unit: is needed")) << TrafficError(text);
  EXPECT_EQ(Traffic(text, {.time_unit = TimeUnit::kMilliseconds}).duration(), Seconds(60));
  EXPECT_TRUE(TrafficError("time_s,input,output\n0,5,5\n", {.time_unit = TimeUnit::kMilliseconds})
                  .starts_with("--time-unit: does not apply"));
}

TEST(Traffic, FractionsUnderMooncakesNamesMayBeMilliseconds) {
  const std::string rows = "timestamp,input_length,output_length\n0.5,5,5\n300.5,5,5\n";
  EXPECT_TRUE(TrafficError(rows).starts_with("--time-unit: is needed")) << TrafficError(rows);
  EXPECT_DOUBLE_EQ(Traffic(rows, {.time_unit = TimeUnit::kMilliseconds}).duration().value(), 0.3);
  EXPECT_EQ(Traffic("chat_id,timestamp,input_length,output_length\n1,0.5,5,5\n2,300.5,5,5\n").duration(), Seconds(300));
}

TEST(Traffic, NamesWhatIsNoTraceOfArrivals) {
  EXPECT_TRUE(TrafficError(R"({"delay": 5, "input_length": 5, "output_length": 5})").starts_with("trace:1: is a turn"));
  EXPECT_TRUE(TrafficError("version https://git-lfs.github.com/spec/v1\n").starts_with("trace: is a Git LFS pointer"));
}

TEST(Traffic, ABadRowIsAnErrorWithItsLine) {
  const std::string csv = "arrival_s,input_tokens,output_tokens\n0,5,5\n";
  const std::string json = R"({"arrival_s": 0, "input_tokens": 5, "output_tokens": 5})"
                           "\n\n";
  for (const std::string& text : {csv + "1,-5,5", csv + "1,5", csv + "soon,5,5", csv + "17:03.9,5,5",
                                  json + R"({"arrival_s": 1, "input_tokens": 5})", json + R"({"arrival_s": 1, "inp)",
                                  json + R"({"arrival_s": 1, "input_tokens": 2.5, "output_tokens": 5})"}) {
    EXPECT_TRUE(TrafficError(text).starts_with("trace:3")) << TrafficError(text);
  }
  EXPECT_EQ(TrafficError("arrival_s,input_tokens,output_tokens\n"), "trace: has no requests.");
  EXPECT_TRUE(TrafficError("arrival_s,input_tokens\n1,2\n").starts_with("trace: has no reply length"));
}

TEST(Traffic, IsToldFromOtherTables) {
  EXPECT_TRUE(LooksLikeTraffic("TIMESTAMP,ContextTokens,GeneratedTokens\r\n2023"));
  EXPECT_TRUE(LooksLikeTraffic(R"({"timestamp": 0, "input_length": 6758, "output_length": 500, "hash_ids": [0, )"));
  EXPECT_FALSE(LooksLikeTraffic("model,input,output,tpot_ms\n"));
  EXPECT_FALSE(LooksLikeTraffic(""));
}

}  // namespace
}  // namespace podplan::io
