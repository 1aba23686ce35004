// From a GPU count and a switch to a wired fabric.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/names.h"
#include "fabric/graph.h"
#include "fabric/parts.h"

namespace podplan::fabric {

inline constexpr int kLargestRadix = 1024;
inline constexpr int kMostGpuLinks = 256;

enum class Topology { kFatTree, kRail, kRailOnly, kMultiPlane, kSupernode, kTorus, kDragonfly };
inline constexpr EnumNames<Topology, 7> kTopologies{
    "topology", {"fat-tree", "rail", "rail-only", "multi-plane", "supernode", "torus", "dragonfly"}};

struct DesignRequest {
  Topology topology = Topology::kFatTree;
  int gpus = 0;  // For a torus, the product of `dims`.
  int gpus_per_node = 1;
  int radix = 0;
  Bandwidth port;
  double leaf_taper = 1;
  double spine_taper = 1;
  std::optional<int> tiers;  // By default the fewest.
  int gpu_links = 1;         // Multi-plane and supernode.
  // Multi-plane: by default one for each link of a GPU or, with one link, for each GPU of a node. Supernode: the
  // first-level switches that a GPU's links spread over, by default the fewest.
  std::optional<int> planes;
  std::vector<int> dims;             // Torus.
  std::optional<ScaleUp> scale_up;   // Supernodes and tori are their own scale-up link, and ignore it.
  std::optional<int> nics_per_node;  // Of a network, which cables those. By default one for each GPU.

  int domain() const { return scale_up ? scale_up->gpus : 1; }
};

struct Design {
  Graph graph;
  std::vector<double> tapers;  // For each tier but the last: what its fullest switch takes in over what it sends up.
  Bandwidth gpu_bandwidth;
  int diameter_hops = 0;            // Cables on the longest of the shortest paths between two GPUs.
  Bandwidth bisection;              // Per direction.
  std::optional<int> largest_gpus;  // With these switches, tapers and tiers.

  std::optional<double> TaperOf(std::size_t tier) const {
    return tier < tapers.size() ? std::optional(tapers[tier]) : std::nullopt;
  }
};

struct Impossible {
  // For "gpus", "radix", "oversubscription", "planes" or "tiers", a new value.
  using Changes = std::map<std::string, int>;

  std::string reason;
  std::vector<Changes> nearest;  // Each makes the request possible, and changes as little as it can.
};

DesignRequest Changed(DesignRequest request, const Impossible::Changes& changes);

// Throws InputError if the fabric would pass the limits of graph.h.
std::variant<Design, Impossible> MakeDesign(const DesignRequest& request);

// The parts of a fat-tree, rail, rail-only or multi-plane design, counted without wiring it; empty if it is impossible.
std::optional<PartTotals> CountTreeDesign(const DesignRequest& request);

}  // namespace podplan::fabric
