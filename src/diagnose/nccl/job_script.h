// A shell script that makes the smallest set of nccl-tests runs that answers a question.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.h"

namespace podplan::diagnose {

// Starts the lines that a script adds to each log, so that a run which prints nothing still counts as failed.
inline constexpr std::string_view kJobNote = "# podplan nccl-job:";

enum class Purpose {
  kCalibrate,  // One node, two, four and all: the rates inside a node and between nodes, and how latency grows.
  kHosts,      // Each host by itself.
  kPairs,      // Each host with two partners, the fewest that tell a slow host from a slow pair.
  kAllPairs,   // Every path.
};
inline constexpr EnumNames<Purpose, 4> kPurposes{"purpose", {"calibrate", "hosts", "pairs", "all-pairs"}};

enum class Launcher { kSlurm, kMpirun };
inline constexpr EnumNames<Launcher, 2> kLaunchers{"launcher", {"slurm", "mpirun"}};

struct Job {
  Purpose purpose = Purpose::kCalibrate;
  Launcher launcher = Launcher::kSlurm;
  int nodes = 1;                   // At least 2 for pairs.
  std::vector<std::string> hosts;  // `nodes` plain host names; Slurm may go without, and choose.
  int gpus_per_node = 8;
  std::string tests;  // The folder that holds all_reduce_perf; empty to search PATH.
};

struct JobScript {
  std::string text;
  std::int64_t runs = 0;
  int rounds = 0;  // The runs of a round share no host, and go at once.
};

JobScript WriteJobScript(const Job& job);

}  // namespace podplan::diagnose
