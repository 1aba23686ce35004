// Collectives on a fabric, as max-min fair flows. A job's round ends when its last flow does, and the next starts
// after the round's latency. docs/model/fabric.md gives the method and its approximations.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "simulate/job.h"
#include "simulate/network.h"
#include "simulate/router.h"
#include "simulate/script.h"

namespace podplan::simulate {

struct Options {
  Routing routing = Routing::kSpray;
  std::uint64_t seed = 1;
  std::function<void(double done)> progress;  // May be empty.

  // The two approximations, which arise only where jobs share links. Zero and infinity turn them off.
  // Rates are solved again at most this often, as a share of the time that the shortest running round takes alone. In
  // between, bandwidth that a finished flow frees lies idle.
  double resolve_share = 0.01;
  // Rounds that repeat are run one by one until that would solve for about this many flows, and then several at a time.
  double flow_budget = 4e6;
};

struct JobTime {
  Seconds time;
  Seconds alone;    // With the same routes and no other job.
  Seconds startup;  // The rounds' latencies.
  Seconds lower_bound;
  std::int64_t rounds = 0;
};

// The kind of piece whose cables set most of a lower bound, and one such piece.
struct Cut {
  std::string name;  // As in fabric::Partition.
  int gpus = 0;
  Bandwidth exit;
};

struct Simulation {
  std::optional<Flow> unreachable;  // If set, nothing else is.
  std::vector<JobTime> jobs;
  Seconds time;         // Until the last job ends.
  Seconds lower_bound;  // For these schedules, however they are routed.
  Cut tightest_cut;
  std::vector<Bytes> carried;  // For each arc.
  std::int64_t flows = 0;      // Counting rounds that repeat once.
  bool shared = false;         // Whether jobs share links. If not, the times are exact.
  int merged_rounds = 1;       // The most rounds of one job that were then run as one.
};

// The jobs start together. Each must have an algorithm that Applies(), and at least two ranks.
Simulation Simulate(const Network& network, const std::vector<Job>& jobs, const Options& options);

}  // namespace podplan::simulate
