// One run of an nccl-tests, rccl-tests or hccl_test program, as a value.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.h"
#include "base/units.h"
#include "collective/op.h"
#include "diagnose/nccl/troubleshooting.h"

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
  kLaunchError,   // The launcher or the shell could not start the program.
  kOutOfBounds,   // The footer's check of the results said FAILED.
  kBelowMinimum,  // The footer's check against NCCL_TESTS_MIN_BW said FAILED.
  kSecondCopy,    // Another process also took itself for rank 0.
  kRowsElided,    // Someone cut rows out and said so.
  kUnreadRow,     // A row whose time is missing, or disagrees with its size and algbw.
  kRowsDisagree,  // A row whose busbw or algbw does not fit those of the others.
  kSocketChosen,  // Using network Socket, or a plugin's TCP provider.
  kNoRdmaDevice,  // The verbs library or its devices are missing.
  kGdrDisabled,   // GPU Direct RDMA Disabled.
  kInfiniband,    // This and the next three: a device of that kind.
  kRoce,
  kEfa,
  kSlingshot,
  kViaSocket,     // This and those below: a connection of that kind.
  kViaGdr,        // Received straight into GPU memory.
  kViaStagedNet,  // Received into host memory.
  kViaSharedMemory,
  kViaMultiNodeNvlink,
  kNvlsOn,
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

// A warning or an error, of NCCL, the test or its launcher.
struct Message : Evidence {
  const KnownError* error = nullptr;  // Null if it is not recognised.
  std::string host;                   // May be empty.
};

// What the debug lines of one host say. Any of it may be missing.
struct HostClues {
  std::optional<bool> gpudirect;  // Whether any connection received straight into a GPU.
  std::vector<std::string> nics;  // The RDMA devices that it lists.
  Line nics_line = 0;
  std::string library;
  std::string network;
};

// What the lines outside the table say. Its size does not grow with their number.
struct Clues {
  std::array<Sighting, kClueCount> sightings;
  std::string network;                                    // "IB", "Socket", or a plugin's name.
  std::map<std::string, HostClues, std::less<>> by_host;  // Under "" where a row ran into the host's name.
  std::map<std::string, Evidence, std::less<>> settings;  // NCCL's variables; the text is "NAME=value".
  std::vector<Message> messages;  // In order: the first of each known error, and the first few of the others.

  // Of the hosts that list any; 0 if none does.
  int FewestNics() const;
  int MostNics() const;
  Evidence ShortestNicList() const;

  // `setting` is "NAME", or "NAME=value" in any case.
  bool IsSet(std::string_view setting) const;

  Sighting& operator[](Clue clue) { return sightings[static_cast<std::size_t>(clue)]; }
  const Sighting& operator[](Clue clue) const { return sightings[static_cast<std::size_t>(clue)]; }
};

enum class GpuDirect { kOptional, kUsual, kNever };
inline constexpr EnumNames<GpuDirect, 3> kGpuDirects{"gpudirect", {"optional", "usual", "never"}};

// What a GPU's name says; data/nccl/gpus.yaml explains the members.
struct GpuFamily {
  bool amd = false;
  bool linked = false;
  bool linked_hosts = false;
  GpuDirect gpudirect = GpuDirect::kOptional;
  int oldest_library = 0;
  int devices_per_port = 1;
};

struct Seat {
  int device = 0;
  std::string bus;  // May be empty.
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

  std::vector<std::string> hosts;  // In rank order; empty unless the log names them all.
  std::string gpu;                 // As the driver names it; may be empty.
  GpuFamily family;
  std::vector<Seat> seats;            // Where each of several hosts has one rank: its GPU there.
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
  bool OnAmd() const { return family.amd || library.starts_with("RCCL"); }
  bool OnAscend() const { return library == "HCCL"; }
  bool NcclBefore(int version_code) const;  // False where the log does not say.
  bool OnlyRings() const { return clues.IsSet("NCCL_ALGO=Ring"); }
  Bandwidth Busbw(Bytes size, Seconds time) const { return size / time * bus_factor; }
  std::string Where() const;  // "pair.log:12"
};

// 22707 for "2.27.7"; 0 for anything else.
int VersionCode(std::string_view version);

// Why the run's timings must not be used, as a clause ("its results were corrupt"); empty if they may be.
std::optional<std::string> WhyVoid(const Run& run);

// One point for each size above zero, in increasing order. Of rows with the same size, it takes the median.
std::vector<Point> Curve(const Run& run);

enum class Between { kInterpolate, kNextSizeUp };

// The out-of-place time at `size` on a Curve, linear in size between rows. Empty outside the sizes measured.
std::optional<Seconds> TimeAt(const std::vector<Point>& curve, Bytes size, Between between = Between::kInterpolate);

}  // namespace podplan::diagnose
