// Every sample is made up, in the layout of the tool's own source.
#include "io/results/results.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <sstream>

#include "support/errors.h"
#include "support/results.h"

namespace podplan::io {
namespace {

using test::ResultsIn;

const explain::ServingMeasurement& Served(const RecordedRun& run) {
  return std::get<explain::ServingMeasurement>(run.measured);
}
const explain::TrainingMeasurement& Trained(const RecordedRun& run) {
  return std::get<explain::TrainingMeasurement>(run.measured);
}

// Every serving sample measures 250 ms to the first token, 20 ms a token and 1,500 output tokens a second.
RecordedRun ExpectUsualFigures(const std::string& text, std::size_t runs = 1) {
  const Results results = ResultsIn(text);
  EXPECT_EQ(results.runs.size(), runs);
  for (const RecordedRun& run : results.runs) {
    EXPECT_DOUBLE_EQ(Served(run).ttft.mean.value_or(Seconds()).value(), 0.25);
    EXPECT_DOUBLE_EQ(Served(run).tpot.mean.value_or(Seconds()).value(), 0.02);
    EXPECT_EQ(Served(run).tokens_per_s, 1500);
  }
  return results.runs.empty() ? RecordedRun() : results.runs.back();
}

std::string WithPrefix(const std::string& text, const std::string& prefix) {
  std::istringstream in(text);
  std::string prefixed;
  for (std::string line; std::getline(in, line);) prefixed.append(prefix).append(line).append("\r\n");
  return prefixed;
}

const std::string kVllmReport =
    R"(Namespace(subparser='bench', num_prompts=100, model='/models/Qwen3-32B', backend='openai', request_rate=inf, max_concurrency=32)
Traffic request rate: inf
Maximum request concurrency: 32
============ Serving Benchmark Result ============
Successful requests:                     96
Maximum request concurrency:             32
Benchmark duration (s):                  32.00
Total input tokens:                      192000
Total generated tokens:                  48000
Output token throughput (tok/s):         1500.00
Peak output token throughput (tok/s):    1900.00
Total Token throughput (tok/s):          7500.00
---------------Time to First Token----------------
Mean TTFT (ms):                          250.00
Mean TPOT (ms):                          20.00
Mean ITL (ms):                           20.10
==================================================
)";

TEST(BenchServe, ReadsSeveralReportsBehindAnyPrefix) {
  const std::string reports = kVllmReport + "Concurrency: 64\n" + kVllmReport;
  for (const std::string prefix : {"", "  3: ", "\x1b[36m(bench pid=7)\x1b[0m 2026-01-02T03:04:05Z "}) {
    const RecordedRun run = ExpectUsualFigures(WithPrefix(reports, prefix), 2);
    EXPECT_EQ(run.job.model, "/models/Qwen3-32B");
    EXPECT_EQ(run.job.stated, (Flags{{"concurrency", "32"}, {"input", "2000"}, {"output", "500"}, {"requests", "96"}}));
    EXPECT_EQ(Served(run).failed, 4);
    EXPECT_NEAR(*Served(run).open, 3 * (0.25 + 499 * 0.02), 1e-9);  // Three requests a second, by Little's law.
  }
}

TEST(BenchServe, TakesTheRateOrTheCapByWhichHeldTheLoad) {
  const auto load = [](int cap) {
    const Flags flags = ResultsIn(fmt::format(R"({{"request_rate": 10, "max_concurrency": {}, "completed": 96,
        "total_output_tokens": 48000, "output_throughput": 1500, "mean_ttft_ms": 250, "mean_tpot_ms": 20}})",
                                              cap))
                            .runs.at(0)
                            .job.stated;
    return flags.contains("rate") ? "rate " + flags.at("rate") : "users " + flags.at("concurrency");
  };
  EXPECT_EQ(load(32), "users 32");
  EXPECT_EQ(load(256), "rate 10");
}

TEST(BenchServe, ReadsJsonLinesWithInfinityAndTheServersOwnSettings) {
  const std::string line =
      R"({"backend": "sglang", "request_rate": Infinity, "max_concurrency": null, "completed": 96, )"
      R"("server_info": {"model_path": "m", "tp_size": 8, "dp_size": 4, "enable_dp_attention": true, "ep_size": 8, )"
      R"("mem_fraction_static": 0.8, "max_running_requests": 256, "disable_cuda_graph": true}, "output_throughput": 1500, )"
      R"("generated_texts": ["] \" }"], "itls": [[0.1], [0.2]], "mean_ttft_ms": 250, "mean_tpot_ms": 20})"
      "\n";
  const Flags flags = ExpectUsualFigures(line + line, 2).job.stated;
  for (const auto& [flag, value] : Flags{{"engine", "sglang"},
                                         {"tp", "2"},
                                         {"attention-dp", "4"},
                                         {"ep", "8"},
                                         {"max-seqs", "64"},
                                         {"cuda-graphs", "off"},
                                         {"concurrency", "96"}}) {
    EXPECT_EQ(flags.at(flag), value) << flag;
  }
  EXPECT_EQ(test::ErrorOf([&] { ResultsIn(line + line.substr(0, 99)); }),
            "run.log:2: is cut short: its JSON does not close. Give the whole file.");
}

TEST(BenchServe, ReadsASweepsTableWithDecimalCommas) {
  const RecordedRun run = ExpectUsualFigures(
      "max_num_seqs;completed;output_throughput;mean_ttft_ms;mean_tpot_ms\n8;96;1500,0;250,0;20,0\n");
  EXPECT_EQ(run.job.stated.at("max-seqs"), "8");
}

TEST(BenchServe, WarnsOfARunInWhichEveryRequestFailed) {
  const Results results =
      ResultsIn("Successful requests: 0\nOutput token throughput (tok/s): 0.00\nMean TTFT (ms): 0.00\n");
  EXPECT_TRUE(results.runs.empty());
  EXPECT_EQ(results.warnings, std::vector<std::string>{"In the run at run.log:1, no request succeeded."});
}

TEST(BenchServe, ReadsAUnitAfterItsValueButNoScriptsSummary) {
  const std::string report =
      "Successful requests: 96\nBenchmark duration: 32.0 s\nInput token throughput: 6000.00 tokens/s\n"
      "Output token throughput: 1500.00 tokens/s\nMean TTFT: 250.00 ms\nMean TPOT: 20.00 ms\nP99 TPOT: 0.5 s\n";
  EXPECT_EQ(Served(ExpectUsualFigures(report + report, 2)).tpot.p99, std::nullopt);
  ExpectUsualFigures("Mean TTFT: 9 ms\n" + kVllmReport + "Mean TTFT: 9 ms\n");
}

TEST(TrtllmBench, CountsOnlyOutputTokens) {
  const RecordedRun run = ExpectUsualFigures(R"(= PYTORCH BACKEND
Model:			nvidia/Llama-3.3-70B-Instruct-FP8
KV Cache Dtype:		FP8
Quantization:		QuantAlgo.FP8
= REQUEST DETAILS
Number of requests:             300
Number of concurrent requests:  30.6900
Average Input Length (tokens):  2000.0000
Average Output Length (tokens): 500.0000
= WORLD + RUNTIME INFORMATION
TP Size:                4
EP Size:                None
KV Memory Percentage:   95.00%
= PERFORMANCE OVERVIEW
Total Output Throughput (tokens/sec):             1500.0000
Total Token Throughput (tokens/sec):              7500.0000
Per GPU Output Throughput (tps/gpu):              375.0000
Average time-to-first-token [TTFT] (ms):          250.0000
Average time-per-output-token [TPOT] (ms):        20.0000
[TTFT] P99    : 900.0000
)");
  EXPECT_EQ(Served(run).ttft.p99, Seconds(0.9));
  EXPECT_EQ(run.job.stated.at("tp"), "4");
  EXPECT_EQ(run.job.stated.at("memory-share"), "0.95");
  EXPECT_EQ(run.job.inferred, (Flags{{"concurrency", "31"}, {"weights", "fp8"}}));

  EXPECT_EQ(ExpectUsualFigures(R"({"engine": {"model": "m", "model_path": "None"}, "world_info": {"tp_size": 2},
      "performance": {"system_output_throughput_tok_s": 1500, "system_total_throughput_tok_s": 7500},
      "streaming_metrics": {"avg_ttft_ms": 250, "avg_tpot_ms": 20}})")
                .job.stated.at("tp"),
            "2");
}

TEST(TrtllmBench, TakesItsKvPercentageInEitherScale) {
  for (const std::string share : {"0.85", "85.0"}) {
    const Results results = ResultsIn(R"({"performance": {"system_output_throughput_tok_s": 1500},
        "world_info": {"kv_cache_percentage": )" +
                                      share + "}}");
    EXPECT_EQ(results.runs.at(0).job.stated.at("memory-share"), "0.85");
  }
}

TEST(TrtllmBench, ReadsLatencyReportsThatGiveNoOutputThroughput) {
  const auto report = [](int tp) {
    return fmt::format(
        "Model: m{0}\nTP Size: {0}\nNumber of requests: 10\nAverage Output Length (tokens): 200.0\n"
        "Average request latency (ms): 4000\nRequest Throughput (req/sec): 0.25\n"
        "Total Token Throughput (tokens/sec): 99\nTotal Latency (ms): 40000\nAverage inter-token latency (ms): 20\n",
        tp);
  };
  const Results results = ResultsIn(report(2) + report(4));
  ASSERT_EQ(results.runs.size(), 2);
  const RecordedRun& second = results.runs[1];
  EXPECT_DOUBLE_EQ(Served(second).tokens_per_s.value_or(0), 10 * 200 / 40.0);
  EXPECT_EQ(second.job.model, "m4");
  EXPECT_EQ(second.job.stated.at("tp"), "4");
  EXPECT_EQ(second.job.stated.at("requests"), "10");
  EXPECT_EQ(second.job.inferred.at("concurrency"), "1");
}

TEST(TrtllmBench, TellsTwoRequestsAUserFromOneBurst) {
  const auto users = [](double open, double output, double ttft_ms = 100) {
    const std::string report = fmt::format(
        "Number of requests: 40\nNumber of concurrent requests: {}\nAverage Output Length (tokens): {}\n"
        "Average request latency (ms): 5000\nAverage time-to-first-token [TTFT] (ms): {}\n",
        open, output, ttft_ms);
    return ResultsIn(report).runs.at(0).job.inferred.at("concurrency");
  };
  EXPECT_EQ(users(19.98, 100), "20");
  EXPECT_EQ(users(30, 100), "40");           // Served in two waves.
  EXPECT_EQ(users(19.98, 100.5), "40");      // Short replies leave early.
  EXPECT_EQ(users(19.98, 100, 4700), "40");  // Served one by one.
}

TEST(Aiperf, ReadsGenaiPerfsThroughputUnderItsBox) {
  const std::string console = R"(┃                Statistic ┃         avg ┃
┡━━━━━━━━━━━━━━━━━━━━━━━━━━╇━━━━━━━━━━━━━┩
│ Time to first token (ns) │ 250,000,000 │
│ Inter token latency (ns) │  20,000,000 │
│         Num output token │         500 │
│          Num input token │       2,000 │
└──────────────────────────┴─────────────┘
Output token throughput (per sec): 1500.00
Request throughput (per sec): 3.00
)";
  EXPECT_EQ(ExpectUsualFigures(console + WithPrefix(console, "0: "), 2).job.stated,
            (Flags{{"input", "2000"}, {"output", "500"}}));
}

TEST(Aiperf, SkipsGenaiPerfsTelemetry) {
  const std::string csv =
      "Metric,avg\nTime To First Token (ms),250\nInter Token Latency (ms),20\n\n"
      "Metric,Value\nOutput Token Throughput (per sec),1500\n\nMetric,GPU,avg\nGPU Power Usage (W),gpu0,400\n\n";
  ExpectUsualFigures(csv + csv, 2);
}

TEST(Aiperf, TakesItsInterTokenLatencyForTpotInEveryForm) {
  EXPECT_EQ(Served(ExpectUsualFigures(
                       "Metric,avg,p99\nTime to First Token (ms),250.00,900.00\nInter Token Latency (ms),20.00,25.00\n"
                       "\nMetric,Value\nOutput Token Throughput (tokens/sec),\"1,500.00\"\nError Request Count,3.00\n"
                       "\nEndpoint,GPU_Index,GPU_Name,Metric,avg\nlocalhost,0,H100,Power (W),500\n"))
                .failed,
            3);
  EXPECT_EQ(ExpectUsualFigures(
                R"({"request_latency": {"unit": "ms", "avg": 9}, "time_to_first_token": {"unit": "ns", "avg": 2.5e8},
      "inter_token_latency": {"unit": "ms", "avg": 20}, "output_token_throughput": {"unit": "tokens/sec", "avg": 1500},
      "telemetry_data": {"gpu_0": {"gpu_name": "NVIDIA H200"}}})")
                .job.gpu,
            "NVIDIA H200");
  const std::string console = R"(            NVIDIA AIPerf | LLM Metrics
┏━━━━━━━━━━━━━━━━━━━━━━━━━┳━━━━━━━━━━┳━━━━━━━━┓
┃                  Metric ┃      avg ┃    p99 ┃
┡━━━━━━━━━━━━━━━━━━━━━━━━━╇━━━━━━━━━━╇━━━━━━━━┩
│     Time to First Token │   250.00 │ 1,23… │
│                    (ms) │          │        │
│ Inter Token Latency (ms)│    20.0… │  25.00 │
│ Output Token Throughput │    50.00 │  60.00 │
│   Per User (tokens/sec) │          │        │
│ Output Token Throughput │ 1,500.00 │    N/A │
│            (tokens/sec) │          │        │
└─────────────────────────┴──────────┴────────┘
)";
  EXPECT_EQ(Served(ExpectUsualFigures(console + WithPrefix(console, "job | "), 2)).ttft.p99, std::nullopt);
}

TEST(Guidellm, TakesItsItlForTpotInEveryForm) {
  const std::string metrics = R"("request_latency": {}, "time_to_first_token_ms": {"successful": {"mean": 250}},
      "inter_token_latency_ms": {"successful": {"mean": 20}}, "time_per_output_token_ms": {"successful": {"mean": 20.5}},
      "output_tokens_per_second": {"successful": {"mean": 1500}, "total": {"mean": 1600}})";
  const std::string json =
      R"({"benchmarks": [{"config": {"strategy": {"type_": "constant", "rate": 3}}, "metrics": {)" + metrics + "}}]}";
  EXPECT_EQ(ExpectUsualFigures(json).job.stated, (Flags{{"rate", "3"}, {"arrivals", "constant"}}));

  ExpectUsualFigures(
      "Name,Successful Request latency mean,Successful Time to first token ms mean,Successful Inter token "
      "latency ms mean,Successful Output tokens per second mean\nsynchronous,10.2,250,20,1500\n");
  EXPECT_EQ(ExpectUsualFigures("Run Info,Time to First Token,Inter Token Latency,Token Throughput\n"
                               "Backend,Successful ms,Successful ms,Successful Output Tokens/Sec\n,Mean,Mean,Mean\n"
                               "\"{\"\"model\"\": \"\"m\"\"}\",250,20,1500\n")
                .job.model,
            "m");

  const std::string console = R"(Benchmarks Stats:
==================================================================
Metadata     | Out Tok/sec| TTFT (ms)    || ITL (ms)    || TPOT (ms)
    Benchmark|        mean|  mean| median| mean|  median|      mean
-------------|------------|------|-------|-----|--------|----------
  synchronous|      1500.0| 250.0|  240.0| 20.0|    19.9|      20.5
concurrent@32|      1500.0| 250.0|  240.0| 20.0|    19.9|      20.5
==================================================================
)";
  EXPECT_EQ(ExpectUsualFigures(console + console, 4).job.stated.at("concurrency"), "32");
  ExpectUsualFigures(R"(|============|=============|======|======|
| Benchmark  | TTFT              || ITL  |
| Strategy   | ms                || ms   |
|            | Mean        | Mdn  | Mean |
|------------|-------------|------|------|
| concurrent | 250.0 ± 9.1 | 240  | 20.0 |
|============|=============|======|======|
| Benchmark  | Input Tokens | Output Tokens |
| Strategy   | Per Sec      | Per Sec       |
|            | Mean                        ||
|------------|--------------|---------------|
| concurrent | 6000.0       | 1500.0        |
|============|==============|===============|
)");
}

TEST(Guidellm, TakesAConstantRateFromItsThroughputTable) {
  const Results results = ResultsIn(R"(| Benchmark | Requests             || Output Tokens |
| Strategy  | Per Sec | Concurrency | Per Sec       |
|           | Mean    | Mean        | Mean          |
|-----------|---------|-------------|---------------|
| constant  | 3.0     | 0.7         | 1500.0        |
)");
  EXPECT_EQ(results.runs.at(0).job.stated, (Flags{{"rate", "3"}, {"arrivals", "constant"}}));
}

TEST(Guidellm, RefusesRowsThatDoNotLineUpWithTheHeader) {
  const std::string csv =
      "Run Info,Time to First Token,Inter Token Latency,Token Throughput,Token Throughput\n"
      "Profile,Successful ms,Successful ms,Successful Output Tokens/Sec,Errored Output Tokens/Sec\n"
      ",Mean,Mean,Mean,Mean\n\"a,\nb\",250,20,1500,7\n";
  ExpectUsualFigures(csv + "c,250,20,1500,\n", 2);
  for (const auto& [row, cells] : {std::pair("c,250,20,1500", 4), {"c,250,9,20,1500,7\n", 6}}) {
    const std::string text = csv + row;
    EXPECT_EQ(test::ErrorOf([&] { ResultsIn(text); }),
              fmt::format("run.log:6: has {} cells, and the header 5: before April 2026, guidellm left out the columns "
                          "of a status that none of a run's requests had, so its rows do not line up. Give its "
                          "benchmarks.json.",
                          cells));
  }
}

TEST(EngineLog, GivesItsSettingsToTheRunsThatFollowIt) {
  const std::string start =
      "(APIServer pid=1) INFO 06-15 16:52:16 [utils.py:273] non-default args: {'model_tag': 'org/m', "
      "'tensor_parallel_size': 2, 'data_parallel_size': 4, 'enable_expert_parallel': True, 'max_num_seqs': 64, "
      "'speculative_config': {'method': 'mtp', 'num_speculative_tokens': 2}}\n"
      "INFO [scheduler.py:225] Chunked prefill is enabled with max_num_batched_tokens=2048.\n"
      "(Worker_TP0 pid=9) INFO [gpu_worker.py:298] Available KV cache memory: 37.50 GiB\n"
      "INFO [kv_cache_utils.py:1087] GPU KV cache size: 245,760 tokens\n";
  EXPECT_EQ(ResultsIn(start).starts.size(), 1);
  const RecordedJob job = ExpectUsualFigures(start + kVllmReport).job;
  EXPECT_EQ(job.model, "org/m");
  EXPECT_EQ(job.data_parallel, 4);
  EXPECT_EQ(job.kv_capacity, GiB(37.5));
  EXPECT_EQ(job.kv_tokens, 245'760);
  for (const auto& [flag, value] : Flags{{"engine", "vllm"},
                                         {"tp", "2"},
                                         {"ep", "8"},
                                         {"max-seqs", "64"},
                                         {"chunk-tokens", "2048"},
                                         {"speculate", "mtp"},
                                         {"draft-tokens", "2"}}) {
    EXPECT_EQ(job.stated.at(flag), value) << flag;
  }
  EXPECT_EQ(
      ResultsIn("[2026-01-01 00:00:00] server_args=ServerArgs(model_path='m', tp_size=4, mem_fraction_static=0.85)\n"
                "[TP0] KV Cache is allocated. #tokens: 1000, K size: 10.00 GB, V size: 10.00 GB\n")
          .starts.at(0)
          .job.kv_capacity,
      GiB(20));
}

std::string MegatronStep(int step, double seconds, int batch = 256) {
  return fmt::format("n1:  iteration {:8}/ 100 | elapsed time per iteration (ms): {:.1f} | global batch size: {:5} |\n",
                     step, 1000 * seconds, batch);
}

TEST(TrainingLog, ReadsMegatronsArgumentsAndLeavesOutTheWarmUp) {
  std::string log = "n0: using world size: 16, data-parallel-size: 4\n";
  for (const auto& [name, value] : Flags{{"tensor_model_parallel_size", "4"},
                                         {"pipeline_model_parallel_size", "1"},
                                         {"fp8", "hybrid"},
                                         {"seq_length", "4096"},
                                         {"retriever_seq_length", "256"},
                                         {"recompute_granularity", "None"},
                                         {"num_layers", "8"},
                                         {"hidden_size", "1024"},
                                         {"num_attention_heads", "16"},
                                         {"ffn_hidden_size", "4096"},
                                         {"swiglu", "True"},
                                         {"group_query_attention", "False"},
                                         {"num_query_groups", "1"},
                                         {"padded_vocab_size", "32000"}}) {
    log += fmt::format("n0:   {} .............. {}\n", name, value);
  }
  for (int step = 1; step <= 20; ++step)
    log += MegatronStep(step, step == 1 ? 30 : step == 2 ? 5 : step == 12 ? 11 : 2);
  const RecordedRun run = ResultsIn(log).runs.at(0);
  EXPECT_EQ(Trained(run).step, Seconds(2));
  EXPECT_DOUBLE_EQ(Trained(run).mean_over_median, (17 * 2 + 11) / 18.0 / 2);
  EXPECT_EQ(run.job.shape->kv_heads, 16);
  for (const auto& [flag, value] : Flags{{"gpus", "16"},
                                         {"tp", "4"},
                                         {"seq", "4096"},
                                         {"precision", "fp8"},
                                         {"recompute", "none"},
                                         {"global-batch", "256"}}) {
    EXPECT_EQ(run.job.stated.at(flag), value) << flag;
  }
  EXPECT_EQ(ResultsIn(log + log).runs.size(), 2);
}

TEST(TrainingLog, SeesByTheClockThePausesThatMegatronLeavesOut) {
  std::string log;
  for (int step = 1; step <= 11; ++step) {
    if (step == 7) log += "saving checkpoint at iteration 6\n";
    log += fmt::format(" [2026-05-21 21:{:02}:00.25] iteration {}/ 100 | elapsed time per iteration (ms): 60000.0 |\n",
                       step + (step > 6 ? 5 : 0), step);
  }
  const explain::TrainingMeasurement measured = Trained(ResultsIn(log).runs.at(0));
  EXPECT_DOUBLE_EQ(measured.mean_over_median, 1.5);
  EXPECT_EQ(measured.saves, 1);
}

TEST(TrainingLog, KeepsOnlyTheLastSizeOfAGrowingBatchAndStaysExactOnALongLog) {
  std::string log;
  for (int step = 1; step <= 40'000; ++step) log += MegatronStep(step, step < 50 ? 1 : 2, step < 50 ? 128 : 256);
  const RecordedRun run = ResultsIn(log).runs.at(0);
  EXPECT_EQ(Trained(run).step, Seconds(2));
  EXPECT_EQ(Trained(run).steps, 39'950);
  EXPECT_LE(Trained(run).series.size(), 400);
}

TEST(TrainingLog, CountsEachOfTorchtitansStepsOnceWhateverRanksPrintIt) {
  std::string log =
      "[rank0]: INFO - Building 2-D device mesh with ['dp_shard', 'tp'], [8, 2]\n"
      "INFO - Building llama3 8B with TransformerModelArgs(dim=4096)\nINFO - CUDA capacity: NVIDIA H200 with 139.81GiB "
      "memory\n"
      "INFO - Trainer is initialized with local batch size 2, global batch size 16, gradient accumulation steps 1, "
      "sequence length 8192, total steps 9\n";
  for (const auto& [step, rate] :
       {std::pair(1, "312"), {1, "311"}, {10, "6,000"}, {10, "6,001"}, {20, "7,000"}, {30, "8,000"}}) {
    log += fmt::format("3: INFO - \x1b[31mstep: {:2}  \x1b[32mloss: 3.4  \x1b[34mtps: {}  \x1b[35mmfu: 39%\x1b[39m\n",
                       step, rate);
  }
  const RecordedRun run = ResultsIn(log + "INFO - validate step: 40  loss: 3.1  tps: 30,000\n").runs.at(0);
  EXPECT_DOUBLE_EQ(*Trained(run).gpu_tokens_per_s, 7000);
  EXPECT_EQ(run.job.model, "Llama-3.1-8B");
  EXPECT_EQ(run.job.gpu, "NVIDIA H200");
  EXPECT_EQ(run.job.stated.at("gpus"), "16");
  EXPECT_EQ(run.job.stated.at("seq"), "8192");
}

TEST(TrainingLog, ReadsNemoAndMlperfButNoValidationStep) {
  const auto step = [](const std::string& line) {
    std::string log;
    for (int number = 0; number < 3; ++number) log += fmt::format(fmt::runtime(line), number, number == 0 ? 9 : 1.5);
    return Trained(ResultsIn(log).runs.at(0)).step;
  };
  EXPECT_EQ(
      step("Training epoch 0, iteration 0/9 | global_step: {} | train_step_timing in s: {} | consumed_samples: 8\n"),
      Seconds(1.5));
  EXPECT_EQ(step("Epoch 0: 2%| 1/50 [global_step={}.000, train_step_timing in s={}]\r"), Seconds(1.5));
  EXPECT_EQ(
      step(R"( 0: :::MLLOG {{"time_ms": {}, "key": "tracked_stats", "value": {{"train_step_time": {}, "loss": 7}}}})"
           "\n"
           R"( 0: :::MLLOG {{"key": "tracked_stats", "value": {{"validation_step_time": 0.1}}}})"
           "\n"),
      Seconds(1.5));
}

TEST(TrainingLog, ReadsOtherReleasesSpellings) {
  const auto measured = [](const std::string& line) { return Trained(ResultsIn(line).runs.at(0)); };
  EXPECT_EQ(measured("iteration 7/ 9 | elapsed time per iteration (s): 1.50 |\n").step, Seconds(1.5));
  EXPECT_EQ(measured("Step Time : 1.50s GPU utilization: 400.0MODEL_TFLOP/s/GPU\n").step, Seconds(1.5));
  EXPECT_EQ(measured(R"(:::MLLOG {"key": "tracked_stats", "value": {"train_step_timing": 1.5}})").step, Seconds(1.5));
  EXPECT_DOUBLE_EQ(*measured("step: 10  loss: 3.4  wps: 4,000  mfu: 20%\n").gpu_tokens_per_s, 4000);
  EXPECT_EQ(measured("Step Time : 2.00s GPU utilization: 1\n" + MegatronStep(1, 2.004)).step, Seconds(2.004));
  EXPECT_TRUE(ResultsIn("Step Time : 15 ms\n").runs.empty());
}

const std::string kMlperfBatch = ":::MLLOG {\"key\": \"global_batch_size\", \"value\": 64}\n";
const std::string kMlperfSeq = ":::MLLOG {\"key\": \"max_sequence_length\", \"value\": 2048}\n";

// An event every 250 s: 100 steps of 2 s, and then evaluation.
std::string MlperfThroughputs(double throughput, int counted_in_a_step, int events = 3) {
  std::string log;
  for (int event = 1; event <= events; ++event) {
    log += fmt::format(
        R"(:::MLLOG {{"time_ms": {}, "key": "tracked_stats", "value": {{"throughput": {}}}, "metadata": {{"step": {}}}}})"
        "\n",
        250'000 * event, throughput, 100 * counted_in_a_step * event);
  }
  return log;
}

TEST(TrainingLog, FindsTheUnitOfMlperfsThroughputByItsClock) {
  for (const double throughput : {32, 32 * 2048}) {
    for (const int counted : {1, 64, 64 * 2048}) {
      const Results results = ResultsIn(kMlperfBatch + kMlperfSeq + MlperfThroughputs(throughput, counted));
      EXPECT_EQ(Trained(results.runs.at(0)).step, Seconds(2)) << throughput << " " << counted;
    }
  }
  EXPECT_EQ(Trained(ResultsIn(kMlperfBatch + MlperfThroughputs(32, 64, 1)).runs.at(0)).step, Seconds(2));
}

TEST(TrainingLog, SaysWhatALogWithoutStepTimesLacks) {
  const auto lack = [](const std::string& log) {
    const Results results = ResultsIn(log);
    EXPECT_TRUE(results.runs.empty()) << log;
    return results.warnings.at(0);
  };
  EXPECT_EQ(lack("Training epoch 0 | global_step: 1 | reduced_train_loss: 2.5\n"),
            "NeMo's steps have no train_step_timing, so the step time is missing. Add TimingCallback to "
            "the trainer's callbacks.");
  EXPECT_EQ(lack(MlperfThroughputs(32, 64)),
            "MLPerf's throughput gives no step time, because global_batch_size is missing. Give the log "
            "from its start.");
  // Tokens with no sequence length, the same in a lone event, and the samples of one GPU in eight.
  for (const std::string& events :
       {MlperfThroughputs(32 * 2048, 64 * 2048), MlperfThroughputs(32 * 2048, 64, 1), MlperfThroughputs(4, 64)}) {
    EXPECT_EQ(lack(kMlperfBatch + events),
              "MLPerf's throughput may count samples or tokens, and the step time is missing. Give the "
              "whole log, or a CSV with step_s.");
  }
}

TEST(Results, AreEmptyForAFileOfAnotherKind) {
  for (const char* text : {"", "hello\n", R"({"model_type": "llama"})", "a,b\n1,2\n", "# nThread 1 nGpus 1\n"}) {
    EXPECT_TRUE(ResultsIn(text).runs.empty()) << text;
  }
}

}  // namespace
}  // namespace podplan::io
