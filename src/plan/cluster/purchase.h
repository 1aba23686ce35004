// The clusters that can be built from one offer, and what each costs and draws.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plan/cluster/question.h"

namespace podplan::plan {

struct PartLine {
  std::string part;
  std::int64_t count = 0;
  std::string product;
  std::optional<double> cost;
  Watts watts;
  bool guessed = false;  // Its watts.
};

// An offer at one size of scale-up domain.
struct Machine {
  Offer offer;                         // As it is sold.
  hardware::System system;             // With that domain.
  std::vector<PartLine> domain_parts;  // What one domain takes, where it is larger than the one sold.

  int domain() const { return system.ScaleUpGpus(); }
  bool as_sold() const { return domain() == offer.system.ScaleUpGpus(); }
  int unit() const;          // The GPUs that are bought at a time: a domain or a node, whichever is larger.
  std::string Name() const;  // "hgx-b200", or "hgx-b200 in domains of 72".
};

bool CanHaveDomain(const hardware::System& system, int gpus);

// Throws InputError for a domain that a system's nodes do not divide evenly.
std::vector<Machine> MachinesOf(const ClusterQuestion& question);

// A network, apart from its size.
struct Network {
  fabric::Topology topology = fabric::Topology::kRail;
  fabric::Product chip;  // With no name where the catalogue has no such switch.
  double taper = 1;
};

std::vector<Network> NetworksFor(const ClusterQuestion& question, const Machine& machine);

// The sizes that are tried, in GPUs, up to `most`: every count of units up to 64, and from there 32 even steps to each
// doubling. They do not depend on the limits, so looser limits only add to them.
std::vector<int> SizesOf(const Machine& machine, int most);

struct Purchase {
  Machine machine;
  std::optional<Network> network;  // None for a single unit.
  int gpus = 0;
  fabric::PartTotals network_parts;
  std::vector<PartLine> parts;
  double cost = 0;  // Of the parts that have a price.
  Watts it_watts;
  Watts watts;             // With the PUE.
  double electricity = 0;  // What those cost over the tenure, if power has a price.
  int server_racks = 0;
  int network_racks = 0;
  Watts rack;  // The limit that those keep to.

  int nodes() const { return machine.system.Nodes(gpus); }
  std::string NetworkName() const;  // "rail 2:1", "one switch", "no network".
  std::vector<std::string> Unpriced() const;
};

// Why no rack can hold the machine; empty if one can.
std::string RackObstacle(const Machine& machine, const Facility& facility);

// Empty where the network cannot join that many GPUs. A single unit needs none.
std::optional<Purchase> Build(const ClusterQuestion& question, const Machine& machine, const Network& network,
                              int gpus);

// For a purchase that has a network.
fabric::Graph WiringOf(const Purchase& purchase);

enum class Limit { kBudget, kPower, kGpus, kNetwork, kWorkload };
inline constexpr EnumNames<Limit, 5> kLimits{"limit", {"budget", "power", "gpus", "network", "workload"}};

// The limit of which it takes the largest share, with that share.
std::pair<double, Limit> TightestLimit(const Purchase& purchase, const Limits& limits);

// The one that it is furthest over, if any.
std::optional<Limit> BrokenLimit(const Purchase& purchase, const Limits& limits);

}  // namespace podplan::plan
