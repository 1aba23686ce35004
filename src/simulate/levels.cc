#include "simulate/levels.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/error.h"

namespace podplan::simulate {
namespace {

using hardware::Level;

// The flows that one NIC has in flight under ECMP: a ring or a tree has two channels, and an exchange one for each of
// its remote peers, of which this is a typical count.
constexpr double kRingFlows = 2;
constexpr double kExchangeFlows = 32;

// Hashing leaves some uplinks fuller than others, and the fewer the flows the more so.
void AddCollisions(Level& level, const fabric::Reach& reach) {
  const double exchange = HashImbalance(kExchangeFlows * reach.nics, reach.uplinks);
  const double ring = HashImbalance(kRingFlows * reach.nics, reach.uplinks);
  level.oversubscription *= exchange;
  for (std::size_t index = 0; index < hardware::kSchemes.names.size(); ++index) {
    const auto scheme = static_cast<hardware::Scheme>(index);
    const bool scales_others = scheme == hardware::Scheme::kTwoNodeTree;
    if (scheme != hardware::Scheme::kDirect && !scales_others) level.corrections[scheme].bandwidth *= exchange / ring;
  }
  level.calibrated_up_to = 0;
}

// Like `patterns`, the levels they replace, in all that the graph does not say. `inner` GPUs are joined already.
std::vector<Level> LevelsOf(const fabric::Graph& graph, const std::vector<fabric::Reach>& reaches,
                            const std::vector<Level>& patterns, int inner, Routing routing) {
  std::vector<Level> levels;
  for (std::size_t index = 0; index < reaches.size(); ++index) {
    const fabric::Reach& reach = reaches[index];
    const int gpus = reach.gpus == reaches.back().gpus ? reach.gpus : reach.gpus / inner * inner;
    if (gpus <= inner) continue;
    Level level = patterns[std::min(index, patterns.size() - 1)];
    if (!level.calibrated_up_to && level.gpus && gpus > *level.gpus) level.calibrated_up_to = level.gpus;
    const Seconds latency = std::max(level.latency, patterns.front().latency + reach.hops * level.hop_latency);
    if (std::abs(reach.rate / level.tapered() - 1) > 1e-6 || latency > level.latency * (1 + 1e-6)) {
      level.calibrated_up_to = 0;
    }
    level.name = reach.name;
    if (graph.link != hardware::Link::kNetwork) level.link = graph.link;
    if (graph.switches.empty()) level.switch_reduction = false;
    level.gpus = inner = gpus;
    level.latency = latency;
    level.bandwidth = graph.switches.empty() ? reach.port : reaches.front().rate;
    level.oversubscription = level.bandwidth / reach.rate;
    if (routing == Routing::kEcmp && index > 0) AddCollisions(level, reach);
    levels.push_back(level);
  }
  return levels;
}

// A scattered job takes blocks of `unit` GPUs from all over the fabric, so whatever leaves a block takes the longest
// path. Of that traffic, a tier's taper meets the share that is bound for beyond the piece below it.
void Scatter(std::vector<Level>& levels, int unit) {
  const auto first = std::ranges::find_if(levels, [&](const Level& level) { return level.gpus > unit; });
  if (levels.end() - first < 2) return;
  Level& top = levels.back();
  const double all = *top.gpus;
  double taper = first->oversubscription;
  for (auto level = first + 1; level != levels.end(); ++level) {
    taper = std::max(taper, level->oversubscription * (all - *(level - 1)->gpus) / (all - unit));
  }
  top.oversubscription = taper;
  top.calibrated_up_to = 0;
  levels.erase(first, levels.end() - 1);
}

}  // namespace

// Each cable's count is close to Poisson, and the mean of their largest is the sum over k of the chance that it is
// above k.
double HashImbalance(double flows, int cables) {
  if (cables < 2) return 1;
  const double mean = flows / cables;
  double at_most = 0;
  double largest = 0;
  double log_chance = -mean;  // Of a count of exactly k.
  for (int k = 0; k < mean + 10 * std::sqrt(mean) + 20; ++k) {
    at_most += std::exp(log_chance);
    largest += 1 - std::pow(std::min(at_most, 1.0), cables);
    log_chance += std::log(mean / (k + 1));
  }
  return largest / mean;
}

hardware::System OnFabric(hardware::System system, const fabric::Graph& graph, const fabric::FabricReach& reach,
                          Conditions conditions, std::string_view where) {
  const auto replaced = [&](const Level& level) { return level.scale_up() == graph.is_scale_up(); };
  std::vector<Level> patterns = system.levels;
  std::erase_if(patterns, std::not_fn(replaced));
  if (patterns.empty()) {
    throw InputError(where,
                     fmt::format("{} has no {} level for this fabric to replace", system.name,
                                 graph.is_scale_up() ? "scale-up" : "network"),
                     "Add one, to give the latency");
  }
  const int inner = graph.is_scale_up() ? 1 : system.ScaleUpGpus();
  std::vector<Level> levels = LevelsOf(graph, reach.tiers, patterns, inner, conditions.routing);
  if (conditions.placement == Placement::kScattered) Scatter(levels, std::max(inner, system.gpus_per_node));
  if (graph.is_scale_up() && !levels.empty()) {
    system = hardware::WithScaleUpDomain(std::move(system), *levels.back().gpus);
  }
  std::erase_if(system.levels, replaced);
  system.levels.insert(graph.is_scale_up() ? system.levels.begin() : system.levels.end(), levels.begin(), levels.end());
  if (system.levels.empty()) system.levels.emplace_back(patterns.front()).gpus = 1;
  return system;
}

hardware::System WithFabric(const hardware::System& system, const fabric::Graph& graph,
                            const fabric::FabricReach& reach, std::string_view where) {
  hardware::System joined = OnFabric(system, graph, reach, {}, where);
  const int inner = graph.is_scale_up() ? 1 : system.ScaleUpGpus();
  if (reach.tiers.empty() || reach.tiers.back().gpus <= inner) {
    throw InputError(
        where, fmt::format("this fabric joins no more GPUs than the {} that {} joins without it", inner, system.name));
  }
  return joined;
}

}  // namespace podplan::simulate
