// The jobs that results and logs describe. Every sample is made up, in the layout of the tool's own source.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "support/results.h"

namespace podplan::io {
namespace {

using test::ResultsIn;

RecordedJob StartedBy(const std::string& log) { return ResultsIn(log).starts.at(0).job; }
RecordedJob JobIn(const std::string& text) { return ResultsIn(text).runs.at(0).job; }

// An empty value is a flag that must not be there.
void ExpectAmong(const Flags& flags, const Flags& expected) {
  for (const auto& [flag, value] : expected) EXPECT_EQ(flags.contains(flag) ? flags.at(flag) : "", value) << flag;
}

std::string SglangStart(const std::string& more = "") {
  return "[2026-01-01 00:00:00] server_args={'model_path': 'm', 'tp_size': 2, " + more +
         "'mem_fraction_static': 0.8}\n";
}

const std::string kShortReport = "Successful requests: 8\nOutput token throughput (tok/s): 100.00\n";

TEST(EngineLog, SumsThePoolsOfOneOfSglangsRanks) {
  std::string log = SglangStart();
  for (const char* pool : {"Mamba Cache is allocated. conv_state size: 0.50GB, ssm_state size: 3.50GB",
                           "KV Cache is allocated. #tokens: 800, K size: 6.00 GB, V size: 4.00 GB",
                           "KV Cache is allocated. dtype: torch.bfloat16, #tokens: 1000, KV size: 1.00 GB"}) {
    for (const int rank : {1, 0}) log += fmt::format("[2026-01-01 00:00:0{0} TP{0} EP{0}] {1}\n", rank, pool);
  }
  EXPECT_EQ(StartedBy(log).kv_capacity, GiB(15));
}

TEST(EngineLog, ReadsTrtllmsArgumentsAfterItsCache) {
  const auto start = [](int gib, const std::string& drafter, const std::string& graphs) {
    return fmt::format(
        "Allocated 0.50 GiB for max tokens in paged KV cache (50).\n"
        "Allocated {0}.00 GiB for max tokens in paged KV cache ({0}00).\n[TRT-LLM] [I] LLM Args:\n"
        "model=PosixPath('/m') tensor_parallel_size=4 dtype='auto' kv_cache_config=KvCacheConfig(enable_block_reuse="
        "False, free_gpu_memory_fraction=0.7, dtype='fp8') speculative_config={1} max_batch_size=64 "
        "cuda_graph_config={2}\n",
        gib, drafter, graphs);
  };
  const Results results = ResultsIn(
      start(40, "MTPDecodingConfig(max_draft_len=3)", "CudaGraphConfig(max_batch_size=8)") + start(30, "None", "None"));
  const RecordedJob& job = results.starts.at(0).job;
  EXPECT_EQ(job.model, "/m");
  EXPECT_EQ(job.kv_capacity, GiB(40));
  EXPECT_EQ(job.kv_tokens, 4000);
  ExpectAmong(job.stated, {{"tp", "4"},
                           {"kv", "fp8"},
                           {"memory-share", "0.7"},
                           {"prefix-hit", "0"},
                           {"max-seqs", "64"},
                           {"speculate", "mtp"},
                           {"draft-tokens", "3"},
                           {"cuda-graphs", ""}});
  EXPECT_EQ(results.starts.at(1).job.kv_capacity, GiB(30));
  ExpectAmong(results.starts.at(1).job.stated, {{"speculate", "none"}, {"cuda-graphs", "off"}});
  ExpectAmong(StartedBy("[TRT-LLM] [I] LLM Args:\n").stated, {{"tp", ""}});
}

TEST(EngineLog, ReadsDraftersGraphsAndFormats) {
  ExpectAmong(StartedBy(SglangStart("'speculative_algorithm': 'DFLASH', 'speculative_num_draft_tokens': 6, ")).stated,
              {{"speculate", "eagle"}, {"draft-tokens", "5"}});
  ExpectAmong(StartedBy(SglangStart("'speculative_algorithm': None, 'speculative_num_steps': 3, ")).stated,
              {{"speculate", "none"}, {"draft-tokens", ""}});
  ExpectAmong(StartedBy(SglangStart("'quantization': 'w4afp8', ")).inferred, {{"weights", "int4"}});
  ExpectAmong(StartedBy("non-default args: {'tensor_parallel_size': 8, 'decode_context_parallel_size': 2, "
                        "'compilation_config': {'cudagraph_mode': <CUDAGraphMode.NONE: 0>}}\n")
                  .stated,
              {{"cp", "2"}, {"cuda-graphs", "off"}});
}

TEST(EngineLog, JoinsThePoolsOfADisaggregatedDeployment) {
  const std::string prefill =
      SglangStart("'disaggregation_mode': 'prefill', 'pp_size': 2, 'disable_cuda_graph': True, ");
  const std::string decode = SglangStart("'disaggregation_mode': 'decode', ");
  for (const std::string& starts : {prefill + decode, decode + prefill}) {
    ExpectAmong(JobIn(starts + kShortReport).stated,
                {{"mode", "disaggregated"}, {"prefill-pp", "2"}, {"pp", "1"}, {"cuda-graphs", ""}});
  }
}

TEST(BenchServe, TakesNoTtftFromRepliesThatWereNotStreamed) {
  const auto measured = [](const std::string& figures, int output = 500) {
    return std::get<explain::ServingMeasurement>(
        ResultsIn(fmt::format(R"({{"completed": 1, "total_output_tokens": {}, "output_throughput": 100, )"
                              R"("mean_ttft_ms": 5000, {}}})",
                              output, figures))
            .runs.at(0)
            .measured);
  };
  for (const char* figures : {R"("mean_e2el_ms": 5000.02)", R"("mean_tpot_ms": 0)"}) {
    EXPECT_FALSE(measured(figures).ttft.mean || measured(figures).tpot.mean);
    EXPECT_NEAR(measured(figures).latency->value(), 5, 1e-3);
    EXPECT_EQ(measured(figures, 1).ttft.mean, Seconds(5));
  }
}

TEST(BenchServe, TellsAStreamIntervalFromSpeculation) {
  const auto inferred = [](int gap) {
    return JobIn(fmt::format(R"({{"completed": 8, "mean_tpot_ms": 10, "mean_itl_ms": {}}})", gap)).inferred;
  };
  ExpectAmong(inferred(25), {{"speculate", "eagle"}});
  ExpectAmong(inferred(99), {{"speculate", ""}});
}

TEST(BenchServe, TakesATracesRateFromItsThroughput) {
  ExpectAmong(JobIn("Namespace(num_prompts=8, request_rate=inf)\nTraffic request rate: trace\n" + kShortReport +
                    "Request throughput (req/s): 2.50\n")
                  .stated,
              {{"rate", "2.5"}, {"concurrency", ""}});
}

TEST(Aiperf, ReadsTheLoadOfEachReleasesConfig) {
  const auto job = [](const std::string& config) {
    return JobIn(R"({"output_token_throughput": {"unit": "tokens/sec", "avg": 100}, "input_config": {)" + config +
                 "}}");
  };
  const RecordedJob phased =
      job(R"("models": {"items": [{"name": "m"}]}, "phases": [{"name": "warmup", "concurrency": 2},
      {"name": "profiling", "type": "constant", "rate": 3}])");
  EXPECT_EQ(phased.model, "m");
  ExpectAmong(phased.stated, {{"rate", "3"}, {"arrivals", "constant"}, {"concurrency", ""}});
  const RecordedJob flat = job(R"("model": ["m"], "concurrency": 16, "request_rate": null)");
  EXPECT_EQ(flat.model, "m");
  ExpectAmong(flat.stated, {{"concurrency", "16"}});
  ExpectAmong(job(R"("perf_analyzer": {"stimulus": {"request_rate": 5}})").stated,
              {{"rate", "5"}, {"arrivals", "constant"}});
}

TEST(InferenceX, WorksOutTotalsAndLengthsFromItsFiguresForOneGpu) {
  const std::string common =
      R"({"hw": "b200", "conc": 64, "isl": 2048, "osl": 1024, "mean_ttft": 0.5, "mean_tpot": 0.02,
      "mean_e2el": 18.48, "output_tput_per_gpu": 300, "precision": "fp4", )";
  const Results results =
      ResultsIn("[" + common +
                R"("framework": "sglang", "tp": 8, "ep": 8, "dp_attention": "true", "tput_per_gpu": 900},)" + common +
                R"("framework": "dynamo-trt", "disagg": true, "prefill_tp": 2, "prefill_num_workers": 2, "decode_tp": 4,
      "decode_dp_attention": "false", "decode_num_workers": 2, "num_prefill_gpu": 4, "num_decode_gpu": 8,
      "tput_per_gpu": 600}])");
  for (const RecordedRun& run : results.runs) {
    EXPECT_EQ(std::get<explain::ServingMeasurement>(run.measured).tokens_per_s, 2400);
    EXPECT_EQ(std::get<explain::ServingMeasurement>(run.measured).tpot.mean, Seconds(0.02));
    ExpectAmong(run.job.stated, {{"input", "1800"}, {"output", "900"}, {"concurrency", "64"}});
    ExpectAmong(run.job.inferred, {{"weights", "nvfp4"}});
  }
  ExpectAmong(results.runs.at(0).job.stated, {{"engine", "sglang"}, {"tp", "1"}, {"attention-dp", "8"}, {"ep", "8"}});
  ExpectAmong(results.runs.at(1).job.stated,
              {{"engine", "trtllm"}, {"tp", "4"}, {"replicas", "2"}, {"prefill-tp", "2"}, {"prefill-replicas", "2"}});
}

const std::string kTitanStep = "step: 10  loss: 3.4  tps: 4,000  mfu: 20%\n";

TEST(TrainingLog, ReadsTorchtitansLaterStarts) {
  const auto start = [](const std::string& recompute) {
    return "Building device mesh with parallelism: pp=1, dp_shard=8, tp=1\nModel llama3 8B size: 8,000 total "
           "parameters\n"
           "Applied " +
           recompute +
           " activation checkpointing to the model\nSwapped to MXLinear layers\n"
           "Trainer is initialized with 8192 tokens per DP rank, 65536 tokens per train step, gradient accumulation "
           "steps 1, maximum context length 4096, total steps 9\n";
  };
  const Results results = ResultsIn(start("no") + start("FullAC") + kTitanStep + start("SelectiveAC") + kTitanStep);
  EXPECT_EQ(results.runs.at(0).job.model, "Llama-3.1-8B");
  ExpectAmong(
      results.runs.at(0).job.stated,
      {{"recompute", "full"}, {"precision", "fp8"}, {"seq", "4096"}, {"global-batch", "16"}, {"micro-batch", "2"}});
  ExpectAmong(results.runs.at(1).job.stated, {{"recompute", "selective"}});
  ExpectAmong(
      JobIn("Building 3-D device mesh with ['dp_shard_mod_ep', 'dp_shard_in_ep', 'cp'], [2, 4, 2]\n" + kTitanStep)
          .stated,
      {{"gpus", "16"}, {"ep", "8"}});
}

TEST(TrainingLog, ReadsMlperfsAdaptersSplitAndSystem) {
  const auto event = [](const char* key, const char* value) {
    return fmt::format(":::MLLOG {{\"key\": \"{}\", \"value\": {}}}\n", key, value);
  };
  const auto run = [&](const char* batch) {
    return event("init_start", "null") + event("global_batch_size", batch) +
           event("submission_benchmark", "\"llama2_70b_lora\"") + event("submission_platform", "\"MI355X\"") +
           event("lora_rank", "16") + event("tensor_parallelism", "2") +
           event("lowest_numerical_precision_linear", "\"mxfp4\"") + event("tracked_stats", "{\"train_step_time\": 2}");
  };
  const Results results =
      ResultsIn(":::SYSJSON {\"number_of_nodes\":\"3\",\"accelerators_per_node\":\"4\"}\n" + run("8") + run("16"));
  const RecordedJob& job = results.runs.at(0).job;
  EXPECT_EQ(job.model, "Llama-2-70b-hf");
  EXPECT_EQ(job.gpu, "MI355X");
  ExpectAmong(job.stated, {{"lora", "16"}, {"gpus", "12"}, {"tp", "2"}, {"precision", "fp4"}, {"virtual-stages", ""}});
  ExpectAmong(job.inferred, {{"seq", "8192"}});
  ExpectAmong(results.runs.at(1).job.stated, {{"global-batch", "16"}});
}

TEST(TrainingLog, ReadsMegatronsShardingAndExpertsFromItsLastAttempt) {
  const auto start = [](Flags arguments) {
    arguments.insert({{"num_layers", "3"},
                      {"hidden_size", "64"},
                      {"num_attention_heads", "4"},
                      {"ffn_hidden_size", "256"},
                      {"padded_vocab_size", "100"},
                      {"swiglu", "True"},
                      {"num_experts", "8"},
                      {"expert_model_parallel_size", "8"},
                      {"untie_embeddings_and_output_weights", "True"}});
    std::string log = "using world size: 8\n";
    for (const auto& [name, value] : arguments) log += fmt::format("  {} ........ {}\n", name, value);
    return log;
  };
  const std::string step = " iteration 1/ 9 | elapsed time per iteration (ms): 500.0 |\n";
  const RecordedJob job = JobIn(start({{"micro_batch_size", "4"}}) +
                                start({{"micro_batch_size", "1"},
                                       {"use_megatron_fsdp", "True"},
                                       {"data_parallel_sharding_strategy", "optim_grads_params"},
                                       {"grad_reduce_in_bf16", "False"},
                                       {"exp_avg_dtype", "torch.bfloat16"},
                                       {"moe_enable_deepep", "True"},
                                       {"moe_layer_freq", "[1, 1, 1]"}}) +
                                step);
  ExpectAmong(
      job.stated,
      {{"micro-batch", "1"}, {"zero", "3"}, {"gradients", "fp32"}, {"moments", "bf16"}, {"dispatch", "deepep"}});
  EXPECT_TRUE(job.shape);
  EXPECT_FALSE(JobIn(start({{"moe_layer_freq", "[0, 1, 1]"}}) + step).shape);
  EXPECT_FALSE(JobIn(start({{"mtp_num_layers", "1"}}) + step).shape);
}

}  // namespace
}  // namespace podplan::io
