// Each flow's path as the solver needs it, with no more arcs than can set a rate.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "flow/max_min.h"
#include "simulate/job.h"
#include "simulate/router.h"

namespace podplan::simulate {

class PathFinder {
 public:
  // For the flows of `jobs`, which `router` routes by `routing`.
  PathFinder(const Network& network, Router& router, const std::vector<Job>& jobs, Routing routing);

  // Adds the path of a planned flow to `uses`.
  void Append(const Flow& flow, std::vector<flow::Use>& uses);

 private:
  bool HasOneCableAtEachEnd(const Flow& flow) const;
  const std::vector<flow::Use>& BetweenSwitches(const Flow& flow);

  const Network& network_;
  Router& router_;
  Routing routing_;
  ArcLoads loads_;
  std::vector<bool> matters_;  // For each arc.
  std::unordered_map<std::int64_t, std::vector<flow::Use>> between_;
};

}  // namespace podplan::simulate
