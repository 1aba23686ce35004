#include "evidence/confidence.h"

#include <algorithm>

#include "evidence/record.h"

namespace podplan::evidence {

Spread Confidence::Of(std::string_view figure) const {
  if (const auto own = spreads.find(figure); own != spreads.end()) return own->second;
  Spread widest;
  for (const auto& [name, spread] : spreads) {
    widest = {std::min(widest.low, spread.low), std::max(widest.high, spread.high)};
  }
  return widest;
}

Confidence Judge(const Constants* constants, const Situation& situation) {
  if (constants == nullptr) return {};
  const Record& record = constants->record();
  const std::vector<Gap> gaps = GapsOf(situation, record.envelope);
  Confidence confidence{.basis = gaps.empty() ? Basis::kCalibrated : Basis::kExtrapolated};
  for (const Gap& gap : gaps) confidence.unmeasured.push_back(gap.phrase);
  for (const auto& [figure, ranges] : record.ranges) {
    confidence.spreads[figure] = ranges.At(situation.kind, Distance(gaps));
  }
  return confidence;
}

}  // namespace podplan::evidence
