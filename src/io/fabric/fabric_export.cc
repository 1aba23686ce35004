#include "io/fabric/fabric_export.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "fabric/cuts.h"
#include "fabric/name_list.h"
#include "io/csv_cell.h"

namespace podplan::io {
namespace {

using fabric::Graph;

double InGigabits(Bandwidth rate) { return rate / GBps(1) * 8; }

// A host or a switch of the Slurm tree, and a vertex that shows which piece of the fabric it lies in.
struct Branch {
  std::string name;
  int vertex = 0;
};

// Adds a line for each piece of `partition`, and returns those pieces.
std::vector<Branch> AddSlurmLevel(const Graph& graph, const fabric::Partition& partition,
                                  const std::vector<Branch>& children, std::string_view key, std::string& text) {
  std::map<int, std::string> names;
  for (int vertex = graph.gpus(); vertex < graph.vertices(); ++vertex) {
    if (graph.tiers[graph.TierOf(vertex)] == partition.name) {
      names.emplace(partition.part_of[vertex], graph.NameOf(vertex));
    }
  }
  std::map<int, std::vector<const Branch*>> members;
  for (const Branch& child : children) members[partition.part_of[child.vertex]].push_back(&child);
  std::vector<Branch> parents;
  for (const auto& [part, below] : members) {
    std::vector<std::string> list;
    for (const Branch* child : below) list.push_back(child->name);
    const std::string name = names.emplace(part, partition.name + std::to_string(parents.size())).first->second;
    text += fmt::format("SwitchName={} {}={}\n", name, key, fabric::CompressNames(list));
    parents.push_back({name, below.front()->vertex});
  }
  return parents;
}

}  // namespace

std::string WriteCableList(const Graph& graph) {
  std::string text = "from,from_port,to,to_port,gigabits_per_s\n";
  std::vector<int> ports(graph.vertices());
  for (const fabric::Link& link : graph.links) {
    if (graph.has_nic_tier() && std::minmax({graph.TierOf(link.a), graph.TierOf(link.b)}) == std::pair(-1, 0)) {
      continue;  // Inside a node.
    }
    const std::string from = CsvCell(graph.NameOf(link.a));
    const std::string to = CsvCell(graph.NameOf(link.b));
    for (int cable = 0; cable < link.cables; ++cable) {
      text += fmt::format("{},{},{},{},{:.12g}\n", from, ++ports[link.a], to, ++ports[link.b], InGigabits(link.rate));
    }
  }
  return text;
}

std::string WriteGraphviz(const Graph& graph) {
  std::string text = fmt::format("graph \"{}\" {{\n  node [shape=box];\n", fabric::ToName(graph.name));
  std::vector<std::string> rows(graph.tiers.size());
  for (const fabric::Switch& s : graph.switches) rows[s.tier] += fmt::format(" \"{}\";", s.name);
  for (const std::string& row : rows) text += fmt::format("  {{rank=same;{}}}\n", row);
  for (const fabric::Link& link : graph.links) {
    const std::string label = link.cables > 1 ? fmt::format(" [label=\"{}\"]", link.cables) : "";
    text += fmt::format("  \"{}\" -- \"{}\"{};\n", graph.NameOf(link.a), graph.NameOf(link.b), label);
  }
  return text + "}\n";
}

std::string WriteSlurmTopology(const Graph& graph) {
  std::string text = "# Switches that serve the same nodes appear as the first of them.\n";
  std::vector<Branch> branches;
  branches.reserve(graph.hosts.size());
  for (const fabric::Host& host : graph.hosts) branches.push_back({host.name, host.first_gpu});
  std::vector<fabric::Partition> partitions = fabric::Partitions(graph, /*whole_nodes=*/false);
  if (partitions.back().name == fabric::kHalves) {
    partitions.back() = {"top", std::vector<int>(graph.vertices())};
  }
  const std::size_t first = graph.has_nic_tier() ? 2 : 1;
  for (std::size_t level = first; level < partitions.size(); ++level) {
    branches = AddSlurmLevel(graph, partitions[level], branches, level == first ? "Nodes" : "Switches", text);
  }
  return text;
}

}  // namespace podplan::io
