// A cluster as a GPU and a list of interconnect levels, from the nearest out.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/names.h"
#include "base/units.h"
#include "evidence/basis.h"
#include "hardware/gpu.h"

namespace podplan::evidence {
struct Site;
}

namespace podplan::hardware {

enum class Link {
  kSwitch,      // NVLink or the like through switches: any one peer can take the whole bandwidth.
  kMesh,        // A link to each peer: the whole bandwidth needs every peer.
  kPcie,        // Through PCIe switches or the host.
  kInfiniband,  // This and those below go through a NIC.
  kRoce,
  kEfa,
  kNetwork,  // Some other network, or an unknown one.
};
inline constexpr EnumNames<Link, 7> kLinks{"link", {"switch", "mesh", "pcie", "infiniband", "roce", "efa", "network"}};

// The ways of running a collective that a site's own logs can tell apart. kTwoNodeTree further scales every tree that
// joins exactly two domains; kNvls covers all reduction in a switch.
enum class Scheme { kRingLl, kRingLl128, kRingSimple, kTreeLl, kTreeLl128, kTreeSimple, kTwoNodeTree, kNvls, kDirect };
inline constexpr EnumNames<Scheme, 9> kSchemes{"scheme",
                                               {"ring_ll", "ring_ll128", "ring_simple", "tree_ll", "tree_ll128",
                                                "tree_simple", "two_node_tree", "nvls", "direct"}};

// Factors on the calibrated model's terms, so they still hold when a level's latency or bandwidth is changed.
struct Correction {
  double latency = 1;
  double bandwidth = 1;
  double ramp = 1;  // On the time lost before a transfer reaches its full rate.
};

struct Level {
  std::string name;  // "node", "rack", "leaf", "spine".
  Link link = Link::kSwitch;
  std::optional<int> gpus;  // GPUs that this level joins. The last level may leave it open.
  Bandwidth bandwidth;      // For each GPU, per direction, before any taper.
  Seconds latency;          // Of one round.
  // Traffic that leaves a group of the level below gets bandwidth / oversubscription when all its GPUs send at once.
  double oversubscription = 1;
  bool switch_reduction = false;  // NVLS or SHARP.
  // A collective that ends on this level is calibrated up to this many GPUs and extrapolated beyond. Where it is
  // absent, the system's basis holds.
  std::optional<int> calibrated_up_to;
  std::vector<std::string> calibrated_for;   // The collectives that it is calibrated for, by name; empty for all.
  std::map<Scheme, Correction> corrections;  // From `podplan calibrate`.
  Seconds hop_latency;                       // What one more switch on the path would add to `latency`, with its cable.

  bool scale_up() const { return link < Link::kInfiniband; }
  Bandwidth tapered() const { return bandwidth / oversubscription; }
};

// A GPU's path to its own host's memory.
struct Host {
  Bytes memory;  // For the node.
  Bandwidth bandwidth;
  Seconds latency;
};

// What a node draws at most, with its share of the scale-up switches.
struct Power {
  Watts node;
  bool guessed = false;
  std::optional<int> rack_gpus;  // Where the maker builds the racks, the GPUs in one.
};

// By engine or framework.
using Sites = std::map<std::string, std::shared_ptr<const evidence::Site>, std::less<>>;

struct System {
  std::string name;
  std::optional<Gpu> gpu_spec;  // A system calibrated from logs alone may not know its GPU.
  int gpus_per_node = 0;
  int nics_per_node = 0;
  std::vector<Level> levels;  // Never empty; each but the last joins a multiple of the one before.
  std::optional<Host> host;
  std::optional<Seconds> launch;  // Of one NCCL call, where `podplan calibrate` has measured it.
  // kCalibrated where public measurements of such a system went into the constants.
  evidence::Basis basis = evidence::Basis::kExtrapolated;
  std::optional<std::string> fabric;  // The path of a fabric file whose rates replace those of the levels it covers.
  std::optional<Power> power;
  Sites sites;  // From `podplan calibrate`.

  // Null where no run of that engine or framework was given.
  const evidence::Site* SiteOf(std::string_view software) const;

  // Throws InputError, saying how to add one, where the GPU is unknown.
  const Gpu& gpu() const;

  // GPUs joined without a NIC; 1 where there is no such link.
  int ScaleUpGpus() const;

  // The largest job that the levels can hold.
  int MostGpus() const;

  int Nodes(int gpus) const;

  // The index of the nearest level that joins `gpus` neighbouring GPUs. Throws InputError past MostGpus().
  int LevelSpanning(int gpus) const;
};

// `system` with its scale-up domain grown or shrunk to `gpus`, at the same bandwidth for each GPU. Extrapolated unless
// that is the size it had. A domain too large for one tier of switches gets a second, and pays its two hops.
System WithScaleUpDomain(System system, int gpus);

}  // namespace podplan::hardware
