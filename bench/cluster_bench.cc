// The whole of `podplan cluster`, with its front, its domain steps and its flips.
#include <benchmark/benchmark.h>

#include "commands/run.h"

namespace podplan {
namespace {

constexpr const char* kPrices = R"(format: 1
switches: {quantum-2: {price: 30000}, tomahawk-5-400g: {price: 45000}}
cables: {optical-400g: {price: 1500}}
)";

constexpr const char* kJobs = R"(jobs:
  - {weight: 4, model: Qwen/Qwen3-235B-A22B, global-batch: 8192, tokens: 15T}
  - {weight: 3, model: deepseek-ai/DeepSeek-V3, engine: sglang, tpot: 50ms}
  - {weight: 1, model: Qwen/Qwen3-32B, input: 4000, tpot: 30ms}
)";

// The budget buys 16,384 of the cheapest GPU, and about half as many of the dearest.
void FourSystemsAndThreeJobs(benchmark::State& state) {
  io::MemoryFiles files;
  files.Write("parts.yaml", kPrices);
  files.Write("jobs.yaml", kJobs);
  const commands::Request request{"cluster",
                                  {{"budget", "600M"},
                                   {"gpus", "16384"},
                                   {"system", "hgx-h100,hgx-h200,hgx-b200,gb200-nvl72"},
                                   {"gpu-price", "27000,32000,48000,55000"},
                                   {"catalogue", "parts.yaml"},
                                   {"jobs", "jobs.yaml"}}};
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(commands::Run(request, {files}));
}
BENCHMARK(FourSystemsAndThreeJobs)->MeasureProcessCPUTime()->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace podplan
