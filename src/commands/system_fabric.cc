#include "commands/system_fabric.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "commands/inputs.h"
#include "fabric/survey/finding.h"
#include "io/fabric/fabric_file.h"
#include "simulate/levels.h"

namespace podplan::commands {
namespace {

void RefuseUndone(std::string_view setting, const hardware::System& system, const fabric::Graph& graph) {
  const std::string_view key = Trim(setting.substr(0, setting.find('=')));
  const std::vector<std::string_view> path = Split(key, '.');
  if (path.size() < 2 || (path.back() != "gpus" && path.back() != "bandwidth" && path.back() != "oversubscription")) {
    return;
  }
  for (const hardware::Level& level : system.levels) {
    if (level.name != path[path.size() - 2] || level.scale_up() != graph.is_scale_up()) continue;
    throw InputError("--set", fmt::format("{} is set by the fabric {}", Quoted(key), Quoted(*system.fabric)),
                     "Change the fabric, or use a system that names none");
  }
}

void WarnOfWeakness(const fabric::Graph& graph, const fabric::FabricReach& reach, const Context& context) {
  if (!context.warn) return;
  for (const fabric::WeakSpot& spot : reach.weak_spots) {
    context.warn(
        fmt::format("In the fabric {}, {} {} {} a GPU, where most have {}. Jobs that {} are priced at that pace.",
                    graph.name, spot.name, spot.is_node ? "has" : "sends up", Format(spot.rate), Format(spot.usual),
                    spot.is_node ? "use the fabric" : "reach past it"));
  }
  std::vector<std::string> names;
  names.reserve(reach.stranded.size());
  for (const int host : reach.stranded) names.push_back(graph.hosts[host].name);
  if (names.empty()) return;
  context.warn(fmt::format("In the fabric {}, {} cannot reach the other nodes, and no job is given {}.", graph.name,
                           fabric::Some(names), names.size() == 1 ? "it" : "them"));
}

}  // namespace

Option FabricOption() {
  return {.name = "fabric",
          .type = Type::kInput,
          .help = "A file from `fabric design` or `fabric import`, whose rates replace the system's",
          .takes = {FileKind::kFabric}};
}

hardware::System WithFabricRates(hardware::System system, const Context& context,
                                 const std::vector<std::string>& settings) {
  const std::string path = system.fabric.value();
  const fabric::Graph graph = io::LoadFabric(path, context.files);
  for (const std::string& setting : settings) RefuseUndone(setting, system, graph);
  const fabric::FabricReach reach = ReachOf(graph);
  WarnOfWeakness(graph, reach, context);
  return simulate::WithFabric(system, graph, reach, path);
}

}  // namespace podplan::commands
