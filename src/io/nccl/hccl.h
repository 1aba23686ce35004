// What Ascend's hccl_test prints: a line of settings, then each size with its time.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "diagnose/nccl/run.h"
#include "io/nccl/unwrap.h"

namespace podplan::io {

// Whether a file that starts like this holds one.
bool IsHcclLog(std::string_view start);

// The table names neither its collective nor its ranks; a command line above it does. Throws InputError at `name`.
std::vector<diagnose::Run> ReadHcclLog(LogLines& lines, const std::string& name);

}  // namespace podplan::io
