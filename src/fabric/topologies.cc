#include "fabric/topologies.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "fabric/tree.h"

namespace podplan::fabric {
namespace {

TreeRules RulesOf(const DesignRequest& request) {
  return {.radix = request.radix,
          .leaf_taper = request.leaf_taper,
          .spine_taper = request.spine_taper,
          .rails = request.topology == Topology::kRail ? request.gpus_per_node : 1,
          .per_node = request.topology == Topology::kFatTree ? request.gpus_per_node : 1};
}

// GPU g is cabled to the planes of share g % Shares().
int Shares(const DesignRequest& request) { return PlanesOf(request) / request.gpu_links; }

// Short rails share a switch. Planes never do: they are there to fail apart.
int RailsOnASwitch(const DesignRequest& request, int tiers) {
  return request.topology == Topology::kRailOnly && tiers == 1 ? request.radix / (request.gpus / Shares(request)) : 1;
}

// The first-level switches that a supernode's GPU spreads its links over, if each takes at most `most` of them.
std::optional<int> SupernodePlanes(const DesignRequest& request, int most) {
  if (most < 1 || (request.planes && CeilDiv(request.gpu_links, *request.planes) > most)) return std::nullopt;
  return request.planes.value_or(CeilDiv(request.gpu_links, most));
}

int LinksToPlane(int links, int planes, int plane) { return links / planes + (plane < links % planes ? 1 : 0); }

void JoinGpus(Graph& graph, int vertex, int first, int count, int cables, Bandwidth port) {
  for (int gpu = first; gpu < std::min(first + count, graph.gpus()); ++gpu) {
    graph.links.push_back({vertex, gpu, cables, port});
  }
}

int DragonflyGpusPerSwitch(const DesignRequest& request) { return (request.radix + 1) / 4; }

// The links between two groups `apart` places from each other round a circle. Every pair gets the same number, and the
// ports left over go to the farthest pairs.
int GlobalLinks(int ports, int groups, int apart) {
  const int spare = ports % (groups - 1);
  const int short_of_opposite = groups / 2 - std::min(apart, groups - apart);
  const bool extra = groups % 2 == 1          ? short_of_opposite < spare / 2
                     : short_of_opposite == 0 ? spare % 2 == 1
                                              : short_of_opposite <= spare / 2;
  return ports / (groups - 1) + (extra ? 1 : 0);
}

}  // namespace

int PlanesOf(const DesignRequest& request) {
  if (request.topology == Topology::kRailOnly) return request.domain();
  if (request.topology != Topology::kMultiPlane) return 1;
  return request.planes.value_or(request.gpu_links > 1 ? request.gpu_links : request.gpus_per_node);
}

std::int64_t MostInTrees(const DesignRequest& request, int tiers) {
  return MostEndpoints(RulesOf(request), tiers) * Shares(request);
}

PartTotals PartsOfTrees(const DesignRequest& request, int tiers) {
  const TreePlan plan = PlanTree(RulesOf(request), request.gpus / Shares(request), tiers);
  const int trees = CeilDiv(PlanesOf(request), RailsOnASwitch(request, tiers));
  return {.switches = trees * plan.switches(),
          .gpu_cables = std::int64_t{request.gpus} * request.gpu_links,
          .switch_cables = std::int64_t{trees} * (plan.leaves * plan.leaf.up + plan.spines * plan.spine.up)};
}

void WireTreeDesign(Design& design, const DesignRequest& request, int tiers) {
  const int shares = Shares(request);
  const int endpoints = request.gpus / shares;
  const TreePlan plan = PlanTree(RulesOf(request), endpoints, tiers);
  const int packed = RailsOnASwitch(request, tiers);
  std::vector<std::vector<int>> planes(CeilDiv(PlanesOf(request), packed));
  for (int gpu = 0; gpu < request.gpus; ++gpu) {
    for (int link = 0; link < request.gpu_links; ++link) {
      planes[gpu % shares / packed * request.gpu_links + link].push_back(gpu);
    }
  }
  WireTrees(design.graph, plan, planes, request.radix, request.port);
  const int on_rail = endpoints / plan.rails;
  if (tiers >= 2) design.tapers.push_back(std::min<double>(plan.leaf.down, on_rail) / plan.leaf.up);
  if (tiers == 3) design.tapers.push_back(std::min<double>(plan.spine.down, plan.leaves) / plan.spine.up);
  // Where more tiers were asked for than are needed, no path climbs to the top.
  design.diameter_hops = plan.leaves == 1 ? 2 : tiers == 2 || plan.leaves <= plan.spine.down ? 4 : 6;
}

std::int64_t MostInSupernode(const DesignRequest& request, int tiers) {
  if (tiers == 1) return request.radix / CeilDiv(request.gpu_links, request.planes.value_or(request.gpu_links));
  const bool fits =
      SupernodePlanes(request, MostDown(request.radix, request.leaf_taper) / request.gpus_per_node).has_value();
  return tiers == 2 && fits ? std::int64_t{request.radix} * request.gpus_per_node : 0;
}

void WireSupernode(Design& design, const DesignRequest& request, int tiers) {
  Graph& graph = design.graph;
  const int below = tiers == 1 ? request.gpus : request.gpus_per_node;
  const int nodes = request.gpus / below;
  const int down_ports = tiers == 1 ? request.radix : MostDown(request.radix, request.leaf_taper);
  const int planes = SupernodePlanes(request, down_ports / below).value();
  const int first = AddTier(graph, "first", nodes * planes, request.radix);
  for (int chip = 0; chip < nodes * planes; ++chip) {
    JoinGpus(graph, first + chip, chip / planes * below, below, LinksToPlane(request.gpu_links, planes, chip % planes),
             request.port);
  }
  design.diameter_hops = nodes == 1 ? 2 : 4;
  if (tiers == 1) return;
  int second = graph.vertices();
  int all_uplinks = 0;
  for (int plane = 0; plane < planes; ++plane) {
    const int uplinks = UplinksFor(below * LinksToPlane(request.gpu_links, planes, plane), request.leaf_taper);
    const int chips = EvenSpread(nodes, uplinks, request.radix);
    for (const int end = second + chips; second < end; ++second) {
      for (int node = 0; node < nodes; ++node) {
        graph.links.push_back({second, first + node * planes + plane, uplinks / chips, request.port});
      }
    }
    all_uplinks += uplinks;
  }
  AddTier(graph, "second", second - graph.vertices(), request.radix);
  design.tapers = {static_cast<double>(below * request.gpu_links) / all_uplinks};
}

std::int64_t MostInDragonfly(const DesignRequest& request) {
  const std::int64_t p = DragonflyGpusPerSwitch(request);
  return 2 * p * p * (2 * p * p + 1);
}

void WireDragonfly(Design& design, const DesignRequest& request) {
  Graph& graph = design.graph;
  const int p = DragonflyGpusPerSwitch(request);
  const int size = std::min(2 * p, CeilDiv(request.gpus, p));
  const int groups = CeilDiv(request.gpus, size * p);
  const int first = AddTier(graph, "router", groups * size, request.radix);
  for (int index = 0; index < groups * size; ++index) {
    graph.switches[index].group = index / size;
    JoinGpus(graph, first + index, index * p, p, 1, request.port);
    for (int peer = index + 1; peer % size != 0; ++peer) {
      graph.links.push_back({first + index, first + peer, 1, request.port});
    }
  }
  std::vector<int> next(groups);  // A group's switches take its global links in turn.
  const auto take = [&](int group) { return first + group * size + next[group]++ % size; };
  int across = groups == 1 ? size / 2 * ((size + 1) / 2) : 0;
  for (int a = 0; a < groups; ++a) {
    for (int b = a + 1; b < groups; ++b) {
      const int links = GlobalLinks(size * p, groups, b - a);
      for (int link = 0; link < links; ++link) graph.links.push_back({take(a), take(b), 1, request.port});
      if (a < groups / 2 && b >= groups / 2) across += links;
    }
  }
  if (size > 1) design.bisection = std::min(design.bisection, across * request.port);
  const int between_switches = groups == 1 ? std::min(size - 1, 1) : p / (groups - 1) >= 1 ? 2 : 3;
  design.diameter_hops = 2 + between_switches;
}

// The longest dimension counts slowest, so that the first half of the GPUs lies on one side of the narrowest cut.
void WireTorus(Design& design, const DesignRequest& request) {
  std::vector<int> dims = request.dims;
  std::ranges::sort(dims);
  int stride = 1;
  design.gpu_bandwidth = {};
  for (const int length : dims) {
    for (int gpu = 0; gpu < request.gpus && length > 1; ++gpu) {
      const int place = gpu / stride % length;
      design.graph.links.push_back({gpu, gpu + ((place + 1) % length - place) * stride, 1, request.port});
    }
    if (length > 1) design.gpu_bandwidth += 2 * request.port;
    design.diameter_hops += length / 2;
    stride *= length;
  }
  const int cross_section = request.gpus / dims.back();
  design.bisection = 2 * cross_section * request.port;
}

}  // namespace podplan::fabric
