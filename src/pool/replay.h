// Plays a trace through a ledger of loans. docs/pool.md gives the rules.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "base/names.h"
#include "pool/pool.h"
#include "pool/trace.h"

namespace podplan::pool {

struct ReplayOptions {
  bool pooling = true;                        // Without it nothing is lent, and mapping a region makes a private copy.
  std::optional<Seconds> max_wait;            // A job that waits this long at one time gives up.
  std::optional<Seconds> read_every;          // Each job reads all that it has borrowed this often.
  std::function<void(double done)> progress;  // May be empty.
};

// From the best down.
enum class Fate { kFinished, kRunning, kStuck, kGaveUp, kTooLarge, kNodeFailed, kLenderFailed };
inline constexpr EnumNames<Fate, 7> kFates{
    "fate", {"finished", "running", "stuck", "gave_up", "too_large", "node_failed", "lender_failed"}};

struct JobOutcome {
  Fate fate = Fate::kRunning;
  bool admitted = false;
  bool waited_as_lender = false;  // It waited while its node had memory out on loan.
  Seconds waited;
  Bytes most_borrowed;
};

// Over all jobs.
struct Tally {
  std::array<int, kFates.names.size()> fates{};
  int admitted = 0;
  int waited = 0;
  int waited_as_lender = 0;
  Seconds wait;
  Seconds longest_wait;

  int operator[](Fate fate) const { return fates[static_cast<std::size_t>(fate)]; }
};

struct Failure {
  Event event;
  std::vector<int> own_jobs;
  std::vector<int> borrowers;  // Jobs on other nodes that it takes down.
};

// The pool at one moment.
struct Usage {
  Seconds time;
  Bytes used;      // By the trace's jobs.
  Bytes borrowed;  // Of that, held for a job on another node.
  Bytes stranded;  // Free memory, up to what waiting and refused jobs want.
};

struct Replayed {
  std::vector<JobOutcome> jobs;
  Tally tally;
  std::vector<Failure> failures;
  std::vector<Usage> history;  // The most of each figure in each of a few hundred equal stretches of time.
  Usage mean;                  // Its time is the length of the replay.
  Usage last;
  Bytes most_borrowed;
  Bytes remote_traffic;
  int loans = 0;
};

// `trace` has been through RemoveViolations. A job that waits does the rest of its events that much later.
Replayed Replay(const Pool& pool, const Trace& trace, const ReplayOptions& options);

}  // namespace podplan::pool
