#include "plan/what_if.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace podplan::plan {
namespace {

// Each of these changes a level, and returns the field's new setting as --set takes it.
std::string DoubleBandwidth(hardware::Level& level) {
  level.bandwidth *= 2;
  return fmt::format("bandwidth={:.10g}GB/s", level.bandwidth / GBps(1));
}

std::string HalveLatency(hardware::Level& level) {
  level.latency /= 2;
  return fmt::format("latency={:.10g}us", level.latency / Microseconds(1));
}

std::string RemoveTaper(hardware::Level& level) {
  level.oversubscription = 1;
  return "oversubscription=1";
}

bool IsScaleUp(const hardware::Level& level) { return level.scale_up(); }
bool IsNetwork(const hardware::Level& level) { return !level.scale_up(); }
bool IsTapered(const hardware::Level& level) { return level.oversubscription != 1; }

ChangedSystem WithLevels(std::string change, hardware::System system, bool (*chosen)(const hardware::Level&),
                         std::string (*edit)(hardware::Level&)) {
  std::vector<std::string> flags;
  for (hardware::Level& level : system.levels) {
    if (chosen(level)) flags.push_back("--set " + ShellWord(level.name + "." + edit(level)));
  }
  return {.change = std::move(change), .system = std::move(system), .flags = Join(flags, " ")};
}

ChangedSystem WithTwiceTheMemory(hardware::System system) {
  const Bytes memory = system.gpu().memory * 2;
  system.gpu_spec->memory = memory;
  return {.change = "twice the GPU memory",
          .system = std::move(system),
          .flags = fmt::format("--set gpu.memory={:.10g}MiB", memory / MiB(1))};
}

}  // namespace

std::vector<ChangedSystem> HardwareChanges(const hardware::System& system, int gpus) {
  const int domain = system.ScaleUpGpus();
  std::vector<ChangedSystem> changes = {WithTwiceTheMemory(system)};
  if (gpus > 1 && domain > 1) {
    changes.push_back(WithLevels("twice the scale-up bandwidth", system, IsScaleUp, DoubleBandwidth));
    changes.push_back(WithLevels("half the scale-up latency", system, IsScaleUp, HalveLatency));
  }
  if (gpus > domain) {
    changes.push_back(WithLevels("twice the network bandwidth", system, IsNetwork, DoubleBandwidth));
    changes.push_back(WithLevels("half the network latency", system, IsNetwork, HalveLatency));
  }
  if (gpus > domain && domain > 1 && domain % system.gpus_per_node == 0) {
    changes.push_back({.change = fmt::format("a scale-up domain of {} GPUs", 2 * domain),
                       .system = hardware::WithScaleUpDomain(system, 2 * domain),
                       .regroups = true,
                       .flags = fmt::format("--domain {}", 2 * domain)});
  }
  if (Oversubscription(system, gpus) > 1) {
    changes.push_back(WithLevels("no oversubscription", system, IsTapered, RemoveTaper));
  }
  return changes;
}

hardware::System WithAllImproved(const hardware::System& system) {
  hardware::System improved = WithoutTaper(WithTwiceTheMemory(system).system);
  std::ranges::for_each(improved.levels, DoubleBandwidth);
  std::ranges::for_each(improved.levels, HalveLatency);
  return improved;
}

double Oversubscription(const hardware::System& system, int gpus) {
  double worst = 1;
  for (int level = system.LevelSpanning(gpus); level >= 0; --level) {
    worst = std::max(worst, system.levels[level].oversubscription);
  }
  return worst;
}

hardware::System WithoutTaper(hardware::System system) {
  std::ranges::for_each(system.levels, RemoveTaper);
  return system;
}

}  // namespace podplan::plan
