// One run of an nccl-tests or rccl-tests program, as a value.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "collective/op.h"
#include "diagnose/nccl/known_errors.h"

namespace podplan::diagnose {

using Line = std::int64_t;  // Counts from 1; 0 where there is none.

// A row of the table.
struct Point {
  Bytes size;    // May be zero: a share for each rank is rounded down.
  Seconds time;  // Out of place, unless the run timed only the other half.
  std::optional<Seconds> in_place_time;
  double wrong = 0;  // Elements that failed the check, in both halves.
  Line line = 0;
};

// Kinds of line outside the table that bear on a verdict.
enum class Clue {
  kTestFailure,   // The program reported an NCCL, CUDA or HIP error, or its own timeout.
  kKilled,        // The launcher or the shell reported a signal or a time limit.
  kWarning,       // NCCL WARN.
  kKnownError,    // The line that shows Clues::known_error.
  kLaunchError,   // The launcher or the shell could not start the program.
  kOutOfBounds,   // The footer's check of the results said FAILED.
  kBelowMinimum,  // The footer's check against NCCL_TESTS_MIN_BW said FAILED.
  kSecondCopy,    // Another process also took itself for rank 0.
  kRowsElided,    // Someone cut rows out and said so.
  kUnreadRow,     // A row whose time is missing, or disagrees with its size and algbw.
  kSocketChosen,  // Using network Socket, or a plugin's TCP provider.
  kNoRdmaDevice,  // The verbs library or its devices are missing.
  kGdrDisabled,   // GPU Direct RDMA Disabled.
  kRdmaDevices,   // NET/IB : Using, on the host with the fewest.
  kViaSocket,     // This and those below: a connection of that kind.
  kViaGdr,        // Received straight into GPU memory.
  kViaStagedNet,  // Received into host memory.
  kViaSharedMemory,
  kViaMultiNodeNvlink,
  kNvlsOff,  // No multicast support, or no NVLS channels.
};
inline constexpr std::size_t kClueCount = static_cast<std::size_t>(Clue::kNvlsOff) + 1;

struct Evidence {
  Line line = 0;
  std::string text;
};

// The first line of a kind, and how many there were.
struct Sighting : Evidence {
  std::int64_t count = 0;
  explicit operator bool() const { return count > 0; }
};

// What the lines outside the table say. Its size does not grow with their number.
struct Clues {
  std::array<Sighting, kClueCount> sightings;
  std::string network;   // "IB", "Socket", or a plugin's name.
  int rdma_devices = 0;  // Fewest listed by a host; 0 if none listed any.
  int most_rdma_devices = 0;
  std::map<std::string, bool> gdr_by_host;   // Whether any connection received straight into a GPU there.
  std::map<std::string, Evidence> settings;  // NCCL variables that limit speed; the text is "NAME=value".
  const KnownError* known_error = nullptr;   // The most telling one.

  Sighting& operator[](Clue clue) { return sightings[static_cast<std::size_t>(clue)]; }
  const Sighting& operator[](Clue clue) const { return sightings[static_cast<std::size_t>(clue)]; }
};

struct Run {
  std::string file;
  Line line = 0;  // Where it starts.
  Line last_line = 0;

  // "all_reduce", or a test that has no Op, such as "gather". Empty if the log cannot tell.
  std::string test;
  // Those that fit the log: one if it is known, several if the table cannot tell them apart, none for other tests.
  std::vector<collective::Op> candidates;
  std::optional<int> ranks;  // Of one communicator.
  std::optional<int> nodes;  // That those ranks are on.
  int groups = 1;            // Communicators side by side (NCCL_TESTS_SPLIT), `stride` GPUs between a group's ranks.
  int stride = 1;
  int gpus_per_process = 0;  // 0 without a header.
  double bus_factor = 1;     // busbw / algbw.

  std::vector<std::string> hosts;     // In rank order; empty unless the log names them all.
  std::string gpu;                    // As the driver names it; may be empty.
  std::string library;                // "NCCL 2.27.7", "RCCL"; may be empty.
  std::vector<std::string> inferred;  // Sentences: what the log omits, and how it was worked out.

  std::vector<Point> points;               // Every row, in the log's order.
  std::optional<Bytes> last_size;          // Where the header says that the sweep should have got to, at least.
  bool started = true;                     // Otherwise only a job script's note shows that it was tried.
  bool finished = false;                   // The footer is there.
  std::optional<Bandwidth> average_busbw;  // As the footer gives it.
  Clues clues;

  std::optional<collective::Op> op() const {
    return candidates.size() == 1 ? std::optional(candidates.front()) : std::nullopt;
  }
  // Where the log does not tell, more ranks than the usual node holds are taken to.
  bool SpansNodes() const { return nodes ? nodes > 1 : ranks > 8; }
  bool OnAmd() const;
  bool OnlyRings() const;  // NCCL_ALGO allowed nothing else.
  Bandwidth Busbw(Bytes size, Seconds time) const { return size / time * bus_factor; }
  std::string Where() const;  // "pair.log:12"
};

// Why the run's timings must not be used, as a clause ("its results were corrupt"); empty if they may be.
std::optional<std::string> WhyVoid(const Run& run);

// One point for each size above zero, in increasing order. Of rows with the same size, it takes the median.
std::vector<Point> Curve(const Run& run);

enum class Between { kInterpolate, kNextSizeUp };

// The out-of-place time at `size` on a Curve, linear in size between rows. Empty outside the sizes measured.
std::optional<Seconds> TimeAt(const std::vector<Point>& curve, Bytes size, Between between = Between::kInterpolate);

}  // namespace podplan::diagnose
