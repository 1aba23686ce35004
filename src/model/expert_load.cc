#include "model/expert_load.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"

namespace podplan::model {
namespace {

// The share of experts that no token picks. The first token picks exactly `experts_per_token`; for the others, an
// expert's popularity is gamma-distributed with mean 1 and the given variance.
double IdleShare(const Routing& routing, double tokens, double variance) {
  const double missed_by_one = 1 - 1.0 * routing.per_token / routing.experts;
  if (missed_by_one <= 0) return 0;
  const double hits = -std::log(missed_by_one) * std::max(0.0, tokens - 1);
  return missed_by_one * std::exp(variance > 0 ? -std::log1p(hits * variance) / variance : -hits);
}

}  // namespace

ExpertLoad BusiestRank(const Routing& routing, double tokens, int ep, const Skew& skew) {
  const double held = CeilDiv(routing.experts, ep);
  const double idle = IdleShare(routing, tokens, skew.routing_variance);
  const double experts = held * (1 - idle);
  const double rows = tokens * routing.per_token * held / routing.experts;

  // The largest of n draws lies about sqrt(2 ln n) standard deviations above their mean.
  const double deviations = skew.straggler * std::sqrt(2 * std::log(ep));
  const double most_rows = tokens * std::min<double>(held, routing.per_token);
  const double row_deviation = std::sqrt(rows + rows * rows * skew.load_variance / held);
  const double busiest_rows = std::min(most_rows, skew.imbalance * rows + deviations * row_deviation);
  return {.experts = std::min({held, busiest_rows, experts + deviations * std::sqrt(experts * idle)}),
          .rows = busiest_rows};
}

double RanksPerToken(const Routing& routing, int ep) { return ep * (1 - std::pow(1 - 1.0 / ep, routing.per_token)); }

double PartsReached(const Routing& routing, int parts) {
  const double unlimited = RanksPerToken(routing, parts);
  if (routing.groups_per_token == 0 || routing.groups_per_token >= routing.groups) return unlimited;
  // The chosen groups lie in `open` parts, over which the token's experts then fall.
  const double chosen = 1.0 * routing.groups_per_token / routing.groups;
  const double open = parts * (1 - std::pow(1 - chosen, std::max(1.0, 1.0 * routing.groups / parts)));
  return open <= 1 ? 1 : std::min(unlimited, open * (1 - std::pow(1 - 1 / open, routing.per_token)));
}

}  // namespace podplan::model
