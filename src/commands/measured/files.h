// Loading results, logs and tables of runs for the commands that take them.
#pragma once

#include <string>
#include <vector>

#include "commands/command.h"
#include "io/results/recorded_run.h"

namespace podplan::commands {

struct RunFiles {
  std::vector<io::RecordedRun> runs;  // Each serving run has the settings of the start-up log that was given beside it.
  std::vector<std::string> named;     // Paths that were given and hold no run: files, or whole folders.
  std::vector<std::string> found;     // The same for files in folders that do hold runs.
  io::MemoryFiles piped;              // Standard input, under the name "-", where `keep_input` asks for it.
};

// `paths` are files, folders, or "-". Throws InputError for a damaged result, and for a start-up log with no result.
RunFiles LoadRunFiles(const std::vector<std::string>& paths, const Context& context, bool keep_input);

// The runs of one file; none for a file of another kind, and for a start-up log.
io::Results ReadRunFile(std::istream& in, const std::string& name, const Context& context);

}  // namespace podplan::commands
