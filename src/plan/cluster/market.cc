#include "plan/cluster/market.h"

#include <tbb/parallel_for.h>

#include <algorithm>

namespace podplan::plan {

Market::Market(const ClusterQuestion& question, const std::function<void()>& tick) {
  for (Machine& machine : MachinesOf(question)) searches_.emplace_back(question, std::move(machine), tick);
}

std::vector<Cluster> Market::Best(const Limits& limits, const std::vector<Claim>& claims) {
  std::vector<std::optional<Cluster>> found(searches_.size());
  tbb::parallel_for(std::size_t{0}, found.size(),
                    [&](std::size_t index) { found[index] = searches_[index].Best(limits, claims); });
  std::vector<Cluster> clusters;
  for (std::optional<Cluster>& cluster : found) {
    if (cluster) clusters.push_back(*std::move(cluster));
  }
  std::ranges::stable_sort(clusters, {},
                           [](const Cluster& one) { return std::pair(-one.yield.score, Burden(one.purchase)); });
  return clusters;
}

ClusterSearch& Market::SearchOf(const Cluster& cluster) {
  return *std::ranges::find(searches_, cluster.purchase.machine.Name(),
                            [](const ClusterSearch& search) { return search.machine().Name(); });
}

}  // namespace podplan::plan
