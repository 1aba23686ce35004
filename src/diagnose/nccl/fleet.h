// Runs of one test on different hosts, or pairs of hosts, judged against each other.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "base/names.h"
#include "diagnose/nccl/diagnosis.h"

namespace podplan::diagnose {

// What slowness follows.
enum class Follows { kHost, kPair, kUndecided };
inline constexpr EnumNames<Follows, 3> kFollows{"suspect", {"host", "pair", "undecided"}};

// A host, or a pair of them, with every run made on it.
struct Member {
  std::vector<std::string> hosts;  // Sorted.
  std::vector<std::size_t> runs;   // Positions in the list of runs.
  Bandwidth busbw;                 // The median of the runs; zero for one that failed.
  bool slow = false;
};

struct Suspect {
  Follows follows = Follows::kHost;
  std::vector<std::string> hosts;
  std::vector<std::size_t> members;  // The slow ones that it explains.
  std::string summary;
};

struct Fleet {
  std::string test;
  int ranks = 0;
  int nodes = 0;                  // 1 or 2.
  Bytes size;                     // Members are compared at this size and just below.
  Bandwidth typical;              // The upper quartile: one slow host of four spoils half of all pairs.
  std::vector<Member> members;    // Slowest first.
  std::vector<Suspect> suspects;  // Hosts first, each kind slowest first.
};

// Each set of one-node or two-node runs with the same test, ranks and GPU on at least three hosts or pairs. Adds a
// finding to the diagnosis of each slow run. `diagnoses` has one for each run.
std::vector<Fleet> JudgeFleets(const std::vector<Run>& runs, std::vector<Diagnosis>& diagnoses);

}  // namespace podplan::diagnose
