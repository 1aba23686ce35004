#include <gtest/gtest.h>

#include "support/made_up_runs.h"

namespace podplan {
namespace {

using test::Contains;
using test::kServedJob;
using test::ServedTable;

const std::vector<test::ServedLoad> kSweep = {{1}, {8}, {32}, {128}, {256}};

Value Explained(const std::string& text, const std::string& flags) {
  test::Podplan podplan;
  podplan.files.Write("runs.txt", text);
  return podplan.Json("explain runs.txt " + flags);
}

// The code of the likeliest cause, or else the verdict.
std::string FirstCause(const std::string& text, const std::string& flags = kServedJob) {
  const Value sweep = Explained(text, flags)["sweeps"][0];
  return sweep["causes"].items().empty() ? sweep["verdict"].text() : sweep["causes"][0]["code"].text();
}

TEST(Explain, FindsNothingWrongWithItsOwnPredictions) {
  test::Podplan podplan;
  podplan.files.Write("runs.csv", ServedTable(kSweep, ""));
  const test::Outcome outcome = podplan.Run("explain runs.csv " + kServedJob);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(outcome.out.starts_with("As expected: over 5 runs")) << outcome.out;
  EXPECT_LE(std::ranges::count(outcome.out, '\n'), 45);
}

TEST(Explain, NamesACapOnSequencesAndPredictsWhatRaisingItGives) {
  test::Podplan podplan;
  podplan.files.Write("runs.csv", ServedTable(kSweep, "--max-seqs 32"));
  EXPECT_EQ(podplan.Run("explain runs.csv " + kServedJob).status, 1);
  const Value answer = podplan.Json("explain runs.csv " + kServedJob);
  const Value& sweep = answer["sweeps"][0];
  EXPECT_EQ(sweep["causes"][0]["flags"], "--max-seqs 32");
  EXPECT_EQ(sweep["changes"][0]["flags"], "--max-seqs 256");
  EXPECT_DOUBLE_EQ(sweep["changes"][0]["predicted"]["tpot_s"].number(),
                   PredictServed(podplan, kSweep.back(), kServedJob + " --max-seqs 256").tpot);
  EXPECT_TRUE(answer["runs"][2]["fault"].is_null());
  EXPECT_EQ(answer["runs"][3]["fault"], "its figures point to a cap of 32 sequences");

  const std::string command = sweep["best"]["command"].text();
  EXPECT_EQ(podplan.Json(command.substr(command.find("serve")))["plans"][0]["split"], sweep["best"]["split"]);
  EXPECT_EQ(podplan.Run("explain runs.csv --max-seqs 32 " + kServedJob).status, 0);
}

TEST(Explain, RanksEachPlantedFaultOfServingFirst) {
  const std::vector<test::ServedLoad> lengths = {{64, 1000}, {64, 4000}, {64, 8000}, {128, 2000}, {128, 8000}};
  const std::vector<test::ServedLoad> long_prompts = {{1, 8000}, {8, 8000}, {32, 8000}, {64, 8000}};
  EXPECT_EQ(FirstCause(ServedTable(lengths, "--memory-share 0.38")), "kv_capacity");
  EXPECT_EQ(FirstCause(ServedTable(long_prompts, "--chunk-tokens 256")), "chunk_size");
  EXPECT_EQ(FirstCause(ServedTable(kSweep, "--cuda-graphs off")), "no_cuda_graphs");
  EXPECT_EQ(FirstCause(ServedTable(long_prompts, "--prefix-hit 0.8")), "cache_hits");
  EXPECT_EQ(FirstCause(ServedTable(kSweep, "--set node.bandwidth=50GB/s --set node.latency=7us")), "slow_all_reduce");
  const auto through_a_slow_client = [](test::ServedFigures& figures) {
    const double stretch = std::max(1.0, figures.tokens_per_s / 2500);
    figures = {figures.tpot * stretch, figures.ttft * stretch, figures.tokens_per_s / stretch};
  };
  EXPECT_EQ(FirstCause(ServedTable({{8, 200}, {32, 200}, {64, 200}, {128, 200}}, "", through_a_slow_client)),
            "saturated_client");
}

TEST(Explain, SaysSoWhenNoCauseFits) {
  const std::string table = ServedTable({{1}, {4}}, "", [](test::ServedFigures& figures) { figures.ttft *= 100; });
  EXPECT_EQ(FirstCause(table), "slower");
  EXPECT_FALSE(Explained(table, kServedJob)["sweeps"][0]["ruled_out"].items().empty());
}

// A job on 16 to 256 GPUs, whose batch does not grow with them. With TP across nodes, traffic rules one of its steps,
// which tells a slow GPU from a slow loader.
std::string TrainedTable(const std::string& job, const std::string& planted, double wait_for_each_sequence = 0) {
  test::Podplan podplan;
  std::string table = "gpus,tp,step_s\n";
  for (const auto& [gpus, tp] : {std::pair(16, 2), {32, 8}, {64, 16}, {128, 2}, {256, 2}}) {
    const Value plan = podplan.Json(fmt::format("train {} --gpus {} --tp {} {}", job, gpus, tp, planted))["plans"][0];
    table += fmt::format("{},{},{}\n", gpus, tp, plan["step_s"].number() + wait_for_each_sequence / gpus);
  }
  return table;
}

TEST(Explain, RanksEachPlantedFaultOfTrainingFirst) {
  const std::string split = " --system hgx-h100 --seq 4096 --global-batch 128 --pp 1 --cp 1 --micro-batch 1 --zero 1";
  const std::string dense = "--model meta-llama/Llama-3.1-8B" + split;
  const auto cause = [](const std::string& job, const std::string& planted, double wait = 0) {
    return FirstCause(TrainedTable(job, planted, wait), job);
  };
  EXPECT_EQ(cause(dense, ""), "as_expected");
  EXPECT_EQ(cause(dense, "--recompute full"), "recomputation");
  EXPECT_EQ(cause(dense, "--overlap off"), "no_overlap");
  EXPECT_EQ(cause(dense, "--set leaf.bandwidth=50Gb/s"), "slow_network");
  EXPECT_EQ(cause(dense, "--set gpu.bf16=500TFLOP/s --set gpu.memory_bandwidth=1700GB/s"), "straggler");
  EXPECT_EQ(cause(dense, "", /*wait=*/100), "data_wait");
  EXPECT_EQ(cause("--model mistralai/Mixtral-8x7B-v0.1 --ep 8 --expert-tp 1 --recompute full" + split,
                  "--expert-imbalance 3"),
            "uneven_experts");
}

TEST(Explain, BlamesCheckpointsForAFewLongSteps) {
  const std::string job = "--model meta-llama/Llama-3.1-8B --system hgx-h100 --gpus 16 --seq 4096 --tp 2 --pp 1 --cp 1";
  const double step = test::Podplan().Json("train --global-batch 128 " + job)["plans"][0]["step_s"].number();
  std::string log;
  for (int number = 1; number <= 40; ++number) {
    if (number % 10 == 0) log += "saving checkpoint at iteration 9\n";
    log += fmt::format("Training epoch 0 | global_batch_size: 128 | global_step: {} | train_step_timing in s: {}\n",
                       number, number % 10 == 0 ? 8 * step : step);
  }
  const Value answer = Explained(log, job);
  EXPECT_EQ(answer["sweeps"][0]["causes"][0]["finding"], "pauses to save checkpoints");
  EXPECT_TRUE(answer["runs"][0]["fault"].is_null());  // Its median step can still be learned from.
}

const std::string kReport =
    R"({"model_id": "/models/Qwen3-32B-FP8/", "completed": 80, "failed": 0, "max_concurrency": 8,
    "total_input_tokens": 160000, "total_output_tokens": 40000, "output_throughput": 700, "mean_tpot_ms": 11, "mean_ttft_ms": 200})";

TEST(Explain, ReportsWhatWasMeasuredAndNamesTheFlagsToAdd) {
  test::Podplan podplan;
  podplan.files.Write("run.json", kReport);
  const test::Outcome outcome = podplan.Run("explain run.json");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(Contains(outcome.out, "Measured 11 ms an output token")) << outcome.out;
  EXPECT_EQ(podplan.Json("explain run.json")["runs"][0]["missing"],
            Value(std::vector<std::string>{"--system", "--tp"}));
}

TEST(Explain, TakesTheJobFromAStartUpLogBesideTheResult) {
  test::Podplan podplan;
  podplan.files.Write("run.json", kReport);
  podplan.files.Write("server.log",
                      "INFO non-default args: {'tensor_parallel_size': 2, 'max_num_seqs': 4}\n"
                      "INFO Available KV cache memory: 40.00 GiB\n");
  const Value answer = podplan.Json("explain run.json server.log --system hgx-h100 --tp 8");
  const Value& run = answer["runs"][0];
  EXPECT_EQ(run["model"], "Qwen/Qwen3-32B");
  EXPECT_EQ(run["flags"]["weights"], "fp8");
  EXPECT_EQ(run["flags"]["max-seqs"], "4");
  EXPECT_EQ(run["predicted"]["split"], "1 × TP2");
  EXPECT_EQ(answer["warnings"][0], "--tp 8 is not used for run.json, which records 2.");
}

// 64 users' worth of requests, at 2,560 tokens a second.
const std::string kTrtllmReport =
    "Number of requests: 640\nNumber of concurrent requests: 63.9\nAverage Input Length (tokens): 200\n"
    "Average Output Length (tokens): 500\nTotal Output Throughput (tokens/sec): 2560\n";
const std::string kTrtllmJob = "--model meta-llama/Llama-3.1-8B --system hgx-h100 --tp 1";

TEST(Explain, SaysHowItInferredTheLoadOnlyIfItDid) {
  EXPECT_EQ(Explained(kTrtllmReport, kTrtllmJob)["runs"][0]["notes"].items().size(), 1);
  for (const char* load : {" --concurrency 64", " --rate 5"}) {
    EXPECT_TRUE(Explained(kTrtllmReport, kTrtllmJob + load)["runs"][0]["notes"].items().empty()) << load;
  }
}

TEST(Explain, BlamesNoClientForABenchmarkThatHasNone) {
  const Value sweep = Explained(kTrtllmReport, kTrtllmJob)["sweeps"][0];
  EXPECT_EQ(sweep["verdict"], "slower");
  for (const Value& cause : sweep["causes"].items()) EXPECT_NE(cause["code"].text(), "saturated_client");
}

TEST(Explain, ReadsATableAsASpreadsheetSavesIt) {
  const std::string table = "Input;Output;Concurrency;TPOT (ms)\r\n2000,0;500;8;10,5\r\nTotal;500;8;10,5\r\n";
  const Value runs = Explained(table, kServedJob)["runs"];
  ASSERT_EQ(runs.items().size(), 1);
  EXPECT_EQ(runs[0]["flags"]["input"], "2000");
  EXPECT_DOUBLE_EQ(runs[0]["measured"]["tpot_s"].number(), 0.0105);
}

TEST(Explain, RefusesWhatItCannotRead) {
  test::Podplan podplan;
  podplan.files.Write("notes.txt", "hello\n");
  podplan.files.Write("run.json", kReport);
  podplan.files.Write("server.log", "INFO non-default args: {}\n");
  podplan.files.Write("runs.csv", "concurency,tpot_ms\n8,11\n");
  EXPECT_TRUE(Contains(podplan.Refusal("explain notes.txt"), "trtllm-bench, aiperf, genai-perf or guidellm"));
  EXPECT_TRUE(Contains(podplan.Refusal("explain server.log"), "Give a benchmark's result beside it"));
  EXPECT_TRUE(Contains(podplan.Refusal("explain runs.csv"), "Did you mean 'concurrency'?"));
  EXPECT_TRUE(Contains(podplan.Refusal("explain run.json --seq 4096"), "--seq: does not apply to a serving benchmark"));
  EXPECT_TRUE(Contains(podplan.Refusal("explain run.json --system hgx-h100 --tp 7"), "--tp"));
}

TEST(Serve, PrintsThreeBenchmarksWhoseResultsItWouldCallAsExpected) {
  test::Podplan podplan;
  const Value benchmarks = podplan.Json("serve --concurrency 64 " + kServedJob + test::kServedPins)["benchmarks"];
  ASSERT_EQ(benchmarks.items().size(), 3);
  EXPECT_TRUE(benchmarks[1]["command"].text().ends_with("--num-prompts 640 --max-concurrency 64"));
  const std::string table = fmt::format("concurrency,requests,input,output,tpot_s,ttft_s\n64,640,2000,500,{},{}\n",
                                        benchmarks[1]["tpot_s"].number(), benchmarks[1]["ttft_s"].number());
  EXPECT_NEAR(Explained(table, kServedJob)["runs"][0]["checks"][0]["slowdown"].number(), 1, 0.01);
}

}  // namespace
}  // namespace podplan
