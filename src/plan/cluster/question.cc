#include "plan/cluster/question.h"

#include <algorithm>

namespace podplan::plan {

std::vector<Claim> ClusterQuestion::Claims() const {
  std::vector<Claim> claims(jobs.size());
  std::ranges::transform(jobs, claims.begin(), &ClusterJob::claim);
  return claims;
}

bool ClusterQuestion::HasOnlyNeeds() const {
  return std::ranges::all_of(jobs, [](const ClusterJob& job) { return job.claim.need.has_value(); });
}

}  // namespace podplan::plan
