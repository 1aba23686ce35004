// Serving benchmarks' results, training logs and engines' start-up logs. docs/explain.md lists the forms.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "io/lines.h"
#include "io/results/recorded_run.h"

namespace podplan::io {

inline constexpr std::string_view kResultForms =
    "the output of vllm bench serve, sglang.bench_serving, trtllm-bench, aiperf, genai-perf or guidellm, as text, "
    "JSON, JSONL or CSV; a Megatron-LM, NeMo, MLPerf or torchtitan log; or the start-up log of vLLM, SGLang or "
    "TensorRT-LLM";

// Streams `lines` in bounded memory. The result is empty for a file of no known form. A run that follows an engine's
// start in the same file has its settings. Throws InputError for a file that is not text, or is a damaged result.
// `progress`, if there is one, is told now and then how much of a log has been read.
Results ReadResults(LineReader& lines, const std::string& file, const std::function<void(Bytes)>& progress = {});

}  // namespace podplan::io
