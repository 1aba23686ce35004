#include "collective/layout.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/arithmetic.h"

namespace podplan::collective {
namespace {

using hardware::Scheme;

constexpr Bandwidth kUnlimited(std::numeric_limits<double>::infinity());

}  // namespace

hardware::Correction Layout::Tier::Corrected(Scheme scheme) const {
  const auto found = level->corrections.find(scheme);
  return found == level->corrections.end() ? hardware::Correction{} : found->second;
}

Seconds Layout::Tier::Latency(Scheme scheme, PerLink trips) const {
  return latency * Corrected(scheme).latency * (level->scale_up() ? trips.inside : trips.network);
}

Layout::Layout(const hardware::System& system, Group group, const Hops& hops)
    : domains_(group.ranks),
      in_one_node_(Span(system, group) <= system.gpus_per_node),
      leaves_gpus_idle_(group.per_node > 0 && group.per_node < system.gpus_per_node) {
  tiers_.reserve(hops.size());
  int parts = group.ranks;
  for (const Hop& hop : hops) {
    const hardware::Level& level = system.levels[hop.level];
    const int groups = CeilDiv(group.ranks, hop.ranks);
    if (groups == parts) continue;
    const int members = CeilDiv(group.ranks, groups);
    // A hop's rate on a mesh counts the links of a packed domain.
    const double links = level.link == hardware::Link::kMesh ? (members - 1.0) / (hop.ranks - 1) : 1;
    tiers_.push_back({&level, hop.bandwidth * links, hop.latency, parts, groups, members});
    if (level.scale_up()) {
      domains_ = groups;
      per_domain_ = members;
    }
    parts = groups;
  }
}

bool Layout::Uses(hardware::Link link) const {
  return std::ranges::any_of(tiers_, [&](const Tier& tier) { return tier.level->link == link; });
}

bool Layout::Reduces(bool scale_up) const {
  const auto plain = [&](const Tier& tier) {
    return tier.level->scale_up() == scale_up && !tier.level->switch_reduction;
  };
  return (scale_up ? per_domain_ : domains_) > 1 && std::ranges::none_of(tiers_, plain);
}

Seconds Layout::RingLatency(Scheme scheme, PerLink trips, int steps, int laps) const {
  const auto leaving = [&](int groups) { return groups == 1 ? 0 : std::min(steps, laps ? laps * groups : groups - 1); };
  Seconds latency;
  for (const Tier& tier : tiers_) latency += (leaving(tier.parts) - leaving(tier.groups)) * tier.Latency(scheme, trips);
  return latency;
}

double Layout::Depth(const Tier& tier) const {
  const bool chain = &tier == &tiers_.front() && tier.level->scale_up();
  return chain ? tier.members - 1 : std::log2(1.0 * tier.parts / tier.groups);
}

Seconds Layout::TreeLatency(Scheme scheme, PerLink trips) const {
  Seconds latency;
  for (const Tier& tier : tiers_) latency += Depth(tier) * tier.Latency(scheme, trips);
  return latency;
}

int Layout::TreeDepth() const {
  const Tier& first = tiers_.front();
  return first.level->scale_up() ? first.members - 1 + CeilLog2(first.groups) : CeilLog2(ranks());
}

Seconds Layout::HopLatency(Scheme scheme, PerLink trips) const {
  Seconds inside;
  Seconds network;
  for (const Tier& tier : tiers_) (tier.level->scale_up() ? inside : network) = tier.Latency(scheme, trips);
  return inside + network;
}

Seconds Layout::FanLatency(PerLink trips, double queue_trips) const {
  const auto nearest = std::ranges::find_if(tiers_, [](const Tier& tier) { return !tier.level->scale_up(); });
  const Seconds queue = nearest == tiers_.end() ? Seconds() : nearest->Latency(Scheme::kDirect, {0, queue_trips});
  return HopLatency(Scheme::kDirect, {trips.inside, 0}) +
         std::max(HopLatency(Scheme::kDirect, {0, trips.network}), queue);
}

// Only the share of neighbours that lie on opposite sides of a slower level is held up by it.
Bandwidth Layout::NeighbourRate(Scheme scheme, bool scale_up) const {
  const Tier* nearest = nullptr;
  Bandwidth rate = kUnlimited;
  for (const Tier& tier : tiers_) {
    if (tier.level->scale_up() != scale_up) continue;
    if (!nearest) nearest = &tier;
    const double slowdown = nearest->Rate(scheme) / tier.Rate(scheme) * tier.level->oversubscription;
    const double crossing = 1.0 * tier.parts / nearest->parts;
    rate = std::min(rate, nearest->Rate(scheme) / (1 + (slowdown - 1) * crossing));
  }
  return rate;
}

Bandwidth Layout::ChainRate(Scheme scheme) const {
  const bool relieved = domains_ > 1 && per_domain_ > 1 && !Uses(hardware::Link::kPcie);  // The NIC is on PCIe too.
  return InsideRate(scheme) * (relieved ? per_domain_ / (per_domain_ - 1.0) : 1);
}

Bandwidth Layout::ExchangeRate(PerLink efficiency, double own) const {
  Bandwidth rate = kUnlimited;
  int below = 1;
  for (const Tier& tier : tiers_) {
    const bool inside = tier.level->scale_up();
    const double shares = (inside ? per_domain_ : ranks()) - below + (inside && below == 1 ? own : 0);
    const Bandwidth link = tier.Rate(Scheme::kDirect) / tier.level->oversubscription;
    rate = std::min(rate, link * (inside ? efficiency.inside : efficiency.network) * ranks() / shares);
    below = tier.members;
  }
  return rate;
}

}  // namespace podplan::collective
