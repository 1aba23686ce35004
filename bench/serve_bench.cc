// Whole answers of `scale` and `serve`, with their gates, rivals, front and flips.
#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include "commands/run.h"

namespace podplan {
namespace {

// The peak is that of the process so far, so the cases go from the smallest up.
void Answer(benchmark::State& state, const commands::Request& request) {
  io::MemoryFiles files;
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(commands::Run(request, {files}));
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_mib"] = static_cast<double>(usage.ru_maxrss) / 1024;
}

commands::Request DeepSeek(commands::TypedOptions options) {
  options.insert(
      options.end(),
      {{"model", "deepseek-ai/DeepSeek-V3"}, {"input", "4000"}, {"output", "1000"}, {"ttft", "2s"}, {"tpot", "50ms"}});
  return {"serve", options};
}

BENCHMARK_CAPTURE(Answer, scale_qwen3_32b,
                  {"scale", {{"model", "Qwen/Qwen3-32B"}, {"system", "hgx-h100"}, {"context", "131064"}}})
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Answer, serve_deepseek_32_gpus, DeepSeek({{"system", "hgx-h100"}, {"gpus", "32"}}))
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Answer, serve_deepseek_fewest_gpus, DeepSeek({{"system", "hgx-h200"}, {"rate", "50"}}))
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Answer, serve_deepseek_cheapest_of_2048_gpus,
                  DeepSeek({{"system", "hgx-h200"}, {"gpus", "2048"}, {"price", "2"}}))
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Answer, serve_deepseek_fewest_gpus_with_mtp,
                  DeepSeek({{"system", "hgx-h200"}, {"rate", "50"}, {"speculate", "mtp"}}))
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace podplan
