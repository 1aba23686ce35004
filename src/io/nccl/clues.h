// What NCCL's debug lines, the test's errors and the launcher's messages say about a run.
#pragma once

#include <optional>
#include <string_view>

#include "diagnose/nccl/transcript.h"

namespace podplan::io {

// "PREFIX HOST:PID:TID [DEVICE] NCCL INFO MESSAGE", or the same with WARN.
struct DebugLine {
  std::string_view before;  // Up to the end of the host, which may follow a piece of a row without a space.
  std::string_view message;
  bool warning = false;

  std::string_view host() const { return before.substr(before.find_last_of(" :") + 1); }
};

std::optional<DebugLine> AsDebugLine(std::string_view line);

void ReadDebugLine(const DebugLine& debug, diagnose::Line line, diagnose::Transcript& transcript);

// Whether the line is an error that only a test program prints.
bool IsTestFailure(std::string_view text);

// Notes such a line.
void ReadErrorLine(std::string_view text, diagnose::Line line, diagnose::Clues& clues);

// Whether a launcher or the shell says that the program was ended, or that it could not be started.
bool ReportsKill(std::string_view text);
bool ReportsLaunchError(std::string_view text);

// Whether the line may be an error of MPI or of the GPU's runtime.
bool ReportsOtherError(std::string_view text);

// For a line that is not NCCL's own warning, and so counts only if it is recognised.
void NoteIfKnownError(std::string_view text, diagnose::Line line, diagnose::Clues& clues);

// Keeps the first value of each variable.
void NoteSetting(std::map<std::string, diagnose::Evidence, std::less<>>& settings, std::string_view name,
                 std::string_view value, diagnose::Line line);

// Counts a line of that kind, and keeps the start of the first.
void Note(diagnose::Clues& clues, diagnose::Clue clue, diagnose::Line line, std::string_view text);

}  // namespace podplan::io
