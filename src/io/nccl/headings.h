// The lines round an nccl-tests table: the command, the header, the list of ranks, and what people add to a paste.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "diagnose/nccl/transcript.h"
#include "io/nccl/table.h"

namespace podplan::io {

// Empty if there is no such word, or it is the last.
std::string_view WordAfter(WordSpan words, std::string_view label);

// The process that printed a line, by the label of srun ("3: ") or mpirun ("[1,3]<stdout>:"); 0 without one.
int LauncherRank(std::string_view text);

// "nThread 1 nGpus 8 minBytes 8 maxBytes 1024 step: 2(factor)"
struct Header {
  int gpus_per_process = 0;
  diagnose::Sweep sweep;
};
std::optional<Header> AsHeader(WordSpan words);

// "Rank 0 Group 0 Pid 1 on HOST device 0 [BUS] GPU". The rank, the device, and the pid or the bus must be there.
struct RankLine {
  diagnose::PrintedRank rank;
  std::string pid;
  std::string gpu;
};
std::optional<RankLine> AsRankLine(WordSpan words);

// Adds what a line that mentions a test program says.
void ReadCommandLine(std::string_view text, diagnose::Line line, diagnose::Launch& launch);

// "NCCL 2.27.7" or "RCCL" from a line that announces a version; otherwise empty.
std::string LibraryIn(std::string_view text, WordSpan words);

// Whether the line is what people put where they have cut others out.
bool MarksElision(WordSpan words);

}  // namespace podplan::io
