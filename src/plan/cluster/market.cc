#include "plan/cluster/market.h"

#include <tbb/parallel_for.h>

#include <algorithm>

namespace podplan::plan {

Market::Market(const ClusterQuestion& question, const std::function<void()>& tick)
    : most_slowdown_(question.most_slowdown) {
  for (Machine& machine : MachinesOf(question)) searches_.emplace_back(question, std::move(machine), tick);
}

std::vector<Cluster> Market::Best(const Limits& limits, const std::vector<Claim>& claims) {
  const bool only_needs = AllHaveNeeds(claims);
  std::vector<std::optional<Cluster>> found(searches_.size());
  tbb::parallel_for(std::size_t{0}, found.size(), [&](std::size_t index) {
    found[index] = only_needs ? searches_[index].Cheapest(limits, claims, 0) : searches_[index].Fastest(limits, claims);
  });
  double enough = 0;  // A score within the slowdown of the fastest machine's.
  for (const std::optional<Cluster>& cluster : found) {
    if (cluster) enough = std::max(enough, cluster->yield.score / (1 + most_slowdown_));
  }
  tbb::parallel_for(std::size_t{0}, found.size(), [&](std::size_t index) {
    std::optional<Cluster>& cluster = found[index];
    if (only_needs || !cluster) return;
    const double fastest = cluster->yield.score;
    const double score = fastest >= enough ? enough : fastest / (1 + most_slowdown_);
    cluster = searches_[index].Cheapest(limits, claims, score, cluster->purchase.gpus).value_or(*cluster);
  });
  std::vector<Cluster> clusters;
  for (std::optional<Cluster>& cluster : found) {
    if (cluster) clusters.push_back(*std::move(cluster));
  }
  std::ranges::stable_sort(clusters, {}, [&](const Cluster& one) {
    return std::pair(-std::min(one.yield.score, enough), Burden(one.purchase));
  });
  return clusters;
}

void Market::SetGpuPrice(const std::string& system, double price) {
  for (ClusterSearch& search : searches_) {
    if (search.machine().system.name == system) search.SetGpuPrice(price);
  }
}

ClusterSearch& Market::SearchOf(const Cluster& cluster) {
  return *std::ranges::find(searches_, cluster.purchase.machine.Name(),
                            [](const ClusterSearch& search) { return search.machine().Name(); });
}

}  // namespace podplan::plan
