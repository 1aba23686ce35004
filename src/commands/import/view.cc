#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/format.h"
#include "base/text.h"
#include "commands/fabric/blocks.h"
#include "commands/json_views.h"
#include "commands/sparse_table.h"

namespace podplan::commands {
namespace {

constexpr int kImportRowsShown = 16;

std::string CountAt(const Value& result, std::string_view key, std::string_view noun, std::string_view plural = {}) {
  return Counted(result[key].number(), noun, plural);
}

void AddImportFindings(const Value& result, Document& document) {
  Bullets bullets;
  for (const Value& finding : result["findings"].items()) bullets.items.push_back(finding["message"].text());
  document.answer += bullets.items.empty() ? " Nothing stands out."
                                           : fmt::format(" {}:", Counted(std::ssize(bullets.items), "finding"));
  if (!bullets.items.empty()) document.Add(std::move(bullets));
}

std::string ServerHeadline(const Value& result) {
  const std::string& wiring = result["wiring"].text();
  const std::string& link = result["link_name"].text();
  const std::vector<Value>& groups = result["groups"].items();
  const bool pairs = std::ranges::all_of(groups, [](const Value& group) { return group.items().size() <= 2; });
  const std::string joined = wiring == "unknown" || result["gpus"].number() == 1 ? ""
                             : wiring == "pcie"                                  ? " on PCIe alone"
                             : wiring == "switch"                                ? " on " + link + " switches"
                             : pairs                                             ? " bridged by " + link
                             : wiring == "mesh"                                  ? " in a full " + link + " mesh"
                                                                                 : " in a partial " + link + " mesh";
  return fmt::format("{} with {}{}, and {}.",
                     result["nodes"].number() == 1 ? "A server" : CountAt(result, "nodes", "node"),
                     CountAt(result, "gpus", "GPU"), joined,
                     result["nics"].number() == 0 ? "no NIC in the file" : CountAt(result, "nics", "NIC"));
}

Chart NicChart(const Value& result) {
  GraphChart chart{.tiers = {"GPUs", "NICs"}};
  std::map<std::string, int> nics;
  for (const Value& nic : result["nic_devices"].items()) {
    nics.emplace(nic["name"].text(), chart.nodes.size());
    chart.nodes.push_back({nic["name"].text(), 1});
  }
  for (const Value& gpu : result["gpu_devices"].items()) {
    for (const Value& nic : gpu["nearest_nics"].items()) {
      if (gpu["nic_nearby"].flag()) chart.edges.push_back({static_cast<int>(chart.nodes.size()), nics[nic.text()]});
    }
    chart.nodes.push_back({gpu["name"].text(), 0});
  }
  return {"Each GPU and the NICs near it", std::move(chart)};
}

Document ServerView(const Value& result) {
  Document document{.answer = ServerHeadline(result)};
  AddImportFindings(result, document);
  if (result["nics"].number() > 0) document.Add(NicChart(result));
  document.Add(SparseTable({{"GPU", "name"},
                            {result["link_name"] == "NVLink" ? "NVLinks" : "xGMI links", "links"},
                            {"Path to GPU", "gpu_path"},
                            {"Nearest GPUs", "nearest_gpus"},
                            {"PCIe", "pcie_bytes_per_s"},
                            {"Path to NIC", "nic_path"},
                            {"Nearest NICs", "nearest_nics"}},
                           result["gpu_devices"], kImportRowsShown));
  const JsonTable nics = SparseTable(
      {{"NIC", "name"}, {"Ports", "port_bytes_per_s"}, {"PCIe", "pcie_bytes_per_s"}, {"Serves GPUs", "serves_gpus"}},
      result["nic_devices"], kImportRowsShown);
  if (nics.columns.size() > 2) document.Add(nics);
  if (result["nics"].number() > 0 || result["wiring"] == "pcie") {
    document.assumptions.emplace_back(
        "PIX and PXB stay within PCIe switches; PHB and NODE cross a CPU, and SYS crosses between CPUs.");
  }
  if (result["format"] == "nvidia_smi" && result["wiring"] != "pcie" && result["gpus"].number() > 2) {
    document.assumptions.emplace_back(
        "The matrix does not show NVLink switches. They are inferred where a row adds up to more than 18 links.");
  }
  if (result["wiring"] == "unknown")
    document.assumptions.emplace_back("The file does not show the links between GPUs.");
  return document;
}

std::string ClusterHeadline(const Value& result) {
  if (result["format"] == "slurm_block") {
    return fmt::format("{} in {}.", CountAt(result, "nodes", "node"),
                       Counted(std::ssize(result["blocks"].items()), "block"));
  }
  std::vector<std::string> tiers;
  for (const Value& tier : result["tiers"].items())
    tiers.push_back(ShowAt(tier, "switches") + " " + tier["name"].text());
  const std::string hosts = result["nodes"].is_null() ? CountAt(result, "nics", "adapter")
                            : result["nics"].is_null()
                                ? CountAt(result, "nodes", "node")
                                : CountAt(result, "nodes", "node") + " and " + CountAt(result, "nics", "adapter");
  std::string headline = fmt::format("{} on {}{}.", hosts, CountAt(result, "switches", "switch", "switches"),
                                     tiers.size() > 1 ? " (" + Join(tiers, ", ") + ")" : "");
  double worst = 0;
  for (const Value& leaf : result["leaves"].items()) {
    if (leaf["oversubscription"].is_number()) worst = std::max(worst, leaf["oversubscription"].number());
  }
  if (worst > 1 + 1e-9) return headline + fmt::format(" The worst leaf is {}:1 oversubscribed.", FormatNumber(worst));
  return worst > 0 ? headline + " No leaf is oversubscribed." : headline;
}

Document ClusterView(const Value& result) {
  Document document{.answer = ClusterHeadline(result)};
  AddImportFindings(result, document);
  if (!result["drawing"].is_null()) document.Add(FabricChart("The network by tier", result["drawing"]));
  std::vector<Value> leaves = result["leaves"].items();
  std::ranges::stable_sort(leaves, std::greater(), [](const Value& leaf) {
    return leaf["oversubscription"].is_null() ? 0 : leaf["oversubscription"].number();
  });
  if (!leaves.empty()) {
    document.Add(SparseTable({{"Leaf", "name"},
                              {"Nodes", "nodes"},
                              {"Cables down", "links_down"},
                              {"Cables up", "links_up"},
                              {"Down", "down_bytes_per_s"},
                              {"Up", "up_bytes_per_s"},
                              {"Oversubscription", "oversubscription", Style::kRatio}},
                             leaves, kImportRowsShown));
  }
  if (!result["blocks"].items().empty())
    document.Add(SparseTable({{"Block", "name"}, {"Nodes", "nodes"}}, result["blocks"], kImportRowsShown));
  if (result["format"] == "ibnetdiscover") {
    document.assumptions.emplace_back(
        "Tiers are inferred from the cabling. Rates are per direction, after the line code. Every cabled adapter "
        "counts, storage and management too.");
  } else if (result["format"] == "slurm_tree") {
    document.assumptions.emplace_back("Slurm's file gives no cables or rates, so it cannot show oversubscription.");
  }
  return document;
}

void AddImportSaved(const Value& result, Document& document) {
  const Value& saved = result["saved"];
  const std::string& kind = result["saves"].text();
  if (saved.is_null()) {
    std::vector<std::string> flags;
    for (const Value& option : result["needs"].items()) flags.push_back("--" + option.text());
    document.Add(Paragraph{
        fmt::format("To save a {} file, add -o FILE and what this file does not say: {}.", kind, Join(flags, ", "))});
    return;
  }
  const std::string nodes = kind == "fabric" ? CountAt(saved, "nodes", "node") : "nodes";
  const std::string nics = kind == "fabric" ? "" : " and " + CountAt(saved, "nics_per_node", "NIC");
  document.Add(Paragraph{fmt::format("Wrote {}, for --{}: {} of {}{}.", ShowAt(result, "written"), kind, nodes,
                                     CountAt(saved, "gpus_per_node", "GPU"), nics)});
  if (kind == "system") {
    document.Add(
        JsonTable{{{"Level", "name"}, {"Link", "link"}, {"GPUs joined", "gpus"}, {"Each GPU", "gpu_bytes_per_s"}},
                  saved["levels"]});
  }
  document.assumptions.push_back(
      kind == "system"
          ? fmt::format("The GPU, the latencies and all else that the file does not show are those of {}.",
                        ShowAt(saved, "system"))
          : fmt::format("The link between a node's GPUs is that of {}. A node's NICs go to its GPUs in order.",
                        ShowAt(saved, "system")));
}

Document ImportView(const Value& result) {
  Document document = result["gpus"].is_null() ? ClusterView(result) : ServerView(result);
  AddImportSaved(result, document);
  return document;
}

}  // namespace

std::vector<CommandView> ImportViews() { return {{"fabric import", ImportView}}; }

}  // namespace podplan::commands
