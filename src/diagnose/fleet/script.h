// A shell script that makes the runs of a plan.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.h"
#include "base/units.h"

namespace podplan::diagnose {

struct HostShape;
struct TestPlan;

// Starts the lines that a script adds to each log, so that a run which prints nothing still counts as failed.
inline constexpr std::string_view kJobNote = "# podplan nccl-job:";

enum class Launcher { kSlurm, kMpirun };
inline constexpr EnumNames<Launcher, 2> kLaunchers{"launcher", {"slurm", "mpirun"}};

struct Job {
  std::string name;  // A plain word: "pairs".
  Launcher launcher = Launcher::kSlurm;
  std::vector<std::string> hosts;  // Plain host names, by their numbers in the plan; Slurm may go without, and choose.
  std::string tests;               // The folder that holds all_reduce_perf; empty to search PATH.
  bool whole_sweep = false;        // From 8 bytes. Otherwise only sizes on the plateau.
  Seconds limit;                   // After which a run on one or two hosts is taken to have hung.
  std::string next;                // The command that reads the logs, with "$logs" for their folder.
};

struct JobScript {
  std::string text;
  int nodes = 0;  // Those that the plan uses.
  std::int64_t runs = 0;
  int rounds = 0;
  Seconds expected;  // On good hardware.
  Seconds longest;   // If a run hangs in every round.
};

// Rounded up.
std::int64_t WholeMinutes(Seconds time);

JobScript WriteJobScript(const Job& job, const TestPlan& plan, const HostShape& shape);

}  // namespace podplan::diagnose
