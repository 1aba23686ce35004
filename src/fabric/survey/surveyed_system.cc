#include "fabric/survey/surveyed_system.h"

#include <fmt/core.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/quantity.h"

namespace podplan::fabric {
namespace {

using hardware::Level;
using hardware::Link;

[[noreturn]] void Lacks(const hardware::System& base, std::string_view what) {
  throw InputError("--system", fmt::format("{} has no {}", base.name, what), "Start from a system that has one");
}

// PCIe rates are quoted with and without their encoding.
bool Alike(const Level& a, const Level& b) {
  return a.link == b.link && std::abs(a.bandwidth / b.bandwidth - 1) < 0.02;
}

// What was measured on `pattern` holds only for a level like it.
Level Changed(const Level& pattern, Level level) {
  if (!Alike(pattern, level)) {
    level.calibrated_up_to = 0;
    level.corrections.clear();
  }
  return level;
}

Level PcieLevel(const hardware::System& base, const Server& server) {
  const Level& pattern = base.levels.front();
  Level level = pattern;
  if (pattern.link != Link::kPcie) {
    if (!base.host) Lacks(base, "PCIe level or host section to take PCIe's figures from");
    level = {.link = Link::kPcie, .bandwidth = base.host->bandwidth, .latency = base.host->latency};
  }
  std::optional<Bandwidth> slowest;
  for (const Server::Gpu& gpu : server.gpus) {
    if (gpu.pcie) slowest = std::min(*gpu.pcie, slowest.value_or(*gpu.pcie));
  }
  level.name = "node";
  level.gpus = static_cast<int>(server.gpus.size()) / server.nodes;
  level.bandwidth = slowest.value_or(level.bandwidth);
  return Changed(pattern, level);
}

// A ring runs at the pace of the GPU with the fewest links.
Level LinkedLevel(const hardware::System& base, const Server& server, const ServerSurvey& survey, Bandwidth link) {
  const Level& pattern = base.levels.front();
  if (!pattern.scale_up()) Lacks(base, "scale-up level to take the latency from");
  int fewest = std::numeric_limits<int>::max();
  for (const Server::Gpu& gpu : server.gpus) {
    fewest = std::min(fewest, gpu.switched ? gpu.links : std::reduce(gpu.peer_links.begin(), gpu.peer_links.end()));
  }
  Level level = pattern;
  const int size = static_cast<int>(survey.groups.front().size());
  const bool switched = survey.wiring == Wiring::kSwitch;
  level.link = switched || size == 2 ? Link::kSwitch : Link::kMesh;
  level.bandwidth = std::max(1, fewest) * link;
  level.switch_reduction = switched && pattern.switch_reduction;
  // One node's file cannot show that its switches also reach other nodes.
  const int domain = pattern.gpus.value_or(size);
  const bool spans_nodes = switched && survey.groups.size() == 1 && domain > base.gpus_per_node && domain % size == 0;
  level.gpus = spans_nodes ? domain : size;
  level.name = survey.groups.size() > 1 ? "bridge" : spans_nodes || server.nodes > 1 ? "rack" : "node";
  return Changed(pattern, level);
}

// The fewest links that any GPU has to its own block of `size` neighbours in its group, and to the others; empty unless
// every block is a full mesh.
std::optional<std::pair<int, int>> BlockLinks(const Server& server, const ServerSurvey& survey, int size) {
  std::pair fewest(std::numeric_limits<int>::max(), std::numeric_limits<int>::max());
  for (const std::vector<int>& group : survey.groups) {
    for (int a = 0; a < std::ssize(group); ++a) {
      int inside = 0;
      int outside = 0;
      for (int b = 0; b < std::ssize(group); ++b) {
        const int links = server.gpus[group[a]].peer_links[group[b]];
        if (a != b && a / size == b / size && links == 0) return std::nullopt;
        (a / size == b / size ? inside : outside) += links;
      }
      fewest = {std::min(fewest.first, inside), std::min(fewest.second, outside)};
    }
  }
  return fewest;
}

// A partial mesh is a level of its largest fully linked blocks, such as the two quads of a cube mesh, under one that is
// tapered to the links between them. With no such blocks, the taper is the peers for each one that is linked.
std::vector<Level> PartialMeshLevels(Level whole, const Server& server, const ServerSurvey& survey, Bandwidth link) {
  const int gpus = *whole.gpus;
  whole.calibrated_up_to = 0;
  std::vector<int> sizes = Divisors(gpus);
  for (sizes.pop_back(); sizes.back() > 1; sizes.pop_back()) {
    const auto links = BlockLinks(server, survey, sizes.back());
    if (!links) continue;
    Level block = whole;
    block.name = "linked";
    block.gpus = sizes.back();
    block.bandwidth = links->first * link;
    whole.oversubscription = std::max(1.0, whole.bandwidth / (std::max(1, links->second) * link));
    whole.latency += whole.hop_latency;
    return {block, whole};
  }
  for (const Server::Gpu& gpu : server.gpus) {
    const auto peers = std::ranges::count_if(gpu.peer_links, [](int links) { return links > 0; });
    whole.oversubscription = std::max(whole.oversubscription, (gpus - 1.0) / std::max(1.0, static_cast<double>(peers)));
  }
  return {whole};
}

std::vector<Level> InsideLevels(const hardware::System& base, const Server& server, const ServerSurvey& survey,
                                const ServerFacts& facts) {
  const int gpus = static_cast<int>(server.gpus.size());
  if (gpus == 1 && base.gpus_per_node == 1 && !base.levels.front().scale_up() && facts.nics_per_node > 0) return {};
  if (survey.wiring == Wiring::kUnknown && base.levels.front().scale_up()) {
    Level level = base.levels.front();
    if (level.gpus <= base.gpus_per_node || *level.gpus % gpus != 0) level.gpus = gpus;
    return {level};
  }
  if (!UsesGpuLinks(survey) || !facts.gpu_link) return {PcieLevel(base, server)};
  std::vector<Level> levels = {LinkedLevel(base, server, survey, *facts.gpu_link)};
  if (survey.wiring == Wiring::kPartialMesh)
    levels = PartialMeshLevels(levels.front(), server, survey, *facts.gpu_link);
  if (const int size = *levels.back().gpus; size < gpus / server.nodes && gpus / server.nodes % size == 0) {
    levels.push_back(PcieLevel(base, server));
  }
  return levels;
}

// Appends `level`, shrunk to a whole number of the groups below. One that then joins nothing new is left out.
void Nest(std::vector<Level>& levels, Level level) {
  const int below = levels.empty() ? 1 : levels.back().gpus.value_or(kMostGpus);
  if (level.gpus) level.gpus = *level.gpus / below * below;
  if (level.gpus.value_or(kMostGpus) > below) levels.push_back(std::move(level));
}

}  // namespace

bool UsesGpuLinks(const ServerSurvey& survey) {
  const std::size_t size = survey.groups.front().size();
  return size > 1 && std::ranges::all_of(survey.groups, [&](const auto& group) { return group.size() == size; });
}

hardware::System WithServer(hardware::System base, const Server& server, const ServerSurvey& survey,
                            const ServerFacts& facts) {
  std::vector<Level> levels = InsideLevels(base, server, survey, facts);
  const int gpus_per_node = static_cast<int>(server.gpus.size()) / server.nodes;
  if (facts.nics_per_node > 0 && base.levels.back().scale_up()) Lacks(base, "network level to take the latency from");
  for (const Level& pattern : base.levels) {
    if (pattern.scale_up() || facts.nics_per_node == 0) continue;
    Level level = pattern;
    level.bandwidth = facts.nic * facts.nics_per_node / gpus_per_node;
    Nest(levels, Changed(pattern, level));
  }
  if (!Alike(levels.front(), base.levels.front())) base.basis = evidence::Basis::kExtrapolated;
  if (base.power && gpus_per_node != base.gpus_per_node) {
    base.power = {base.power->node * gpus_per_node / base.gpus_per_node, /*guessed=*/true};
  }
  base.gpus_per_node = gpus_per_node;
  base.nics_per_node = facts.nics_per_node;
  base.levels = std::move(levels);
  base.fabric.reset();
  return base;
}

std::string ApplyBlock(hardware::System& system, int nodes) {
  const std::int64_t gpus = std::int64_t{nodes} * system.gpus_per_node;
  system.fabric.reset();
  if (gpus <= system.ScaleUpGpus()) {
    system = hardware::WithScaleUpDomain(std::move(system), static_cast<int>(gpus));
    return system.levels[system.LevelSpanning(static_cast<int>(gpus))].name;
  }
  const auto network = std::ranges::find_if_not(system.levels, &Level::scale_up);
  if (network == system.levels.end()) Lacks(system, "network level for a block to become");
  std::vector<Level> levels(system.levels.begin(), network);
  Level block = *network;
  block.name = "block";
  block.gpus = static_cast<int>(std::min(gpus, kMostGpus));
  Nest(levels, block);
  std::string name = levels.back().name;
  Level beyond = system.levels.back();
  beyond.name = "spine";
  beyond.gpus.reset();
  Nest(levels, beyond);
  system.levels = std::move(levels);
  return name;
}

}  // namespace podplan::fabric
