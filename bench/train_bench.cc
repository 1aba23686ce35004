// The training search: candidates priced in a CPU-second, and whole answers.
#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include "commands/run.h"
#include "io/data.h"
#include "io/model/model_source.h"
#include "io/system/system_file.h"
#include "plan/training/search.h"

namespace podplan {
namespace {

// Every iteration enumerates afresh and starts with nothing remembered.
void Search(benchmark::State& state, const std::string& name, const training::TrainingJob& job) {
  const model::Model model = io::PresetModel(name);
  const hardware::System system = io::LoadSystem("hgx-h100", {}, io::MemoryFiles());
  const training::Setting setting{model, system, job, &io::Calibration("training"), &io::Calibration("collective")};
  double candidates = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const plan::TrainingSpace space = plan::Enumerate(setting, {});
    benchmark::DoNotOptimize(plan::Rank(setting, space));
    candidates += space.size;
  }
  state.counters["candidates"] = {candidates, benchmark::Counter::kAvgIterations};
  state.counters["per_cpu_second"] = {candidates, benchmark::Counter::kIsRate};
}
BENCHMARK_CAPTURE(Search, llama_405b, "meta-llama/Llama-3.1-405B", {.gpus = 16384, .seq = 8192, .global_batch = 2048})
    ->MeasureProcessCPUTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Search, deepseek_v3, "deepseek-ai/DeepSeek-V3", {.gpus = 2048, .seq = 4096, .global_batch = 15360})
    ->MeasureProcessCPUTime()
    ->Unit(benchmark::kMillisecond);

// With gates, rivals, and a search for each change of hardware.
void Answer405b(benchmark::State& state) {
  io::MemoryFiles files;
  const commands::Request request{"train",
                                  {{"model", "meta-llama/Llama-3.1-405B"},
                                   {"system", "hgx-h100"},
                                   {"gpus", "16384"},
                                   {"seq", "8192"},
                                   {"global-batch", "2048"}}};
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(commands::Run(request, {files}));
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_mib"] = static_cast<double>(usage.ru_maxrss) / 1024;
}
BENCHMARK(Answer405b)->MeasureProcessCPUTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace podplan
