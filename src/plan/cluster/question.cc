#include "plan/cluster/question.h"

#include <algorithm>

namespace podplan::plan {

std::vector<Claim> ClusterQuestion::Claims() const {
  std::vector<Claim> claims(jobs.size());
  std::ranges::transform(jobs, claims.begin(), &ClusterJob::claim);
  return claims;
}

bool AllHaveNeeds(std::span<const Claim> claims) {
  return std::ranges::all_of(claims, [](const Claim& claim) { return claim.need.has_value(); });
}

}  // namespace podplan::plan
