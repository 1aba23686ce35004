#include "fabric/design.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/format.h"
#include "base/quantity.h"
#include "fabric/nics.h"
#include "fabric/topologies.h"

namespace podplan::fabric {
namespace {

using Changes = Impossible::Changes;

int MostTiers(Topology topology) {
  if (topology == Topology::kTorus || topology == Topology::kDragonfly) return 1;
  return topology == Topology::kSupernode ? 2 : 3;
}

bool HasOwnNics(const DesignRequest& request) {
  return request.nics_per_node.value_or(request.gpus_per_node) == request.gpus_per_node;
}

// The same network for NICs in place of GPUs.
DesignRequest ForNics(DesignRequest request) {
  if (HasOwnNics(request)) return request;
  const int nics = *request.nics_per_node;
  request.gpus = CeilDiv(request.gpus, request.gpus_per_node) * nics;
  if (request.scale_up) request.scale_up->gpus = std::max(1, request.scale_up->gpus * nics / request.gpus_per_node);
  request.gpus_per_node = nics;
  return request;
}

// The GPU count must be a multiple of this.
int Unit(const DesignRequest& request, int tiers) {
  if (!HasOwnNics(request)) {
    return std::max(request.gpus_per_node, request.topology == Topology::kRailOnly ? request.domain() : 1);
  }
  switch (request.topology) {
    case Topology::kRail:
    case Topology::kMultiPlane:
      return request.gpus_per_node;
    case Topology::kRailOnly:
      return request.domain();
    case Topology::kSupernode:
      return tiers == 1 ? 1 : request.gpus_per_node;
    default:
      return 1;
  }
}

int MostGpus(const DesignRequest& request, int tiers) {
  const DesignRequest nics = ForNics(request);
  const std::int64_t ports = request.topology == Topology::kTorus       ? kMostGpus
                             : request.topology == Topology::kDragonfly ? MostInDragonfly(nics)
                             : request.topology == Topology::kSupernode ? MostInSupernode(nics, tiers)
                                                                        : MostInTrees(nics, tiers);
  const std::int64_t most = ports * request.gpus_per_node / nics.gpus_per_node;
  const int unit = Unit(request, tiers);
  return static_cast<int>(std::min(most, kMostGpus)) / unit * unit;
}

// The fewest tiers that hold the GPUs, or else those that hold the most.
int TiersFor(const DesignRequest& request) {
  if (request.tiers) return *request.tiers;
  int tiers = 1;
  for (int more = 2; more <= MostTiers(request.topology) && MostGpus(request, tiers) < request.gpus; ++more) {
    if (MostGpus(request, more) > MostGpus(request, tiers)) tiers = more;
  }
  return tiers;
}

bool Fits(const DesignRequest& request) { return request.gpus <= MostGpus(request, TiersFor(request)); }

// Adds the first value from `least` to `most` with which the request fits.
void AddFirstFit(Impossible& answer, const DesignRequest& request, const std::string& option, int least, int most) {
  for (int value = least; value <= most; ++value) {
    if (!Fits(Changed(request, {{option, value}}))) continue;
    answer.nearest.push_back({{option, value}});
    return;
  }
}

Impossible TooLarge(const DesignRequest& request) {
  const int tiers = TiersFor(request);
  const int most = MostGpus(request, tiers);
  const std::string built = request.topology == Topology::kDragonfly ? "a dragonfly" : Counted(tiers, "tier");
  Impossible answer{fmt::format("{} of {}-port switches can join at most {}, not {}", built, request.radix,
                                Counted(most, "GPU"), FormatNumber(request.gpus))};
  if (most > 1) answer.nearest.push_back({{"gpus", most}});
  if (request.tiers) AddFirstFit(answer, request, "tiers", 2, MostTiers(request.topology));
  AddFirstFit(answer, request, "radix", request.radix + 1, kLargestRadix);
  AddFirstFit(answer, request, "oversubscription", 2, request.radix);
  if (request.topology == Topology::kSupernode && request.planes) {
    AddFirstFit(answer, request, "planes", *request.planes + 1, request.gpu_links);
  }
  return answer;
}

std::optional<Impossible> BadPlanes(const DesignRequest& request) {
  const int links = request.gpu_links;
  if (request.topology == Topology::kSupernode && request.planes > links) {
    return Impossible{fmt::format("a GPU's {} cannot reach {} planes", Counted(links, "link"), *request.planes),
                      {{{"planes", links}}}};
  }
  if (request.topology != Topology::kMultiPlane) return std::nullopt;
  const int planes = PlanesOf(request);
  if (planes % links == 0 && request.gpus_per_node % (planes / links) == 0) return std::nullopt;
  const std::vector<int> shares = Divisors(request.gpus_per_node);
  const int nearest =
      *std::ranges::min_element(shares, {}, [&](int share) { return std::abs(share * links - planes); });
  return Impossible{
      fmt::format("a node's {}, with {} each, cannot spread evenly over {}", Counted(request.gpus_per_node, "GPU"),
                  Counted(links, "link"), Counted(planes, "plane")),
      {{{"planes", nearest * links}}}};
}

// The first thing in the way, and the changes that remove it.
std::optional<Impossible> Obstacle(const DesignRequest& request) {
  if (const int most = MostTiers(request.topology); request.tiers > most) {
    return Impossible{fmt::format("it can have at most {}", Counted(most, "tier")), {{{"tiers", most}}}};
  }
  if (auto planes = BadPlanes(ForNics(request))) return planes;
  if (!Fits(request)) return TooLarge(request);
  const int unit = Unit(request, TiersFor(request));
  const int over = request.gpus % unit;
  if (over == 0) return std::nullopt;
  Impossible answer{fmt::format("{} do not fill whole {} of {}", Counted(request.gpus, "GPU"),
                                unit == request.gpus_per_node ? "nodes" : "scale-up domains", unit),
                    {{{"gpus", request.gpus - over + unit}}}};
  if (request.gpus > unit) {
    answer.nearest.insert(2 * over < unit ? answer.nearest.begin() : answer.nearest.end(),
                          Changes{{"gpus", request.gpus - over}});
  }
  return answer;
}

// Adds to `changes` until nothing is in the way. Returns false if that leads nowhere.
bool Complete(Changes& changes, const DesignRequest& request) {
  constexpr int kMostObstacles = 4;
  for (int met = 0; met < kMostObstacles; ++met) {
    const std::optional<Impossible> next = Obstacle(Changed(request, changes));
    if (!next) return true;
    if (next->nearest.empty()) break;
    for (const auto& [option, value] : next->nearest.front()) changes[option] = value;
  }
  return false;
}

std::optional<Impossible> WhyImpossible(const DesignRequest& request) {
  std::optional<Impossible> answer = Obstacle(request);
  if (!answer) return answer;
  for (Changes& changes : std::exchange(answer->nearest, {})) {
    if (Complete(changes, request)) answer->nearest.push_back(changes);
  }
  return answer;
}

Graph Hosts(const DesignRequest& request) {
  Graph graph;
  if (request.topology == Topology::kSupernode || request.topology == Topology::kTorus)
    graph.link = hardware::Link::kSwitch;
  while (graph.gpus() < request.gpus) {
    graph.AddHost(fmt::format("node{}", graph.hosts.size()),
                  std::min(request.gpus_per_node, request.gpus - graph.gpus()));
  }
  return graph;
}

// Half the GPUs' bandwidth, after the tightest of the tapers on the longest path.
Bandwidth Tapered(const Design& design) {
  double so_far = 1;
  double tightest = 1;
  for (int tier = 0; tier < std::ssize(design.tapers) && 2 * (tier + 1) < design.diameter_hops; ++tier) {
    tightest = std::max(tightest, so_far *= design.tapers[tier]);
  }
  return design.bisection / tightest;
}

// Takes each endpoint for a GPU.
Design Wire(const DesignRequest& request, int tiers) {
  const int half = request.gpus / 2;
  Design design{.graph = Hosts(request), .gpu_bandwidth = request.gpu_links * request.port};
  design.bisection = half * design.gpu_bandwidth;
  if (request.topology == Topology::kTorus) {
    WireTorus(design, request);
    return design;
  }
  if (request.topology == Topology::kDragonfly) {
    WireDragonfly(design, request);
  } else if (request.topology == Topology::kSupernode) {
    WireSupernode(design, request, tiers);
  } else {
    WireTreeDesign(design, request, tiers);
  }
  design.bisection = Tapered(design);
  return design;
}

}  // namespace

DesignRequest Changed(DesignRequest request, const Changes& changes) {
  for (const auto& [option, value] : changes) {
    if (option == "gpus") request.gpus = value;
    if (option == "radix") request.radix = value;
    if (option == "oversubscription") request.leaf_taper = value;
    if (option == "planes") request.planes = value;
    if (option == "tiers") request.tiers = value;
  }
  return request;
}

std::variant<Design, Impossible> MakeDesign(const DesignRequest& request) {
  if (auto impossible = WhyImpossible(request)) return *std::move(impossible);
  const int tiers = TiersFor(request);
  const double nics_per_gpu = 1.0 * request.nics_per_node.value_or(request.gpus_per_node) / request.gpus_per_node;
  const double links = request.topology == Topology::kTorus ? static_cast<double>(request.dims.size())
                                                            : (tiers + 1.0) * request.gpu_links;
  if (request.gpus * std::max(nics_per_gpu, 1.0) * links > kMostCables) {
    throw InputError("--gpus", "this fabric would pass the limit of " + Counted(kMostCables, "cable"));
  }
  Design design = Wire(ForNics(request), tiers);
  if (!HasOwnNics(request)) {
    design.graph = WithGpusBehindNics(design.graph, request.gpus_per_node);
    design.gpu_bandwidth *= nics_per_gpu;
  }
  design.graph.name = fmt::format("{}-{}", kTopologies[request.topology], request.gpus);
  if (!design.graph.is_scale_up() && request.domain() > 1) design.graph.scale_up = request.scale_up;
  if (request.topology != Topology::kTorus) design.largest_gpus = MostGpus(request, tiers);
  return design;
}

std::optional<PartTotals> CountTreeDesign(const DesignRequest& request) {
  if (Obstacle(request)) return std::nullopt;
  return PartsOfTrees(ForNics(request), TiersFor(request));
}

}  // namespace podplan::fabric
