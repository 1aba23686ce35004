#include "commands/fabric/json.h"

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

Value Drawing(const fabric::Graph& graph, const std::vector<double>& loads) {
  Value nodes = Value::Array();
  std::vector<int> node_of(graph.vertices());
  const std::vector<std::vector<Member>> rows = Rows(graph);
  for (std::size_t tier = 0; tier < rows.size(); ++tier) {
    const std::vector<Member>& row = rows[tier];
    const auto size = CeilDiv<std::size_t>(row.size(), rows.size() == 1 ? kLargestCircle : kWidestRow);
    for (std::size_t first = 0; first < row.size(); first += size) {
      std::vector<std::string> names;
      for (std::size_t index = first; index < std::min(first + size, row.size()); ++index) {
        names.push_back(*row[index].name);
        std::fill_n(node_of.begin() + row[index].first_vertex, row[index].vertices, nodes.items().size());
      }
      nodes.Append(Value::Object({{"name", GroupName(names)}, {"tier", tier}}));
    }
  }
  std::map<std::pair<int, int>, std::pair<int, double>> bundles;  // From their ends to their cables and load.
  for (std::size_t index = 0; index < graph.links.size(); ++index) {
    const fabric::Link& link = graph.links[index];
    if (node_of[link.a] == node_of[link.b]) continue;
    auto& [cables, load] = bundles[std::minmax(node_of[link.a], node_of[link.b])];
    cables += link.cables;
    if (!loads.empty()) load = std::max(load, loads[index]);
  }
  Value edges = Value::Array(bundles, [&](const auto& bundle) {
    const auto& [ends, carries] = bundle;
    Value edge = Value::Object({{"from", ends.first}, {"to", ends.second}, {"links", carries.first}});
    if (!loads.empty()) edge.Add("load", carries.second);
    return edge;
  });
  std::vector<std::string> tiers = {"nodes"};
  tiers.insert(tiers.end(), graph.tiers.begin(), graph.tiers.end());
  return Value::Object({{"tiers", tiers}, {"nodes", std::move(nodes)}, {"edges", std::move(edges)}});
}

}  // namespace podplan::commands
