#include <cstdint>
#include <numeric>

#include "base/error.h"
#include "fabric/survey/cluster_graph.h"
#include "fabric/survey/surveyed_system.h"
#include "io/fabric/fabric_file.h"
#include "io/system/system_file.h"
#include "io/topology/topology_file.h"

namespace podplan {
namespace {

std::string Saved(const fabric::Server& server) {
  static const hardware::System base = io::PresetSystem("hgx-h100");
  const fabric::ServerSurvey survey = Survey(server);
  if (server.gpus.size() % server.nodes != 0) return {};
  return io::WriteSystem(WithServer(base, server, survey, {GBps(25), 2, GBps(50)}));
}

std::string Saved(const fabric::Cluster& cluster) {
  const fabric::ClusterSurvey survey = Survey(cluster);
  if (cluster.hosts.empty() || cluster.hosts.size() > 1000) return {};
  fabric::ClusterFacts facts{std::vector<int>(cluster.hosts.size()), 4, GBps(50), 3,
                             std::vector<double>(survey.tiers.size(), 2)};
  std::iota(facts.hosts.begin(), facts.hosts.end(), 0);
  return io::WriteFabric(ToGraph(cluster, survey, facts));
}

}  // namespace
}  // namespace podplan

// Every topology reader, chosen by the text. What one accepts must be saved as a file that opens again.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace podplan;
  io::MemoryFiles files;
  bool server = false;
  try {
    const io::TopologyFile file = io::ParseTopology({reinterpret_cast<const char*>(data), size}, "topology");
    const std::string saved = std::visit([](const auto& content) { return Saved(content); }, file.content);
    if (saved.empty()) return 0;
    files.Write("saved.yaml", saved);
    server = std::holds_alternative<fabric::Server>(file.content);
  } catch (const InputError&) {
    return 0;
  }
  if (server) {
    io::LoadSystem("saved.yaml", {}, files);
  } else {
    io::LoadFabric("saved.yaml", files);
  }
  return 0;
}
