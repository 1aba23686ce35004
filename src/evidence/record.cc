#include "evidence/record.h"

#include <algorithm>
#include <cmath>

namespace podplan::evidence {
namespace {

// However unlike the runs a job is, it is still bound by the same physics.
constexpr double kFarthest = 2;

}  // namespace

Spread Ranges::At(std::string kind, double distance) const {
  while (!kind.empty() && !by_kind.contains(kind)) kind = WiderKind(kind);
  return Widened(by_kind.at(kind), 1 + growth * std::min(distance, kFarthest));
}

std::string WiderKind(const std::string& kind) {
  const std::size_t dot = kind.rfind('.');
  return dot == std::string::npos ? "" : kind.substr(0, dot);
}

Spread Widened(Spread spread, double times) { return {std::pow(spread.low, times), std::pow(spread.high, times)}; }

}  // namespace podplan::evidence
