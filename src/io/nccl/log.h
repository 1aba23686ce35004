// Reads the output of nccl-tests and rccl-tests: the text that they print, or the JSON file of their -J option.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "diagnose/nccl/run.h"

namespace podplan::io {

// Every run in `in`, in order; at least one. Text is streamed: memory grows with the rows, ranks and runs, never with
// other lines. Throws InputError at `name` past the limits on those, and with the reason if there is no test output.
std::vector<diagnose::Run> ReadNcclLog(std::istream& in, const std::string& name);

}  // namespace podplan::io
