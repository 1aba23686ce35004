#include "evidence/confidence.h"

#include <algorithm>
#include <cmath>

#include "evidence/record.h"
#include "evidence/site.h"

namespace podplan::evidence {
namespace {

// A site's factors were fitted on its own jobs alone, so every difference from those counts, however small.
double DistanceFromSite(Situation situation, const Site& site) {
  for (Situation::Extent& extent : situation.extents) {
    extent.slack = 1;
    extent.small_is_safe = false;
  }
  return Distance(GapsOf(situation, site.envelope));
}

// From the site's range at its runs to the usual one at a distance of 1, evenly on a logarithmic scale.
Spread Between(Spread at_site, Spread usual, double distance) {
  const auto blend = [&](double near, double far) { return near * std::pow(far / near, distance); };
  return {blend(at_site.low, usual.low), blend(at_site.high, usual.high)};
}

}  // namespace

Spread Confidence::Of(std::string_view figure) const {
  if (const auto own = spreads.find(figure); own != spreads.end()) return own->second;
  Spread widest;
  for (const auto& [name, spread] : spreads) {
    widest = {std::min(widest.low, spread.low), std::max(widest.high, spread.high)};
  }
  return widest;
}

Confidence Judge(const Constants* constants, const Situation& situation, const Site* site) {
  if (constants == nullptr) return {};
  const Record& record = constants->record();
  std::vector<Gap> gaps = GapsOf(situation, record.envelope);
  if (site != nullptr) {
    const std::vector<Gap> own = GapsOf(situation, site->envelope);
    std::erase_if(gaps, [&](const Gap& gap) { return std::ranges::count(own, gap.subject, &Gap::subject) == 0; });
  }
  Confidence confidence{.basis = gaps.empty() ? Basis::kCalibrated : Basis::kExtrapolated};
  for (const Gap& gap : gaps) confidence.unmeasured.push_back(gap.phrase);
  for (const auto& [figure, ranges] : record.ranges) {
    confidence.spreads[figure] = ranges.At(situation.kind, Distance(gaps));
  }

  const double distance = site != nullptr ? DistanceFromSite(situation, *site) : 1;
  if (distance >= 1) return confidence;
  confidence.site_runs = static_cast<int>(site->runs.size());
  for (const auto& [figure, range] : site->ranges) {
    confidence.spreads[figure] = Between(range, confidence.Of(figure), distance);
  }
  return confidence;
}

}  // namespace podplan::evidence
