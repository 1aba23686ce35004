// The searches of all of a question's machines.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "plan/cluster/search.h"

namespace podplan::plan {

class Market {
 public:
  // `question` must outlive it.
  Market(const ClusterQuestion& question, const std::function<void()>& tick);

  std::deque<ClusterSearch>& searches() { return searches_; }

  // ClusterSearch::Best of each machine that has one, on all cores. The highest score comes first and, where scores are
  // equal because every job has a need, the least burden.
  std::vector<Cluster> Best(const Limits& limits, const std::vector<Claim>& claims);

  ClusterSearch& SearchOf(const Cluster& cluster);

 private:
  std::deque<ClusterSearch> searches_;
};

}  // namespace podplan::plan
