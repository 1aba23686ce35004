#include "serving/replay/router.h"

#include <algorithm>
#include <utility>

namespace podplan::serving {
namespace {

// The defaults of vllm-router's and sglang-router's cache_aware policy. The third limit is kPrefixImbalance.
constexpr double kLeastMatch = 0.3;
constexpr double kMostLoadRatio = 1.5;

// An engine spreads what it is sent over its own groups.
Destination LightestGroup(std::span<const Scheduler> replicas, int replica) {
  const Scheduler& scheduler = replicas[replica];
  int lightest = 0;
  for (int group = 1; group < scheduler.groups(); ++group) {
    if (scheduler.load(group) < scheduler.load(lightest)) lightest = group;
  }
  return {replica, lightest};
}

// The group with the longest match, unless that is short or the loads have drifted apart; then the least loaded. The
// search starts at the replica whose `turn` it is, so that idle replicas share new prefixes.
Destination ByPrefix(std::span<const Scheduler> replicas, const PromptBlocks& prompt, std::size_t turn) {
  const auto load = [&](Destination to) { return replicas[to.replica].load(to.group); };
  Destination lightest{static_cast<int>(turn % replicas.size())};
  Destination longest = lightest;
  int longest_match = 0;
  int heaviest = 0;
  for (std::size_t step = 0; step < replicas.size(); ++step) {
    for (Destination to{static_cast<int>((turn + step) % replicas.size())}; to.group < replicas[0].groups();
         ++to.group) {
      heaviest = std::max(heaviest, load(to));
      if (load(to) < load(lightest)) lightest = to;
      const int match = replicas[to.replica].Cached(to.group, prompt);
      if (std::pair(match, -load(to)) > std::pair(longest_match, -load(longest))) {
        longest = to;
        longest_match = match;
      }
    }
  }
  const bool unbalanced = heaviest - load(lightest) > kPrefixImbalance && heaviest > kMostLoadRatio * load(lightest);
  return unbalanced || longest_match <= kLeastMatch * prompt.prompt_tokens ? lightest : longest;
}

}  // namespace

// The routers' power_of_two policy.
int Router::LighterOfTwo(std::span<const Scheduler> replicas) {
  if (replicas.size() == 1) return 0;
  const std::uint64_t first = random_.Below(replicas.size());
  const std::uint64_t second = (first + 1 + random_.Below(replicas.size() - 1)) % replicas.size();
  return static_cast<int>(replicas[second].load() < replicas[first].load() ? second : first);
}

Destination Router::Route(std::span<const Scheduler> replicas, const PromptBlocks& prompt) {
  const std::size_t turn = turn_++;
  switch (routing_) {
    case Routing::kRoundRobin:
      return LightestGroup(replicas, static_cast<int>(turn % replicas.size()));
    case Routing::kLeastLoaded:
      return LightestGroup(replicas, LighterOfTwo(replicas));
    case Routing::kPrefix:
      return ByPrefix(replicas, prompt, turn);
  }
  return {};
}

}  // namespace podplan::serving
