// Loading nccl-tests runs for the commands that take them.
#pragma once

#include <string>
#include <vector>

#include "commands/command.h"
#include "diagnose/fleet/probe.h"
#include "hardware/system.h"

namespace podplan::commands {

// The runs in files, in folders and their subfolders, and on standard input ("-"), in order. A file without test output
// is skipped with a warning; if they all are, or a named one cannot be opened, it throws InputError.
std::vector<diagnose::Run> LoadRuns(const std::vector<std::string>& paths, const Context& context,
                                    std::vector<std::string>& warnings);

// The same with the tests of NICs and of copies.
diagnose::LinkTests LoadLinkTests(const std::vector<std::string>& paths, const Context& context,
                                  std::vector<std::string>& warnings);

void WarnOfOtherGpus(const std::vector<diagnose::Run>& runs, const hardware::System& system,
                     std::vector<std::string>& warnings);

}  // namespace podplan::commands
