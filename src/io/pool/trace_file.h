// Traces for `pool replay`; docs/pool.md gives the format.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "pool/pool.h"
#include "pool/trace.h"

namespace podplan::io {

// `nodes` holds any that the trace may use without declaring them, and gains those that it declares. Throws InputError
// at a line that cannot be understood; one that merely breaks a rule is left to pool::RemoveViolations.
pool::Trace ParseTrace(std::istream& in, const std::string& name, std::vector<pool::Node>& nodes);

}  // namespace podplan::io
