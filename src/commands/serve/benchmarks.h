// The commands that would confirm `serve`'s first plan, in JSON and in the report.
#pragma once

#include "commands/serve/result.h"

namespace podplan::commands {

Value BenchmarksJson(const ServeResult& result);
void AddBenchmarks(report::Document& document, const ServeResult& result, bool as_detail);

}  // namespace podplan::commands
