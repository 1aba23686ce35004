#include "fabric/survey/cluster_graph.h"

#include <fmt/core.h>

#include <cmath>
#include <cstdint>
#include <tuple>
#include <unordered_map>

#include "base/error.h"
#include "base/format.h"
#include "base/quantity.h"
#include "fabric/nics.h"

namespace podplan::fabric {
namespace {

constexpr int kLeftOut = -1;
constexpr std::size_t kRoomForSuffix = 16;

struct Bundle {
  Cluster::End a, b;
  int cables = 1;
  Bandwidth rate;
};

std::vector<Bundle> PhysicalBundles(const Cluster& cluster, const ClusterFacts& facts) {
  std::vector<Bundle> bundles;
  bundles.reserve(cluster.cables.size());
  for (const auto& [a, b, rate] : cluster.cables) bundles.push_back({a, b, 1, rate.value_or(facts.port)});
  return bundles;
}

// Cables that stand for a logical cluster's joins: each host's NICs spread over its leaves, and each switch gets the
// uplinks that its oversubscription implies.
std::vector<Bundle> LogicalBundles(const Cluster& cluster, const ClusterSurvey& survey, const ClusterFacts& facts) {
  std::vector<std::vector<int>> leaves(cluster.hosts.size()), parents(cluster.switches.size());
  for (const auto& [a, b, rate] : cluster.cables) (b.at_switch ? parents : leaves)[b.index].push_back(a.index);
  std::vector<Bundle> bundles;
  std::vector<double> ports_down(cluster.switches.size());
  for (const int host : facts.hosts) {
    for (int nic = 0; nic < facts.nics_per_node && !leaves[host].empty(); ++nic) {
      const int leaf = leaves[host][nic * leaves[host].size() / facts.nics_per_node];
      bundles.push_back({{true, leaf}, {false, host}, 1, facts.port});
      ports_down[leaf] += 1;
    }
  }
  for (int tier = 0; tier + 1 < std::ssize(survey.tiers); ++tier) {
    for (int at = 0; at < std::ssize(parents); ++at) {
      if (survey.tier_of[at] != tier || ports_down[at] == 0) continue;
      for (const int parent : parents[at]) {
        const double ports = ports_down[at] / facts.oversubscription[tier] / static_cast<double>(parents[at].size());
        const int cables = static_cast<int>(std::clamp<double>(std::ceil(ports - 1e-9), 1, kMostPorts));
        bundles.push_back({{true, parent}, {true, at}, cables, facts.port * (ports / cables)});
        ports_down[parent] += ports;
      }
    }
  }
  return bundles;
}

class Builder {
 public:
  Builder(const Cluster& cluster, const ClusterSurvey& survey, const ClusterFacts& facts)
      : place_(cluster.hosts.size(), kLeftOut), ports_(cluster.hosts.size()) {
    graph_.tiers = survey.tiers;
    for (const int host : facts.hosts) {
      place_[host] = static_cast<int>(graph_.hosts.size());
      graph_.AddHost(Unique(cluster.hosts[host].name), facts.gpus_per_node);
    }
    for (std::size_t at = 0; at < cluster.switches.size(); ++at) {
      graph_.AddSwitch({Unique(cluster.switches[at].name), survey.tier_of[at], cluster.switches[at].ports});
    }
  }

  Graph Build(std::vector<Bundle> bundles) {
    const auto left_out = [&](const Cluster::End& end) { return !end.at_switch && place_[end.index] == kLeftOut; };
    std::erase_if(bundles, [&](const Bundle& bundle) {
      return left_out(bundle.a) || left_out(bundle.b) ||
             (bundle.a.at_switch == bundle.b.at_switch && bundle.a.index == bundle.b.index);
    });
    for (const Bundle& bundle : bundles) {
      for (const Cluster::End* end : {&bundle.a, &bundle.b}) {
        if (!end->at_switch) ++ports_[end->index].count;
      }
    }
    for (const Bundle& bundle : bundles) {
      const int a = Plug(bundle.a, bundle.rate);
      Link(a, Plug(bundle.b, bundle.rate), bundle.cables, bundle.rate);
    }
    AddNicTier(graph_);
    for (const auto& [key, cables] : cables_) {
      const auto& [a, b, rate] = key;
      graph_.links.push_back({a, b, cables, rate});
    }
    return std::move(graph_);
  }

 private:
  struct Ports {
    int count = 0;
    int used = 0;
  };

  std::string Unique(const std::string& wanted) {
    std::string name = ToName(wanted);
    const std::string stem = ToName(name.substr(0, kLongestName - kRoomForSuffix));
    while (!uses_.emplace(name, 1).second) name = fmt::format("{}_{}", stem, ++uses_[stem]);
    return name;
  }

  void Link(int a, int b, int cables, Bandwidth rate) {
    if (std::pair(graph_.TierOf(a), -a) < std::pair(graph_.TierOf(b), -b) && !graph_.IsGpu(b)) std::swap(a, b);
    cables_[{a, b, rate}] += cables;
  }

  // The vertex that the next cable at `end` joins.
  int Plug(const Cluster::End& end, Bandwidth rate) {
    if (end.at_switch) return graph_.gpus() + end.index;
    auto& [count, used] = ports_[end.index];
    const int vertex = PlugNic(graph_, graph_.hosts[place_[end.index]], used++, count, rate);
    if (!graph_.IsGpu(vertex)) graph_.switches.back().name = Unique(graph_.switches.back().name);
    return vertex;
  }

  std::vector<int> place_;  // Of each of the cluster's hosts, among the graph's.
  std::vector<Ports> ports_;
  std::unordered_map<std::string, int> uses_;
  std::map<std::tuple<int, int, Bandwidth>, int> cables_;
  Graph graph_;
};

}  // namespace

Graph ToGraph(const Cluster& cluster, const ClusterSurvey& survey, const ClusterFacts& facts) {
  const std::int64_t ends = std::ssize(facts.hosts) * std::max(facts.gpus_per_node, facts.nics_per_node);
  if (ends > kMostGpus) {
    throw InputError("--nodes",
                     fmt::format("the fabric would have {} GPUs or NICs, past the limit of {}",
                                 FormatNumber(static_cast<double>(ends)), FormatNumber(kMostGpus)),
                     "Name fewer nodes");
  }
  return Builder(cluster, survey, facts)
      .Build(cluster.physical ? PhysicalBundles(cluster, facts) : LogicalBundles(cluster, survey, facts));
}

}  // namespace podplan::fabric
