#include "io/launch/common.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/arithmetic.h"
#include "base/text.h"
#include "serving/engines/traits.h"

namespace podplan::io {

std::string LaunchPreface(const serving::Launch& launch) {
  const serving::ServingSetup& setup = launch.setup();
  const serving::EngineTraits& engine = TraitsOf(setup.engine);
  std::string text =
      fmt::format("# Written for {} {}. It has not been run on a cluster.\n", engine.title, engine.version);
  if (!launch.checkpoint) {
    text += fmt::format("# Set MODEL to a checkpoint of this model in {}.\n",
                        model::kNumberFormats[model::MainFormat(setup.model)]);
  }
  if (setup.settings.speculation.method == serving::Drafter::kEagle) {
    text += "# Set DRAFT to an EAGLE-3 draft that was trained for this model.\n";
  }
  if (setup.system.gpu().vendor == hardware::Vendor::kHuawei) {
    text += "# These flags are for GPUs. The engine's Ascend port has its own back ends.\n";
  }
  return text;
}

std::string DeploymentName(const serving::Launch& launch) {
  constexpr std::size_t kLongest = 32;  // Kubernetes adds to it, and a label has at most 63 characters.
  const std::string& model = launch.setup().model.name;
  std::string name;
  for (const unsigned char letter : Lower(model.substr(model.find_last_of('/') + 1))) {
    const bool kept = name.empty() ? std::isalpha(letter) != 0 : std::isalnum(letter) != 0;
    if (name.size() < kLongest && (kept || (!name.empty() && name.back() != '-')))
      name += kept ? static_cast<char>(letter) : '-';
  }
  if (name.ends_with('-')) name.pop_back();
  return name.empty() ? "model" : name;
}

std::string_view AddressList(serving::Role role) {
  constexpr EnumNames<serving::Role, 3> kLists{"list", {"SERVERS", "PREFILL", "DECODE"}};
  return kLists[role];
}

bool UsesDomainAcrossNodes(const serving::Launch& launch) {
  const hardware::System& system = launch.setup().system;
  return system.ScaleUpGpus() > system.gpus_per_node &&
         std::ranges::any_of(launch.pools, [](const serving::PoolLaunch& pool) {
           return pool.server.nodes() > 1 || pool.server.kv_path == serving::KvPath::kLinksAcrossNodes;
         });
}

std::string SrunForMpi(const serving::ServerSettings& server) {
  return fmt::format("--nodes {} --ntasks {} --ntasks-per-node {} --mpi pmix", server.nodes(), server.split.gpus(),
                     CeilDiv(server.split.gpus(), server.nodes()));
}

std::string Indented(std::string_view text, int spaces) {
  std::string indented;
  for (const std::string_view line : Split(text, '\n')) {
    if (!line.empty()) indented.append(static_cast<std::size_t>(spaces), ' ').append(line).append("\n");
  }
  return indented;
}

}  // namespace podplan::io
