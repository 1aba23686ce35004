// Which nccl-tests runs to make, in rounds whose runs share no host and so go at once.
#pragma once

#include <vector>

#include "base/names.h"
#include "diagnose/fleet/site.h"

namespace podplan::diagnose {

enum class Purpose {
  kFleet,      // Every host, rail, NVLink domain and uplink, each with partners enough to single it out.
  kCalibrate,  // One node, two, four and all: the rates inside a node and between nodes, and how latency grows.
  kHosts,      // Each host by itself.
  kPairs,      // Each host with two partners, the fewest that tell a slow host from a slow pair, and over each uplink.
  kAllPairs,   // Every path: between each two leaves or, where they are unknown, each two hosts.
};
inline constexpr EnumNames<Purpose, 5> kPurposes{"purpose", {"fleet", "calibrate", "hosts", "pairs", "all-pairs"}};

enum class RunKind {
  kAllReduce,  // This and the next two: on every GPU, as NCCL chooses.
  kAllGather,
  kAllToAll,
  kRing,   // all_reduce over the NICs, as a ring. On two nodes a tree needs half the network, and so hides a slow NIC.
  kRails,  // One such run for each NIC, on its GPU alone, all at once.
  kCrossedRails,  // The same, with each NIC of the first host talking to the next one of the second.
};
inline constexpr EnumNames<RunKind, 6> kRunKinds{"run",
                                                 {"all_reduce", "all_gather", "alltoall", "ring", "rails", "crossed"}};

struct PlannedRun {
  RunKind kind = RunKind::kAllReduce;
  std::vector<int> hosts;

  bool per_rail() const { return kind >= RunKind::kRails; }
};

struct HostShape {
  int gpus = 8;
  int nics = 8;
};

struct TestPlan {
  std::vector<std::vector<PlannedRun>> rounds;

  // Adds rounds for these runs, each of which goes in the first of those rounds that has its hosts free.
  void Schedule(const std::vector<PlannedRun>& runs);
};

// Each host with the next, round a ring.
std::vector<PlannedRun> RingOfPairs(RunKind kind, const std::vector<int>& hosts);

// The hosts of two sets, side by side.
std::vector<PlannedRun> SideBySide(RunKind kind, const std::vector<int>& one, const std::vector<int>& other);

// The hosts that have the same leaves, in the order of those leaves.
std::vector<std::vector<int>> Neighbourhoods(const Site& site);

// Throws InputError for more runs than a script should hold.
TestPlan PlanTests(Purpose purpose, const Site& site, HostShape shape);

}  // namespace podplan::diagnose
