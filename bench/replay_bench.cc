// Whole answers of `serve replay`, from the trace's text: requests of 2,000 tokens in and 500 out, arriving at random.
#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <sys/resource.h>

#include "base/random.h"
#include "commands/run.h"

namespace podplan {
namespace {

// With `shared`, each prompt begins as one of a thousand do.
std::string TraceText(int requests, bool shared) {
  constexpr double kRequestsPerSecond = 20;
  Random random(1);
  std::string text = "arrival_s,input_tokens,output_tokens,hash_ids\n";
  double now = 0;
  for (int request = 0; request < requests; ++request) {
    now += random.Exponential() / kRequestsPerSecond;
    const std::string ids = shared ? fmt::format("{0} {0} {1} {1}", random.Below(1000), 1000 + request) : "";
    text += fmt::format("{:.4f},2000,500,{}\n", now, ids);
  }
  return text;
}

// The peak is that of the process so far, so the cases go from the smallest up.
void Replay(benchmark::State& state, int requests, bool shared, commands::TypedOptions options) {
  io::MemoryFiles files;
  files.Write("trace.csv", TraceText(requests, shared));
  options.insert(options.end(), {{"trace", "trace.csv"}, {"system", "hgx-h200"}});
  for ([[maybe_unused]] auto iteration : state)
    benchmark::DoNotOptimize(commands::Run({"serve replay", options}, {files}));
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_mib"] = static_cast<double>(usage.ru_maxrss) / 1024;
}

const commands::TypedOptions kEightReplicas = {
    {"model", "Qwen/Qwen3-32B"}, {"tp", "2"}, {"pp", "1"}, {"replicas", "8"}};

BENCHMARK_CAPTURE(Replay, 20k_on_8_replicas, 20'000, false, kEightReplicas)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Replay, 20k_search_dense, 20'000, true, {{"model", "Qwen/Qwen3-32B"}, {"ttft-p99", "2s"}})
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Replay, 20k_search_deepseek, 20'000, true, {{"model", "deepseek-ai/DeepSeek-V3"}, {"ttft-p99", "2s"}})
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Replay, 1m_on_8_replicas, 1'000'000, true, kEightReplicas)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace podplan
