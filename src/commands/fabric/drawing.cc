#include "commands/fabric/drawing.h"

#include <algorithm>
#include <map>

#include "base/arithmetic.h"
#include "fabric/name_list.h"

namespace podplan::commands {
namespace {

constexpr int kWidestRow = 18;
constexpr int kLargestCircle = 64;

struct Member {
  const std::string* name;
  int first_vertex;
  int vertices;
};

// The hosts, then the switches of each tier.
std::vector<std::vector<Member>> Rows(const fabric::Graph& graph) {
  std::vector<std::vector<Member>> rows(1 + graph.tiers.size());
  for (const fabric::Host& host : graph.hosts) rows[0].push_back({&host.name, host.first_gpu, host.gpus});
  for (int vertex = graph.gpus(); vertex < graph.vertices(); ++vertex) {
    rows[1 + graph.TierOf(vertex)].push_back({&graph.SwitchAt(vertex).name, vertex, 1});
  }
  return rows;
}

std::string GroupName(const std::vector<std::string>& names) {
  const std::string list = fabric::CompressNames(names);
  return list.find(',') == list.npos ? list : names.front() + " … " + names.back();
}

}  // namespace

report::GraphChart Drawing(const fabric::Graph& graph, const std::vector<double>& loads,
                           const std::vector<int>& failed) {
  const auto is_out = [&](const Member& member) { return std::ranges::binary_search(failed, member.first_vertex); };
  report::GraphChart chart{.tiers = graph.tiers};
  chart.tiers.insert(chart.tiers.begin(), "nodes");
  std::vector<int> node_of(graph.vertices());
  const std::vector<std::vector<Member>> rows = Rows(graph);
  for (int tier = 0; tier < std::ssize(rows); ++tier) {
    const std::vector<Member>& row = rows[tier];
    const auto size = CeilDiv<std::size_t>(row.size(), rows.size() == 1 ? kLargestCircle : kWidestRow);
    for (std::size_t index = 0; index < row.size();) {
      const bool out = is_out(row[index]);
      std::vector<std::string> names;
      for (; index < row.size() && names.size() < size && is_out(row[index]) == out; ++index) {
        names.push_back(*row[index].name);
        std::fill_n(node_of.begin() + row[index].first_vertex, row[index].vertices, chart.nodes.size());
      }
      chart.nodes.push_back({GroupName(names), tier, out});
    }
  }
  std::map<std::pair<int, int>, report::GraphChart::Edge> edges;
  for (std::size_t index = 0; index < graph.links.size(); ++index) {
    const fabric::Link& link = graph.links[index];
    const auto [from, to] = std::minmax(node_of[link.a], node_of[link.b]);
    if (from == to) continue;
    auto& edge = edges.try_emplace({from, to}, report::GraphChart::Edge{from, to, 0}).first->second;
    edge.links += link.cables;
    if (!loads.empty()) edge.load = std::max(edge.load.value_or(0), loads[index]);
  }
  for (const auto& [ends, edge] : edges) chart.edges.push_back(edge);
  return chart;
}

Value DrawingJson(const report::GraphChart& drawing) {
  const auto node_json = [](const report::GraphChart::Node& node) {
    return Value::Object({{"name", node.name}, {"tier", node.tier}, {"failed", node.failed}});
  };
  const auto edge_json = [](const report::GraphChart::Edge& edge) {
    Value json = Value::Object({{"from", edge.from}, {"to", edge.to}, {"links", edge.links}});
    if (edge.load) json.Add("load", edge.load);
    return json;
  };
  return Value::Object({{"tiers", drawing.tiers},
                        {"nodes", Value::Array(drawing.nodes, node_json)},
                        {"edges", Value::Array(drawing.edges, edge_json)}});
}

}  // namespace podplan::commands
