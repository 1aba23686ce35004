// What a run printed, before anything is inferred from it.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "diagnose/nccl/run.h"

namespace podplan::diagnose {

inline constexpr std::size_t kLongestName = 255;  // Of a host or a GPU; the rest is dropped.
inline constexpr int kMostGpusInProcess = 1024;

// The sizes that a header asks for, in bytes.
struct Sweep {
  double first = 0;
  double limit = 0;
  double step = 0;
  bool multiplies = false;
};

// The out-of-place or in-place columns of a row.
struct PrintedHalf {
  Seconds time;
  Bandwidth algbw;
  Bandwidth busbw;
  std::optional<double> wrong;  // Empty where unchecked.
};

struct PrintedRow {
  Bytes size;
  Bytes counted;  // The count column times the width of the type.
  bool reduces = false;
  bool rooted = false;
  PrintedHalf first;
  std::optional<PrintedHalf> second;
  Line line = 0;
};

struct PrintedRank {
  int rank = 0;
  int group = 0;
  std::string host;  // May be empty.
  int device = 0;
  std::string bus;
};

// What the command lines before a run say. They may be stale, so the run's own output comes first.
struct Launch {
  std::set<std::string> tests;
  int processes = 0;                                      // That a launcher was asked for; 0 if unknown.
  int gpus = 0;                                           // The -g option; 0 if unknown, or if the processes are.
  std::vector<std::string> hosts;                         // From a job script's note.
  std::optional<int> rail;                                // The same.
  std::string library;                                    // That the test program said it had loaded.
  std::map<std::string, Evidence, std::less<>> settings;  // As in Clues.
};

struct Transcript {
  Run run;             // What needs no inference: its place, GPU, library, clues and whether it finished.
  std::string banner;  // The test that the program said it was, as in Run::test.
  Launch launch;
  Sweep sweep;
  std::vector<PrintedRank> ranks;
  bool ranks_elided = false;
  int debug_ranks = 0;  // From NCCL INFO lines; 0 without.
  int debug_nodes = 0;
  std::vector<PrintedRow> rows;
  bool cpu_time = false;  // -C 1: the time column is how long the calls took to return, and only algbw times the GPUs.
};

// "all_reduce" for a path or word such as "./build/all_reduce_perf_mpi"; empty if it names no test program.
std::string TestNamedBy(std::string_view word);

// The reverse: "all_reduce_perf" for "all_reduce", and for a test that is unknown.
std::string ProgramOf(std::string_view test);

// Gives the run what the user says of it, where its log does not say.
void Assume(Run& run, std::optional<collective::Op> op, std::optional<int> ranks);

// "NCCL 2.27.7" for 22707.
std::string NcclVersion(int code);

// Works out the collective, the ranks and the nodes, and notes in Run::inferred those that the log did not state.
Run Identify(Transcript transcript);

}  // namespace podplan::diagnose
