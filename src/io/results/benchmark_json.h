#pragma once

#include <string>
#include <string_view>

#include "io/lines.h"
#include "io/results/recorded_run.h"

namespace podplan::io {

bool StartsAsJson(std::string_view text);

// One object, an array of them, or several one after another. What tools record of each request is skipped unparsed,
// so memory does not grow with the run.
void ReadBenchmarkJson(LineReader& lines, const std::string& file, Results& results);

}  // namespace podplan::io
