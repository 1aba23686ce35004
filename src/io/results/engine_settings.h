#pragma once

#include "io/results/printed.h"
#include "io/results/recorded_run.h"

namespace podplan::io {

// From the arguments of vLLM, SGLang or TensorRT-LLM, under their own names.
RecordedJob JobOfEngine(const Settings& settings);

// Those of a printed line, with what a nested setting's place or class says.
void AddEngineArguments(std::string_view line, Settings& settings);

// Whether the engine only runs prompts for another. Its job then has only the flags of the prefill pool.
bool IsPrefillPool(const RecordedJob& job);

}  // namespace podplan::io
