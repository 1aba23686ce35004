#include "plan/reasons.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/format.h"
#include "plan/gates.h"

namespace podplan::plan {
namespace {

// `system` with `change` applied to its scale-up levels, or to the others.
template <typename Change>
hardware::System WithLevels(hardware::System system, bool scale_up, Change change) {
  for (hardware::Level& level : system.levels) {
    if (level.scale_up() == scale_up) change(level);
  }
  return system;
}

void DoubleBandwidth(hardware::Level& level) { level.bandwidth *= 2; }
void HalveLatency(hardware::Level& level) { level.latency /= 2; }

hardware::System WithTwiceTheMemory(hardware::System system) {
  system.gpu_spec->memory = system.gpu().memory * 2;
  return system;
}

}  // namespace

double TieMargin(evidence::Spread spread) {
  // For errors that are normal in the logarithm, half fall within 0.674 deviations and 80% within 1.282.
  const double deviation = std::log(spread.high / spread.low) / (2 * 1.282);
  return std::expm1(0.674 * deviation);
}

bool Tied(double a, double b, evidence::Spread spread) {
  return std::max(a, b) <= std::min(a, b) * (1 + TieMargin(spread));
}

std::string LargestIncrease(const std::vector<Part<Seconds>>& best, const std::vector<Part<Seconds>>& rival) {
  Part<Seconds> largest;
  for (std::size_t part = 0; part < best.size(); ++part) {
    const Seconds increase = rival[part].amount - best[part].amount;
    if (increase > largest.amount) largest = {best[part].name, increase};
  }
  if (largest.name.empty()) return "";
  std::string noun(largest.name);
  std::ranges::replace(noun, '_', ' ');
  return fmt::format("+{} of {}", Format(largest.amount), noun);
}

std::vector<ChangedSystem> HardwareChanges(const hardware::System& system, int gpus) {
  const int domain = system.ScaleUpGpus();

  std::vector<ChangedSystem> changes = {{"twice the GPU memory", WithTwiceTheMemory(system)}};
  if (gpus > 1 && domain > 1) {
    changes.push_back({"twice the scale-up bandwidth", WithLevels(system, true, DoubleBandwidth)});
    changes.push_back({"half the scale-up latency", WithLevels(system, true, HalveLatency)});
  }
  if (gpus > domain) {
    changes.push_back({"twice the network bandwidth", WithLevels(system, false, DoubleBandwidth)});
    changes.push_back({"half the network latency", WithLevels(system, false, HalveLatency)});
  }
  if (gpus > domain && domain > 1 && domain % system.gpus_per_node == 0) {
    changes.push_back({fmt::format("a scale-up domain of {} GPUs", 2 * domain),
                       hardware::WithScaleUpDomain(system, 2 * domain), /*regroups=*/true});
  }
  if (Oversubscription(system, gpus) > 1) changes.push_back({"no oversubscription", WithoutTaper(system)});
  return changes;
}

hardware::System WithAllImproved(const hardware::System& system) {
  hardware::System improved = WithoutTaper(WithTwiceTheMemory(system));
  std::ranges::for_each(improved.levels, DoubleBandwidth);
  std::ranges::for_each(improved.levels, HalveLatency);
  return improved;
}

}  // namespace podplan::plan
