#include "fabric/survey/server.h"

#include <fmt/core.h>

#include <set>

#include "base/format.h"
#include "base/text.h"
#include "fabric/pieces.h"

namespace podplan::fabric {
namespace {

bool Linked(const Server& server, int a, int b) {
  const Server::Gpu& from = server.gpus[a];
  const Server::Gpu& to = server.gpus[b];
  return (from.switched && to.switched) || from.peer_links[b] > 0 || to.peer_links[a] > 0;
}

std::vector<std::vector<int>> Groups(const Server& server) {
  const int gpus = static_cast<int>(server.gpus.size());
  Pieces pieces(gpus);
  for (int a = 0; a < gpus; ++a) {
    for (int b = 0; b < a; ++b) {
      if (Linked(server, a, b)) pieces.Join(a, b);
    }
  }
  const std::vector<int> group_of = pieces.Numbered();
  std::vector<std::vector<int>> groups(std::ranges::max(group_of) + 1);
  for (int gpu = 0; gpu < gpus; ++gpu) groups[group_of[gpu]].push_back(gpu);
  return groups;
}

Wiring WiringOf(const Server& server, const std::vector<std::vector<int>>& groups) {
  if (std::ranges::any_of(server.gpus, &Server::Gpu::switched)) return Wiring::kSwitch;
  if (groups.size() == server.gpus.size()) return Wiring::kPcie;
  for (const std::vector<int>& group : groups) {
    for (const int a : group) {
      if (!std::ranges::all_of(group, [&](int b) { return a == b || Linked(server, a, b); })) {
        return Wiring::kPartialMesh;
      }
    }
  }
  return Wiring::kMesh;
}

std::vector<int> ServingNics(const Server& server, const ServerSurvey& survey) {
  std::set<int> near, nearest;
  for (std::size_t gpu = 0; gpu < server.gpus.size(); ++gpu) {
    for (const int nic : survey.nearest_nics[gpu]) (IsNear(server.gpus[gpu], nic) ? near : nearest).insert(nic);
  }
  const std::set<int>& serving = near.empty() ? nearest : near;
  return {serving.begin(), serving.end()};
}

void FindFarNics(const Server& server, ServerSurvey& survey) {
  const auto has_near = [&](int gpu) {
    return !survey.nearest_nics[gpu].empty() && IsNear(server.gpus[gpu], survey.nearest_nics[gpu].front());
  };
  std::vector<int> far;
  bool relayed = server.links_known;
  for (const std::vector<int>& group : survey.groups) {
    for (const int gpu : group) {
      if (!has_near(gpu)) far.push_back(gpu);
    }
    relayed = relayed && std::ranges::any_of(group, has_near);
  }
  if (far.empty() || server.nics.empty()) return;
  std::ranges::sort(far);
  Finding finding{.code = "no_nearby_nic"};
  for (const int gpu : far) finding.subjects.push_back(server.gpus[gpu].name);
  finding.message = far.size() == server.gpus.size()
                        ? "No GPU shares a PCIe switch with a NIC."
                        : fmt::format("{} {} no NIC on the same PCIe switch.", Some(finding.subjects),
                                      far.size() == 1 ? "has" : "have");
  finding.message += relayed ? " NCCL can relay network traffic through a peer that has one, and they then share it."
                             : " Network traffic crosses the CPU, where NCCL leaves GPUDirect RDMA off by default.";
  survey.findings.push_back(std::move(finding));
}

std::string Shown(int count) { return std::to_string(count); }
std::string Shown(Bandwidth rate) { return Format(rate); }

// One finding for each value of `what` that is below the usual one.
template <typename T>
void FindSlow(const std::vector<std::pair<std::string, T>>& devices, std::string_view what, ServerSurvey& survey) {
  std::vector<T> values;
  values.reserve(devices.size());
  for (const auto& device : devices) values.push_back(device.second);
  const T usual = Usual(values);
  std::map<T, std::vector<std::string>> below;
  for (const auto& [name, value] : devices) {
    if (value < usual) below[value].push_back(name);
  }
  for (const auto& [value, names] : below) {
    survey.findings.push_back(
        {"slow_link",
         fmt::format("{} of {}: {}, where the others have {}.", what, Some(names), Shown(value), Shown(usual)), names});
  }
}

void FindSlowLinks(const Server& server, ServerSurvey& survey) {
  std::vector<std::pair<std::string, int>> links;
  std::vector<std::pair<std::string, Bandwidth>> to_cpu, ports, slots;
  for (const Server::Gpu& gpu : server.gpus) {
    if (server.links_known) links.emplace_back(gpu.name, gpu.links);
    if (gpu.to_cpu && !gpu.coherent_cpu_link) to_cpu.emplace_back(gpu.name, *gpu.to_cpu);
  }
  for (const int index : survey.serving_nics) {
    const Server::Nic& nic = server.nics[index];
    if (nic.rate) ports.emplace_back(nic.name, *nic.rate);
    if (nic.pcie) slots.emplace_back(nic.name, *nic.pcie);
  }
  FindSlow(links, "Working " + server.link_name + " links", survey);
  FindSlow(to_cpu, "PCIe path to the CPU", survey);
  FindSlow(ports, "Port rate", survey);
  FindSlow(slots, "PCIe link", survey);
}

void FindSplit(const Server& server, ServerSurvey& survey) {
  if (survey.groups.size() == 1 || survey.groups.size() == server.gpus.size()) return;
  Finding finding{.code = "disconnected"};
  for (const std::vector<int>& group : survey.groups) {
    std::vector<std::string> names;
    names.reserve(group.size());
    for (const int gpu : group) names.push_back(server.gpus[gpu].name);
    finding.subjects.push_back(Join(names, "+"));
  }
  finding.message = fmt::format("{} leaves the GPUs in {} groups, with only PCIe between them: {}.", server.link_name,
                                survey.groups.size(), Some(finding.subjects));
  survey.findings.push_back(std::move(finding));
}

}  // namespace

std::vector<int> Nearest(const std::vector<Path>& paths) {
  Path best = Path::kOtherSocket;
  for (const Path path : paths) best = std::min(best, path);
  std::vector<int> nearest;
  for (int index = 0; index < std::ssize(paths); ++index) {
    if (paths[index] == best) nearest.push_back(index);
  }
  return nearest;
}

bool IsNear(const Server::Gpu& gpu, int nic) {
  return gpu.paths[nic] <= (gpu.coherent_cpu_link ? Path::kHostBridge : Path::kSwitches);
}

ServerSurvey Survey(const Server& server) {
  ServerSurvey survey{.groups = Groups(server)};
  if (server.links_known) survey.wiring = WiringOf(server, survey.groups);
  for (const Server::Gpu& gpu : server.gpus) survey.nearest_nics.push_back(Nearest(gpu.paths));
  survey.serving_nics = ServingNics(server, survey);
  FindSlowLinks(server, survey);
  FindSplit(server, survey);
  FindFarNics(server, survey);
  return survey;
}

}  // namespace podplan::fabric
