#include "fabric/failures.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "base/format.h"
#include "base/random.h"
#include "base/text.h"
#include "fabric/name_list.h"

namespace podplan::fabric {
namespace {

class Vertices {
 public:
  Vertices(const Graph& graph, std::string_view where) : graph_(graph), where_(where) {
    for (int vertex = 0; vertex < graph.vertices(); ++vertex) index_.emplace(graph.NameOf(vertex), vertex);
  }

  int Find(std::string_view name) const {
    const auto found = index_.find(std::string(Trim(name)));
    if (found != index_.end()) return found->second;
    throw InputError(
        where_, fmt::format("the fabric has no switch or GPU {}", Quoted(name)),
        fmt::format("Its names are like {} and {}", graph_.NameOf(graph_.vertices() - 1), graph_.NameOf(0)));
  }

 private:
  const Graph& graph_;
  std::string_view where_;
  std::unordered_map<std::string, int> index_;
};

void CutCable(Graph& graph, int a, int b, std::string_view where) {
  const auto link = std::ranges::find_if(
      graph.links, [&](const Link& l) { return l.cables > 0 && std::minmax(l.a, l.b) == std::minmax(a, b); });
  if (link == graph.links.end()) {
    throw InputError(where, fmt::format("no cable is left between {} and {}", graph.NameOf(a), graph.NameOf(b)),
                     "`podplan fabric design --cables` lists the cables");
  }
  link->cables -= 1;
}

}  // namespace

Graph WithFailures(Graph graph, const std::vector<std::string>& failures, std::string_view where) {
  if (failures.empty()) return graph;
  const Vertices vertices(graph, where);
  std::vector<bool> failed(graph.vertices());
  for (const std::string& list : failures) {
    for (const std::string& name : ExpandNames(list, where, kMostSwitches)) {
      const std::size_t colon = name.find(':');
      if (colon == name.npos) {
        failed[vertices.Find(name)] = true;
      } else {
        CutCable(graph, vertices.Find(name.substr(0, colon)), vertices.Find(name.substr(colon + 1)), where);
      }
    }
  }
  std::erase_if(graph.links, [&](const Link& link) { return link.cables == 0 || failed[link.a] || failed[link.b]; });
  return graph;
}

Graph WithRandomFailures(Graph graph, int count, std::uint64_t seed, std::string_view where) {
  const auto inner = [&](const Link& link) { return !graph.IsGpu(link.a) && !graph.IsGpu(link.b); };
  const bool any_inner = std::ranges::any_of(graph.links, inner);
  std::vector<int> cables;  // The link of each.
  for (int index = 0; index < std::ssize(graph.links); ++index) {
    if (!any_inner || inner(graph.links[index])) cables.insert(cables.end(), graph.links[index].cables, index);
  }
  if (count > std::ssize(cables)) {
    throw InputError(where,
                     fmt::format("the fabric has only {}{}", Counted(static_cast<double>(cables.size()), "cable"),
                                 any_inner ? " between switches" : ""));
  }
  Shuffle(cables, seed);
  for (int drawn = 0; drawn < count; ++drawn) graph.links[cables[drawn]].cables -= 1;
  std::erase_if(graph.links, [](const Link& link) { return link.cables == 0; });
  return graph;
}

std::vector<int> FailedSwitches(const Graph& whole, const Graph& damaged) {
  std::vector<bool> failed(whole.vertices());
  for (const Link& link : whole.links) failed[link.a] = failed[link.b] = true;
  for (const Link& link : damaged.links) failed[link.a] = failed[link.b] = false;
  std::vector<int> switches;
  for (int vertex = whole.gpus(); vertex < whole.vertices(); ++vertex) {
    if (failed[vertex]) switches.push_back(vertex);
  }
  return switches;
}

std::vector<int> MostCriticalSwitches(const Graph& graph) {
  const auto lower_first = [&](const Link& link) {
    return graph.TierOf(link.a) < graph.TierOf(link.b) ? std::pair(link.a, link.b) : std::pair(link.b, link.a);
  };
  std::vector<Bandwidth> up(graph.vertices());
  for (const Link& link : graph.links) up[lower_first(link).first] += link.cables * link.rate;
  std::vector<std::pair<double, Bandwidth>> harm(graph.vertices());
  for (const Link& link : graph.links) {
    const auto [lower, upper] = lower_first(link);
    harm[upper].first = std::max(harm[upper].first, link.cables * link.rate / up[lower]);
    harm[upper].second += link.cables * link.rate;
  }
  std::vector<int> worst(graph.tiers.size(), -1);
  for (int vertex = graph.gpus(); vertex < graph.vertices(); ++vertex) {
    int& known = worst[graph.TierOf(vertex)];
    if (known < 0 || harm[vertex] > harm[known]) known = vertex;
  }
  if (graph.has_nic_tier()) worst.front() = -1;
  std::erase(worst, -1);
  return worst;
}

Graph WithoutSwitch(Graph graph, int vertex) {
  std::erase_if(graph.links, [&](const Link& link) { return link.a == vertex || link.b == vertex; });
  return graph;
}

}  // namespace podplan::fabric
