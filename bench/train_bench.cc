// The training search, and whole answers.
#include <benchmark/benchmark.h>

#include "base/text.h"
#include "commands/run.h"
#include "io/data.h"
#include "io/model/model_source.h"
#include "io/system/system_file.h"
#include "plan/training/best_plan.h"

namespace podplan {
namespace {

constexpr const char* kLlama405b = "meta-llama/Llama-3.1-405B";
constexpr const char* kDeepSeekV3 = "deepseek-ai/DeepSeek-V3";

// On 16,384 GPUs. Every iteration starts with nothing remembered.
void Search(benchmark::State& state, const std::string& model, const std::string& preset,
            const training::TrainingJob& job) {
  const plan::TrainingQuestion question{.model = io::PresetModel(model),
                                        .job = job,
                                        .constants = &io::Calibration("training"),
                                        .collective_constants = &io::Calibration("collective")};
  const hardware::System system = io::LoadSystem(preset, {}, io::MemoryFiles());
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(BestPlan(question, system, 16384));
}
BENCHMARK_CAPTURE(Search, llama_405b, kLlama405b, "hgx-h100", {.seq = 8192, .global_batch = 2048})
    ->MeasureProcessCPUTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Search, deepseek_v3, kDeepSeekV3, "gb200-nvl72", {.seq = 4096, .global_batch = 15360})
    ->MeasureProcessCPUTime()
    ->Unit(benchmark::kMillisecond);

// With gates, rivals, and a search for each change of hardware, for `sizes` sizes up to `gpus`.
void Answer(benchmark::State& state, const std::string& model, int batch, int gpus, int sizes) {
  std::vector<std::string> list;
  for (int size = 1; size <= sizes; ++size) list.push_back(std::to_string(gpus / sizes * size));
  io::MemoryFiles files;
  const commands::Request request{"train",
                                  {{"model", model},
                                   {"system", "hgx-h100"},
                                   {"gpus", Join(list, ",")},
                                   {"seq", "8192"},
                                   {"global-batch", std::to_string(batch)},
                                   {"tokens", "15T"}}};
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(commands::Run(request, {files}));
}
BENCHMARK_CAPTURE(Answer, llama_70b, "meta-llama/Llama-3.1-70B", 512, 256, 1)
    ->MeasureProcessCPUTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Answer, llama_405b, kLlama405b, 2048, 16384, 1)
    ->MeasureProcessCPUTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Answer, llama_405b_64_sizes, kLlama405b, 2048, 16384, 64)
    ->MeasureProcessCPUTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Answer, deepseek_v3_64_sizes, kDeepSeekV3, 15360, 16384, 64)
    ->MeasureProcessCPUTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace podplan
