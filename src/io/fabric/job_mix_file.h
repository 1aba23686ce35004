// A weighted mix of jobs, for `podplan cluster`. docs/cluster.md gives the format.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace podplan::io {

inline constexpr std::size_t kMostMixedJobs = 16;

struct MixedJob {
  std::string name;   // May be empty.
  std::string where;  // "jobs.yaml:4".
  double weight = 1;
  std::vector<std::pair<std::string, std::string>> options;  // Flags without their dashes, and their values as typed.
};

// Throws InputError at `name`. It does not know the flags, so they are the caller's to check.
std::vector<MixedJob> ParseJobMix(std::string_view text, const std::string& name);

}  // namespace podplan::io
