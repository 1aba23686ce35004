// Which replica, and which of its attention-DP groups, a request goes to.
#pragma once

#include <cstdint>
#include <span>

#include "base/random.h"
#include "serving/replay/scheduler.h"
#include "serving/replay/trace.h"
#include "serving/routing.h"

namespace podplan::serving {

struct Destination {
  int replica = 0;
  int group = 0;
};

class Router {
 public:
  Router(Routing routing, std::uint64_t seed) : routing_(routing), random_(seed) {}

  Destination Route(std::span<const Scheduler> replicas, const PromptBlocks& prompt);

 private:
  int LighterOfTwo(std::span<const Scheduler> replicas);

  Routing routing_;
  Random random_;
  std::size_t turn_ = 0;
};

}  // namespace podplan::serving
