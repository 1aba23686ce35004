// How a router picks a replica. A replay plays the policy, and a launch names it to the engine's router.
#pragma once

#include "base/names.h"

namespace podplan::serving {

enum class Routing { kRoundRobin, kLeastLoaded, kPrefix };
inline constexpr Alias kRoutingAliases[] = {{"power_of_two", "least-loaded"}, {"cache_aware", "prefix"}};
inline constexpr EnumNames<Routing, 3> kRoutings{"router", {"round-robin", "least-loaded", "prefix"}, kRoutingAliases};

// Each replica has its own cache, so traffic that counts on one must be routed to it.
constexpr Routing UsualRouting(bool prefix_caching) {
  return prefix_caching ? Routing::kPrefix : Routing::kLeastLoaded;
}

// Routing by prefix gives way to balance once the busiest group has this many more requests than the idlest.
inline constexpr int kPrefixImbalance = 16;

}  // namespace podplan::serving
