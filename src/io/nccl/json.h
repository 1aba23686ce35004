// The file that nccl-tests writes with -J. It holds the whole environment, which may hold secrets: that member is never
// read, and no message quotes the file.
#pragma once

#include <string>
#include <string_view>

#include "diagnose/nccl/transcript.h"

namespace podplan::io {

// Whether a file that starts like this is one.
bool IsNcclJson(std::string_view start);

// Throws InputError at `name`.
diagnose::Transcript ParseNcclJson(std::string_view text, const std::string& name);

}  // namespace podplan::io
