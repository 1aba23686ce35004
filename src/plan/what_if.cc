#include "plan/what_if.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace podplan::plan {
namespace {

bool IsScaleUp(const hardware::Level& level) { return level.scale_up(); }
bool IsNetwork(const hardware::Level& level) { return !level.scale_up(); }
bool IsTapered(const hardware::Level& level) { return level.oversubscription != 1; }

ChangedSystem WithLevels(std::string change, hardware::System system, bool (*chosen)(const hardware::Level&),
                         LinkChange links) {
  std::vector<std::string> flags;
  for (hardware::Level& level : system.levels) {
    if (chosen(level)) flags.push_back("--set " + ShellWord(ChangeLinks({&level, 1}, links).front()));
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

std::vector<std::string> ChangeLinks(std::span<hardware::Level> levels, LinkChange change) {
  std::vector<std::string> settings;
  for (hardware::Level& level : levels) {
    level.latency *= change.latency;
    level.bandwidth *= change.bandwidth;
    if (change.untapered) level.oversubscription = 1;
    if (change.latency != 1)
      settings.push_back(fmt::format("{}.latency={:.10g}us", level.name, level.latency / Microseconds(1)));
    if (change.bandwidth != 1)
      settings.push_back(fmt::format("{}.bandwidth={:.10g}GB/s", level.name, level.bandwidth / GBps(1)));
    if (change.untapered) settings.push_back(level.name + ".oversubscription=1");
  }
  return settings;
}

std::vector<ChangedSystem> HardwareChanges(const hardware::System& system, int gpus) {
  const int domain = system.ScaleUpGpus();
  std::vector<ChangedSystem> changes = {WithTwiceTheMemory(system)};
  if (gpus > 1 && domain > 1) {
    changes.push_back(WithLevels("twice the scale-up bandwidth", system, IsScaleUp, {.bandwidth = 2}));
    changes.push_back(WithLevels("half the scale-up latency", system, IsScaleUp, {.latency = 0.5}));
  }
  if (gpus > domain) {
    changes.push_back(WithLevels("twice the network bandwidth", system, IsNetwork, {.bandwidth = 2}));
    changes.push_back(WithLevels("half the network latency", system, IsNetwork, {.latency = 0.5}));
  }
  if (gpus > domain && domain > 1 && domain % system.gpus_per_node == 0) {
    changes.push_back({.change = fmt::format("a scale-up domain of {} GPUs", 2 * domain),
                       .system = hardware::WithScaleUpDomain(system, 2 * domain),
                       .regroups = true,
                       .flags = fmt::format("--domain {}", 2 * domain)});
  }
  if (Oversubscription(system, gpus) > 1) {
    changes.push_back(WithLevels("no oversubscription", system, IsTapered, {.untapered = true}));
  }
  return changes;
}

double Oversubscription(const hardware::System& system, int gpus) {
  double worst = 1;
  for (int level = system.LevelSpanning(gpus); level >= 0; --level) {
    worst = std::max(worst, system.levels[level].oversubscription);
  }
  return worst;
}

hardware::System WithoutTaper(hardware::System system) {
  ChangeLinks(system.levels, {.untapered = true});
  return system;
}

}  // namespace podplan::plan
