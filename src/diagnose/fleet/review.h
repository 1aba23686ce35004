// A pile of runs as `podplan nccl` shows it: run by run, with what the fleet's assessment adds to each.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "diagnose/fleet/assessment.h"

namespace podplan::diagnose {

// A host, or hosts that ran together, with every run of one test that they made.
struct Member {
  std::vector<std::string> hosts;
  std::vector<std::size_t> runs;  // Positions in the list of runs.
  Bandwidth busbw;                // The median of the runs; zero for one that failed.
  bool slow = false;
};

// A test whose runs judge each other.
struct Ranking {
  const Test* test = nullptr;
  std::vector<Member> members;           // Slowest first.
  std::vector<const Suspect*> suspects;  // Those that show in it.
};

// The hosts that a suspect, or any alternative to it, is or lies in.
std::vector<std::string> HostsOf(const Suspect& suspect, const Assessment& fleet);

struct Review {
  Assessment fleet;
  std::vector<Ranking> rankings;

  const std::vector<Judged>& runs() const { return fleet.pile.runs; }
  Verdict verdict() const;

  // By verdict; degraded runs slowest first; the rest as they came.
  std::vector<const Judged*> WorstFirst() const;
};

// `reference` is made of `baselines` and `system`, which may be null. Throws InputError if it fits none of the runs,
// since a health check must not pass for that. The result points into it.
Review ReviewRuns(std::vector<Run> runs, std::vector<Run> baselines, const hardware::System* system,
                  const Reference& reference, const Troubleshooting& troubleshooting, const Progress& progress = {});

}  // namespace podplan::diagnose
