// Every measurement of a fleet on one scale: its speed as a share of what the same test gives on good parts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnose/fleet/probe.h"
#include "diagnose/fleet/site.h"
#include "diagnose/nccl/diagnosis.h"
#include "hardware/system.h"

namespace podplan::diagnose {

// What a test loads. A part may fail under one of these and pass the others.
enum class Load {
  kInside,   // The links between the GPUs of one host.
  kDomain,   // NVLink between hosts.
  kNetwork,  // Every NIC of each host at once.
  kOneNic,
  kCopy,  // One GPU's link to its host or to another GPU.
};

// What a test's runs are held to.
enum class Yardstick { kNone, kPeers, kBaseline, kSystem };
inline constexpr EnumNames<Yardstick, 4> kYardsticks{"yardstick", {"none", "peers", "baseline", "system"}};

// Runs that would give the same rate on equally good parts.
struct Test {
  struct Kind {
    std::string name;  // "all_reduce", "RDMA_Write BW", "host_to_device_memcpy_ce".
    std::string gpu;
    Load load = Load::kInside;
    int ranks = 0;  // 0 where that is unknown, or it is no collective.
    int hosts = 1;
    bool rings = false;  // NCCL_ALGO allowed nothing else.
    double taper = 1;    // The most oversubscribed uplinks that it takes.
    double ports = 1;    // As in NicTest.

    auto operator<=>(const Kind&) const = default;
  };
  Kind kind;
  Bytes size;  // Collectives are compared at this size and just below.
  int runs = 0;
  Yardstick yardstick = Yardstick::kNone;
  Bandwidth typical;     // The rate of the fastest sizeable cluster of runs.
  Bandwidth good;        // The rate that counts as a speed of 1.
  double scatter = 0;    // The standard deviation of good runs, as a share.
  double tolerance = 0;  // The loss from which a run is slow.

  std::optional<Bandwidth> before;    // `typical` in the baseline.
  std::optional<Bandwidth> expected;  // From the system.
  Verdict against_system = Verdict::kUnknown;
  const Judged* typical_run = nullptr;

  std::optional<int> hub;  // A host that is in every run, and so has no peer.

  // Whether anything but its own runs says how fast it should be.
  bool vouched() const { return before || against_system == Verdict::kHealthy; }

  // Whether all of its runs have lost more than the tolerance since the baseline.
  bool shifted() const { return yardstick == Yardstick::kPeers && before && typical < *before * (1 - tolerance); }
};

struct Trial {
  std::size_t test = 0;
  std::vector<End> ends;  // Sorted.
  std::vector<Hop> route;
  const Judged* run = nullptr;  // Null for a probe.
  const Stop* stop = nullptr;   // Of a probe that failed.
  std::string where;            // "gpu01.log:12"
  Bandwidth rate;               // Zero for one that failed.
  double speed = 0;
  bool judged = false;  // Otherwise it ran, with nothing to compare it to.
  bool slow = false;    // Or failed.

  bool failed() const { return rate == Bandwidth(0); }
  // A probe that failed before it named a NIC or a GPU, and so accuses only its hosts.
  bool stopped_host() const { return stop != nullptr && !ends.front().narrow(); }
};

// The logs of one round of testing.
struct Pile {
  std::vector<Judged> runs;
  std::vector<Probes> probes;
};

struct Trials {
  std::vector<Test> tests;
  std::vector<Trial> trials;
  int gpus_per_host = 1;
  int unplaced = 0;  // Runs that do not name their hosts.
};

struct TrialsThenAndNow {
  Trials now;
  Trials earlier;
};

// Adds the hosts that it meets to `site`. `system` may be null, and `tolerance` by default comes from each test's
// scatter. The result points into the piles.
TrialsThenAndNow MakeTrials(const Pile& now, const Pile& earlier, const hardware::System* system,
                            std::optional<double> tolerance, Site& site);

}  // namespace podplan::diagnose
