#pragma once

#include <string>

#include "io/lines.h"
#include "io/results/recorded_run.h"

namespace podplan::io {

// The CSV of aiperf, guidellm or `vllm bench sweep`. Returns false, and reads nothing, if the file starts otherwise.
bool ReadBenchmarkCsv(LineReader& lines, const std::string& file, Results& results);

}  // namespace podplan::io
