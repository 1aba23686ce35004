#pragma once

#include "io/results/printed.h"
#include "io/results/recorded_run.h"

namespace podplan::io {

// From the arguments of vLLM, SGLang or TensorRT-LLM, under their own names.
RecordedJob JobOfEngine(const Settings& settings);

}  // namespace podplan::io
