#include "simulate/path_finder.h"

#include <unordered_set>

#include "base/random.h"
#include "simulate/script.h"

namespace podplan::simulate {

// Spraying loads many arcs in lockstep, such as all of a leaf's uplinks, and one of those can stand for the rest. Arcs
// are in lockstep if they are equally full when every flow has a rate drawn at random.
PathFinder::PathFinder(const Network& network, Router& router, const std::vector<Job>& jobs, Routing routing)
    : network_(network), router_(router), routing_(routing), loads_(network), matters_(network.capacities().size()) {
  std::uint64_t draws = 0;
  for (const Job& job : jobs) {
    const Script script(job);
    for (int phase = 0; phase < script.phases(); ++phase) {
      script.ForEachBatch(phase, [&](std::vector<Flow>& flows) {
        for (Flow& flow : flows) flow.amount = static_cast<double>(Mix(0, draws++) | 1);
        router.Plan(flows);
        router.Carry(flows, loads_);
      });
    }
  }
  std::unordered_set<double> seen;
  loads_.Drain([&](int arc, double amount) { matters_[arc] = seen.insert(amount / network.capacities()[arc]).second; });
}

bool PathFinder::HasOneCableAtEachEnd(const Flow& flow) const {
  return flow.entry != flow.exit && network_.Ports(flow.entry).size() == 1 && network_.Ports(flow.exit).size() == 1 &&
         network_.RelayIndex(flow.entry) < 0 && network_.RelayIndex(flow.exit) < 0;
}

// A sprayed flow touches thousands of arcs, but all flows between the same two switches touch the same ones.
const std::vector<flow::Use>& PathFinder::BetweenSwitches(const Flow& flow) {
  const std::int64_t pair = std::int64_t{router_.TwinOf(flow.entry)} * network_.gpus() + router_.TwinOf(flow.exit);
  const auto [known, added] = between_.try_emplace(pair);
  std::vector<flow::Use>& uses = known->second;
  if (!added) return uses;
  const Flow bare{flow.entry, flow.exit, flow.entry, flow.exit};
  router_.Carry({&bare, 1}, loads_);
  loads_.Drain([&](int arc, double share) {
    const bool at_end = arc == network_.Ports(flow.entry)[0].arc || arc == (network_.Ports(flow.exit)[0].arc ^ 1);
    if (matters_[arc] && !at_end) uses.push_back({arc, static_cast<float>(share)});
  });
  return uses;
}

void PathFinder::Append(const Flow& flow, std::vector<flow::Use>& uses) {
  if (routing_ == Routing::kSpray && HasOneCableAtEachEnd(flow)) {
    for (const auto [arc, share] : BetweenSwitches(flow))
      uses.push_back({arc, static_cast<float>(share * flow.amount)});
    loads_.Add(network_.Ports(flow.entry)[0].arc, flow.amount);
    loads_.Add(network_.Ports(flow.exit)[0].arc ^ 1, flow.amount);
    router_.StepAside(flow, loads_);
  } else {
    router_.Carry({&flow, 1}, loads_);
  }
  loads_.Drain([&](int arc, double share) {
    if (matters_[arc]) uses.push_back({arc, static_cast<float>(share)});
  });
}

}  // namespace podplan::simulate
