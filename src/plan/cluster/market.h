// The searches of all of a question's machines.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "plan/cluster/search.h"

namespace podplan::plan {

class Market {
 public:
  // `question` must outlive it.
  Market(const ClusterQuestion& question, const std::function<void()>& tick);

  std::deque<ClusterSearch>& searches() { return searches_; }

  // The best cluster of each machine that has one, found on all cores. The first has the least burden of all that are
  // within the question's slowdown of the fastest or, if every job has a need, of all that meet them.
  std::vector<Cluster> Best(const Limits& limits, const std::vector<Claim>& claims);

  // For every machine of that system. What has been planned still holds.
  void SetGpuPrice(const std::string& system, double price);

  ClusterSearch& SearchOf(const Cluster& cluster);

 private:
  double most_slowdown_;
  std::deque<ClusterSearch> searches_;
};

}  // namespace podplan::plan
