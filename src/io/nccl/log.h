// Reads what tests of links print: nccl-tests and rccl-tests (as text, or the JSON of -J), hccl_test, perftest and
// nvbandwidth.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "diagnose/fleet/probe.h"

namespace podplan::io {

// Every test in `in`, in order; at least one. Text is streamed: memory grows with the rows, ranks and runs, never with
// other lines. Throws InputError at `name` past the limits on those, and with the reason if there is no test output.
diagnose::LinkTests ReadLinkTests(std::istream& in, const std::string& name);

// The same for a file that must hold runs of a collective.
std::vector<diagnose::Run> ReadNcclLog(std::istream& in, const std::string& name);

}  // namespace podplan::io
