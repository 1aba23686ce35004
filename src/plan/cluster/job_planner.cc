#include "plan/cluster/job_planner.h"

#include <algorithm>
#include <bit>

namespace podplan::plan {
namespace {

constexpr int kSplitsRanked = 8;

// Beyond this, serving has so many replicas that its splits rank alike at every size up to the next power of two.
constexpr int kLargestServingRankedAlone = 512;

// All that a job on `gpus` can notice of the network.
std::vector<double> NetworkKey(const hardware::System& system, int gpus) {
  std::vector<double> key = {1.0 * gpus};
  for (int index = 0; index <= system.LevelSpanning(gpus); ++index) {
    const hardware::Level& level = system.levels[index];
    if (level.scale_up()) continue;
    key.insert(key.end(), {1.0 * std::min(gpus, level.gpus.value_or(gpus)), level.bandwidth.value(),
                           level.latency.value(), level.oversubscription});
    for (const auto& [scheme, correction] : level.corrections) key.push_back(correction.bandwidth);
  }
  return key;
}

}  // namespace

hardware::System WithPerfectNetwork(hardware::System system) {
  const auto network = std::ranges::find_if_not(system.levels, &hardware::Level::scale_up);
  if (network == system.levels.end()) return system;
  if (!network->calibrated_up_to) network->calibrated_up_to = network->gpus;
  network->gpus.reset();
  network->oversubscription = 1;
  system.levels.erase(network + 1, system.levels.end());
  return system;
}

JobPlanner::JobPlanner(ModelJob job, const hardware::System& system)
    : job_(std::move(job)), perfect_(WithPerfectNetwork(system)) {}

JobPlanner::Known JobPlanner::FromRanking(const hardware::System& system, int gpus) {
  const bool shared = IsServing(job_) && gpus > kLargestServingRankedAlone;
  const int ranked_on = shared ? static_cast<int>(std::bit_ceil(static_cast<unsigned>(gpus))) : gpus;
  if (!rankings_.contains(ranked_on)) rankings_[ranked_on] = RankSplits(job_, perfect_, ranked_on, kSplitsRanked);
  const Ranking& ranking = rankings_[ranked_on];
  const double scale = 1.0 * gpus / ranked_on;

  Known known{ranking.best, scale * ranking.ceiling};
  if (!ranking.best.works() || (!shared && NetworkKey(system, gpus) == NetworkKey(perfect_, gpus)))
    return {ranking.best};
  known.figures.score = -1;
  for (const RankedSplit& split : ranking.splits) {
    if (known.figures.score >= scale * split.score) break;
    JobFigures figures = BestFigures(split.pinned, system, gpus);
    if (figures.score > known.figures.score) known.figures = std::move(figures);
  }
  return known;
}

JobFigures JobPlanner::Best(const hardware::System& system, int gpus, Effort effort) {
  const auto [at, added] = known_.try_emplace(NetworkKey(system, gpus));
  Known& known = at->second;
  if (added) known = FromRanking(system, gpus);
  if (known.figures.score >= known.ceiling) return known.figures;
  if (effort == Effort::kBound) return {{.score = known.ceiling}};
  known = {BestFigures(job_, system, gpus)};
  return known.figures;
}

}  // namespace podplan::plan
