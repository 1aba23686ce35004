#include <algorithm>
#include <map>

#include "commands/import/import.h"
#include "fabric/graph.h"

namespace podplan::commands {
namespace {

using fabric::Wiring;
using io::TopologyFormat;

constexpr int kImportRowsShown = 16;

Document WithFindings(const std::string& headline, const std::vector<fabric::Finding>& findings) {
  if (findings.empty()) return {.answer = headline + " Nothing stands out."};
  Bullets bullets;
  for (const fabric::Finding& finding : findings) bullets.items.push_back(finding.message);
  return {.answer = fmt::format("{} {}:", headline, Counted(std::ssize(findings), "finding")), .blocks = {bullets}};
}

std::string ServerHeadline(const fabric::Server& server, const fabric::ServerSurvey& survey) {
  const Wiring wiring = survey.wiring;
  const std::string& link = server.link_name;
  const bool pairs = std::ranges::all_of(survey.groups, [](const auto& group) { return group.size() <= 2; });
  const std::string joined = wiring == Wiring::kUnknown || server.gpus.size() == 1 ? ""
                             : wiring == Wiring::kPcie                             ? " on PCIe alone"
                             : wiring == Wiring::kSwitch                           ? " on " + link + " switches"
                             : pairs                                               ? " bridged by " + link
                             : wiring == Wiring::kMesh                             ? " in a full " + link + " mesh"
                                                                                   : " in a partial " + link + " mesh";
  return fmt::format("{} with {}{}, and {}.", server.nodes == 1 ? "A server" : Counted(server.nodes, "node"),
                     Counted(std::ssize(server.gpus), "GPU"), joined,
                     server.nics.empty() ? "no NIC in the file" : Counted(std::ssize(server.nics), "NIC"));
}

Chart NicChart(const fabric::Server& server, const std::vector<GpuRow>& gpus) {
  GraphChart chart{.tiers = {"GPUs", "NICs"}};
  std::map<std::string, int> nics;
  for (const fabric::Server::Nic& nic : server.nics) {
    nics.emplace(nic.name, chart.nodes.size());
    chart.nodes.push_back({nic.name, 1});
  }
  for (const GpuRow& gpu : gpus) {
    for (const std::string& nic : gpu.nearest_nics) {
      if (gpu.nic_nearby) chart.edges.push_back({static_cast<int>(chart.nodes.size()), nics[nic]});
    }
    chart.nodes.push_back({gpu.name, 0});
  }
  return {"Each GPU and the NICs near it", std::move(chart)};
}

std::string ClusterHeadline(const fabric::Cluster& cluster, const fabric::ClusterSurvey& survey) {
  std::vector<std::string> hosts;
  if (const std::optional<int> nodes = cluster.NamedHosts()) hosts.push_back(Counted(*nodes, "node"));
  if (cluster.adapters) hosts.push_back(Counted(*cluster.adapters, "adapter"));
  if (cluster.switches.empty() && !cluster.blocks.empty()) {
    return fmt::format("{} in {}.", fabric::Some(hosts), Counted(std::ssize(cluster.blocks), "block"));
  }
  std::string headline =
      fmt::format("{} on {}.", fabric::Some(hosts), fabric::SwitchesByTier(survey.tiers, survey.switches));
  double worst = 0;
  for (const fabric::Leaf& leaf : survey.leaves) worst = std::max(worst, leaf.oversubscription().value_or(0));
  if (worst > 1 + 1e-9) return headline + fmt::format(" The worst leaf is {}:1 oversubscribed.", FormatNumber(worst));
  return worst > 0 ? headline + " No leaf is oversubscribed." : headline;
}

}  // namespace

Document ServerView(const io::TopologyFile& file, const fabric::ServerSurvey& survey, const std::vector<GpuRow>& gpus) {
  const auto& server = std::get<fabric::Server>(file.content);
  Document document = WithFindings(ServerHeadline(server, survey), survey.findings);
  if (!server.nics.empty()) document.Add(NicChart(server, gpus));
  Table devices{.shown = kImportRowsShown};
  for (const GpuRow& gpu : gpus) {
    devices.AddRow({{"GPU", "name", gpu.name},
                    {server.link_name == "NVLink" ? "NVLinks" : "xGMI links", "links", gpu.links},
                    {"Path to GPU", "gpu_path", gpu.gpu_path},
                    {"Nearest GPUs", "nearest_gpus", gpu.nearest_gpus},
                    {"PCIe", "pcie_bytes_per_s", gpu.pcie},
                    {"Path to NIC", "nic_path", gpu.nic_path},
                    {"Nearest NICs", "nearest_nics", gpu.nearest_nics}});
  }
  devices.DropEmptyColumns();
  document.Add(std::move(devices));
  Table nics{.shown = kImportRowsShown};
  for (const fabric::Server::Nic& nic : server.nics) {
    nics.AddRow({{"NIC", "name", nic.name},
                 {"Ports", "port_bytes_per_s", nic.rate},
                 {"PCIe", "pcie_bytes_per_s", nic.pcie},
                 {"Serves GPUs", "serves_gpus", std::ranges::binary_search(survey.serving_nics, nics.rows())}});
  }
  nics.DropEmptyColumns();
  if (nics.columns.size() > 2) document.Add(std::move(nics));
  std::vector<std::string>& notes = document.assumptions;
  if (!server.nics.empty() || survey.wiring == Wiring::kPcie) {
    notes.emplace_back(
        "PIX and PXB stay within PCIe switches; PHB and NODE cross a CPU, and SYS crosses between CPUs.");
  }
  if (file.format == TopologyFormat::kNvidiaSmi && survey.wiring != Wiring::kPcie && gpus.size() > 2) {
    notes.emplace_back(
        "The matrix does not show NVLink switches. They are inferred where a row adds up to more than 18 links.");
  }
  if (survey.wiring == Wiring::kUnknown) notes.emplace_back("The file does not show the links between GPUs.");
  return document;
}

Document ClusterView(const io::TopologyFile& file, const fabric::ClusterSurvey& survey, std::vector<LeafRow> leaves,
                     const std::optional<GraphChart>& drawing) {
  const auto& cluster = std::get<fabric::Cluster>(file.content);
  Document document = WithFindings(ClusterHeadline(cluster, survey), survey.findings);
  if (drawing) document.Add(Chart{"The network by tier", *drawing});
  std::ranges::stable_sort(leaves, std::greater(), &LeafRow::oversubscription);
  Table table{.shown = kImportRowsShown};
  for (const LeafRow& leaf : leaves) {
    table.AddRow({{"Leaf", "name", leaf.name},
                  {"Nodes", "nodes", leaf.nodes},
                  {"Cables down", "links_down", leaf.cables_down},
                  {"Cables up", "links_up", leaf.cables_up},
                  {"Down", "down_bytes_per_s", leaf.down},
                  {"Up", "up_bytes_per_s", leaf.up},
                  {"Oversubscription", "oversubscription", Ratio(leaf.oversubscription)}});
  }
  table.DropEmptyColumns();
  if (!leaves.empty()) document.Add(std::move(table));
  Table blocks{.shown = kImportRowsShown};
  for (const auto& [name, hosts] : cluster.blocks)
    blocks.AddRow({{"Block", "name", name}, {"Nodes", "nodes", hosts.size()}});
  if (!cluster.blocks.empty()) document.Add(std::move(blocks));
  if (file.format == TopologyFormat::kIbnetdiscover) {
    document.assumptions.emplace_back(
        "Tiers are inferred from the cabling. Rates are per direction, after the line code. Every cabled adapter "
        "counts, storage and management too.");
  } else if (file.format == TopologyFormat::kSlurmTree) {
    document.assumptions.emplace_back("Slurm's file gives no cables or rates, so it cannot show oversubscription.");
  }
  return document;
}

}  // namespace podplan::commands
