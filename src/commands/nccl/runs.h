// Loading nccl-tests runs for the commands that take them.
#pragma once

#include <string>
#include <vector>

#include "commands/command.h"
#include "diagnose/nccl/run.h"

namespace podplan::commands {

// The runs in files, in folders and their subfolders, and on standard input ("-"), in order; never none. A named file
// or a whole folder without test output throws InputError. Such files in a folder are skipped with a warning.
std::vector<diagnose::Run> LoadRuns(const std::vector<std::string>& paths, const Context& context,
                                    std::vector<std::string>& warnings);

}  // namespace podplan::commands
