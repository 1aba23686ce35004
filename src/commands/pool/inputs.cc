#include "commands/pool/inputs.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "commands/inputs.h"

namespace podplan::commands {

io::PoolFile LoadPoolFile(const Args& args, std::string_view option, const std::optional<hardware::System>& system,
                          const Context& context) {
  const auto path = args.Find<std::string>(option);
  if (!path) return {};
  const std::string text = context.files.Read(*path, MiB(16));
  context.LimitWork(static_cast<double>(text.size()), 1e6, "bytes of pool file", *path);
  return io::ParsePool(text, *path, system && system->gpu_spec ? std::optional(system->gpu().memory) : std::nullopt);
}

Option PoolSystemOption() {
  Option system = SystemOption(/*required=*/false);
  system.suggested = "hgx-h100";
  return system;
}

std::optional<hardware::System> PoolSystem(const Args& args, const Context& context) {
  std::vector<hardware::System> systems = LoadSystems(args, context);
  return systems.empty() ? std::nullopt : std::optional(std::move(systems.front()));
}

void CheckNodes(const std::vector<pool::Node>& nodes, const std::optional<hardware::System>& system,
                std::string_view where) {
  Bytes total;
  for (const pool::Node& node : nodes) {
    total += std::max(node.capacity, node.demand);
    if (node.kind == pool::Memory::kHost && !(system && system->host)) {
      throw InputError("--system",
                       fmt::format("is needed for the path to the host memory {} in {}", Quoted(node.name), where),
                       "Name one that has a host section");
    }
    if (system && node.position >= system->MostGpus()) {
      throw InputError(
          where,
          fmt::format("{} lies past the {} GPUs that {} joins", Quoted(node.name), system->MostGpus(), system->name),
          "Use fewer GPUs, or add a level to the system file");
    }
  }
  if (total > pool::kLargestTotal) {
    throw InputError(where, "the nodes together are past the limit of " + Format(pool::kLargestTotal));
  }
}

}  // namespace podplan::commands
