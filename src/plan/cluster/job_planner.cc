#include "plan/cluster/job_planner.h"

#include <algorithm>
#include <bit>

#include "base/arithmetic.h"

namespace podplan::plan {
namespace {

// Up to this, a serving job's few replicas fill one size better than the next, so each size has its own ranking.
constexpr int kLargestServingRankedAlone = 512;

// Neighbouring sizes share the ranking of the next of these. Serving's splits rank alike at every large size.
// Training's best grow with the GPUs, so its sizes take eight steps to a doubling.
int SharedSize(const ModelJob& job, int gpus) {
  const int octave = static_cast<int>(std::bit_ceil(static_cast<unsigned>(gpus)));
  if (IsServing(job)) return gpus > kLargestServingRankedAlone ? octave : gpus;
  const int step = std::max(1, octave / 16);
  return CeilDiv(gpus, step) * step;
}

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

JobPlanner::JobPlanner(const ModelJob& job, const hardware::System& system)
    : job_(job), perfect_(WithPerfectNetwork(system)) {}

const Ranking& JobPlanner::RankedOn(int gpus) {
  Ranking& ranking = rankings_[gpus];
  if (!ranking) ranking = RankSplits(job_, perfect_, gpus);
  return ranking;
}

// A shared ranking serves if it settles the perfect network, for training with room for a real one to be slower.
const Ranking& JobPlanner::RankingFor(int gpus) {
  const auto [known, added] = ranked_on_.try_emplace(gpus, std::min(SharedSize(job_, gpus), perfect_.MostGpus()));
  if (added && known->second > gpus) {
    const auto [figures, ceiling] = RankedOn(known->second)(perfect_, gpus);
    if (!figures.works() || figures.score < ceiling * (IsServing(job_) ? 1 : 1.08)) known->second = gpus;
  }
  return RankedOn(known->second);
}

JobFigures JobPlanner::Best(const hardware::System& system, int gpus, Effort effort) {
  const std::vector<double> key = NetworkKey(system, gpus);
  if (!known_.contains(key)) known_[key] = RankingFor(gpus)(system, gpus);
  Repriced& known = known_[key];
  if (known.settled()) return known.figures;
  if (effort == Effort::kBound) return {{.score = known.ceiling}};
  known = {BestFigures(job_, system, gpus)};
  return known.figures;
}

}  // namespace podplan::plan
