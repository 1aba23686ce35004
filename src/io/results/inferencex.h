// The rows that InferenceX makes of a benchmark's result: its figures in seconds and for one GPU, beside the
// deployment.
#pragma once

#include <cstdint>
#include <string>

#include "base/value.h"
#include "io/results/recorded_run.h"

namespace podplan::io {

bool IsInferenceXRow(const Value& tree);

void AddInferenceXRow(const Value& tree, const std::string& file, std::int64_t line, Results& results);

}  // namespace podplan::io
