#include "hardware/system.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/quantity.h"

namespace podplan::hardware {
namespace {

// The ports of the largest scale-up switch that ships. Each GPU of a one-tier domain has a link to every switch.
constexpr int kMostInOneTier = 72;

// Splits a domain of one level into the largest equal parts that one tier can join, and a level above them.
void AddSecondTier(System& system, int most_in_one_tier) {
  Level second = system.levels.front();
  std::vector<int> sizes = Divisors(*second.gpus / system.gpus_per_node);
  std::erase_if(sizes, [&](int nodes) { return nodes > 1 && nodes * system.gpus_per_node > most_in_one_tier; });
  system.levels.front().gpus = sizes.back() * system.gpus_per_node;
  if (system.levels.front().gpus == second.gpus) return;
  second.name += "_tier2";
  second.latency += 2 * second.hop_latency;
  system.levels.insert(system.levels.begin() + 1, second);
}

}  // namespace

const evidence::Site* System::SiteOf(std::string_view software) const {
  const auto found = sites.find(software);
  return found == sites.end() ? nullptr : found->second.get();
}

const Gpu& System::gpu() const {
  if (!gpu_spec) {
    throw InputError(name, "this system does not say what its GPU is",
                     "Add a gpu section like the one that `podplan system hgx-h100` prints");
  }
  return *gpu_spec;
}

int System::ScaleUpGpus() const {
  int gpus = 1;
  for (const Level& level : levels) {
    if (level.scale_up()) gpus = level.gpus.value_or(kMostGpus);
  }
  return gpus;
}

int System::MostGpus() const { return levels.back().gpus.value_or(kMostGpus); }

int System::Nodes(int gpus) const { return CeilDiv(gpus, gpus_per_node); }

int System::LevelSpanning(int gpus) const {
  const auto level = std::ranges::find_if(levels, [&](const Level& l) { return gpus <= l.gpus.value_or(kMostGpus); });
  if (level == levels.end()) {
    throw InputError(name, fmt::format("this system joins at most {} GPUs, not {}", MostGpus(), gpus),
                     "Use fewer GPUs, or add a level to the system file");
  }
  return static_cast<int>(level - levels.begin());
}

System WithScaleUpDomain(System system, int gpus) {
  if (gpus == system.ScaleUpGpus()) return system;
  if (!system.levels.front().scale_up()) throw InputError(system.name, "this system has no scale-up level to resize");
  if (gpus % system.gpus_per_node != 0 && system.gpus_per_node % gpus != 0) {
    throw InputError(system.name, fmt::format("a scale-up domain of {} GPUs splits its nodes unevenly", gpus),
                     fmt::format("Use a multiple or a divisor of {}", system.gpus_per_node));
  }
  std::vector<Level> levels;
  const int outermost = system.ScaleUpGpus();
  for (Level level : system.levels) {
    if (level.scale_up()) {
      if (!levels.empty() && levels.back().gpus == gpus) continue;
      // A smaller mesh has fewer of the same links. A larger one would have thinner ones, and so is built with
      // switches.
      if (level.link == Link::kMesh && level.gpus > gpus && gpus > 1)
        level.bandwidth *= (gpus - 1.0) / (*level.gpus - 1);
      if (level.link == Link::kMesh && level.gpus == outermost && gpus > outermost) level.link = Link::kSwitch;
      if (level.gpus.value_or(kMostGpus) >= std::min(gpus, outermost)) level.gpus = gpus;
    } else if (level.gpus) {
      const int below = *levels.back().gpus;
      level.gpus = std::max(2, CeilDiv(*level.gpus, below)) * below;
    }
    level.calibrated_up_to = 0;
    levels.push_back(level);
  }
  system.levels = levels;
  if (system.power) system.power->node *= std::min(1.0, 1.0 * gpus / system.gpus_per_node);
  system.gpus_per_node = std::min(system.gpus_per_node, gpus);
  if (levels.front().gpus == gpus) AddSecondTier(system, std::max(kMostInOneTier, outermost));
  system.basis = evidence::Basis::kExtrapolated;
  return system;
}

}  // namespace podplan::hardware
