#include "evidence/envelope.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

namespace podplan::evidence {
namespace {

// An extent this many times past the runs counts as much as a trait that none of them had.
constexpr double kAsFarAsATrait = 8;

std::optional<Gap> GapOf(const Situation::Extent& extent, const std::map<std::string, Interval>& by_scope) {
  const Interval runs = by_scope.at(by_scope.contains(extent.scope) ? extent.scope : "");
  const double edge = std::clamp(extent.value, runs.least, runs.most);
  const double beyond = std::max(extent.value / edge, edge / extent.value);
  if (beyond <= extent.slack || (extent.small_is_safe && extent.value < edge)) return std::nullopt;
  return Gap{extent.name,
             fmt::format("{} of {} (measured {} to {})", extent.name, extent.format(extent.value),
                         extent.value > edge ? "up" : "down", extent.format(edge)),
             std::log(beyond) / std::log(kAsFarAsATrait)};
}

}  // namespace

void Envelope::Add(const Situation& situation) {
  traits.insert(situation.traits.begin(), situation.traits.end());
  for (const Situation::Extent& extent : situation.extents) {
    for (const std::string& scope : {std::string(), extent.scope}) {
      Interval& interval = extents[extent.name].try_emplace(scope, Interval{extent.value, extent.value}).first->second;
      interval = {std::min(interval.least, extent.value), std::max(interval.most, extent.value)};
    }
  }
}

std::vector<Gap> GapsOf(const Situation& situation, const Envelope& envelope) {
  std::vector<Gap> gaps;
  const auto add = [&](const Gap& gap) {
    if (std::ranges::find(gaps, gap.subject, &Gap::subject) == gaps.end()) gaps.push_back(gap);
  };
  for (const std::string& doubt : situation.doubts) add({doubt, doubt});
  for (const std::string& trait : situation.traits) {
    if (!envelope.traits.contains(trait)) add({trait, trait});
  }
  for (const Situation::Extent& extent : situation.extents) {
    const auto recorded = envelope.extents.find(extent.name);
    if (recorded == envelope.extents.end()) continue;
    if (const std::optional<Gap> gap = GapOf(extent, recorded->second)) add(*gap);
  }
  return gaps;
}

double Distance(const std::vector<Gap>& gaps) {
  double distance = 0;
  for (const Gap& gap : gaps) distance = std::hypot(distance, gap.distance);
  return distance;
}

}  // namespace podplan::evidence
