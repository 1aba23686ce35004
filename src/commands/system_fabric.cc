#include "commands/system_fabric.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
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

}  // namespace

hardware::System WithFabricRates(hardware::System system, const Context& context,
                                 const std::vector<std::string>& settings) {
  const std::string path = system.fabric.value();
  const fabric::Graph graph = io::LoadFabric(path, context.files);
  for (const std::string& setting : settings) RefuseUndone(setting, system, graph);
  return simulate::WithFabric(std::move(system), graph, path);
}

}  // namespace podplan::commands
