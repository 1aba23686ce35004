// What lies round the chosen cluster: other budgets, other domains, and changes under which another would win.
#pragma once

#include <functional>
#include <vector>

#include "plan/cluster/answer.h"
#include "plan/cluster/market.h"

namespace podplan::plan {

// `options` are the market's best within the question's limits, and not empty.
std::vector<FrontPoint> FrontOf(const ClusterQuestion& question, Market& market, const std::vector<Cluster>& options);
std::vector<ClusterFlip> FlipsOf(const ClusterQuestion& question, Market& market, const std::vector<Cluster>& options,
                                 const std::function<void()>& tick);

std::vector<DomainStep> DomainStepsOf(const ClusterQuestion& question, const Cluster& choice);

}  // namespace podplan::plan
