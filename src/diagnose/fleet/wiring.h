// A cluster's network as the tree that its tests can tell apart: hosts under leaves, and above those, each set of
// switches that routing spreads the same traffic over.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fabric/graph.h"
#include "fabric/survey/cluster.h"

namespace podplan::diagnose {

struct Wiring {
  struct Port {
    int rail = 0;     // From 0 to Host::rails, in the order of the host's GPUs.
    std::string nic;  // Its device's name, if the file has it.
    int leaf = 0;     // Into `switches`.
  };
  struct Host {
    std::string name;
    std::vector<Port> ports;
    int rails = 1;
    std::optional<int> domain;  // Into `domains`.
  };
  struct Switch {
    std::string name;  // "leaf3", "spine[0-3]".
    std::string tier;
    int members = 1;
    int height = 0;             // 0 for a leaf.
    std::optional<int> parent;  // Later in `switches`.
    double taper = 1;           // The usual oversubscription of its tier, where the file shows that.
  };

  std::vector<Host> hosts;
  std::vector<Switch> switches;
  std::vector<std::string> domains;  // Sets of hosts that NVLink joins.
  std::optional<int> gpus_per_host;
  std::optional<int> nics_per_host;

  // The leaves of a host, each once. Hosts with the same ones are neighbours.
  std::vector<int> LeavesOf(int host) const;
};

// Of the hosts named in `only`, or of all if it is empty.
Wiring WiringOf(const fabric::Cluster& cluster, const std::vector<std::string>& only = {});
Wiring WiringOf(const fabric::Graph& graph, const std::vector<std::string>& only = {});

struct Hop {
  int at = 0;           // Into Wiring::switches.
  bool onward = false;  // The traffic also takes its uplinks.
};

// The switches that traffic between these leaves passes.
std::vector<Hop> Route(const Wiring& wiring, const std::vector<int>& leaves);

}  // namespace podplan::diagnose
