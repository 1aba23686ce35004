// A real cluster's network, as far as a topology file shows it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "fabric/survey/finding.h"

namespace podplan::fabric {

struct Cluster {
  struct Host {
    std::string name;
    bool named = true;  // If not, it stands for one adapter of an unknown host.
  };
  struct Switch {
    std::string name;
    std::optional<int> ports;
    bool described = true;    // If not, it is only the far end of a cable, and may have others.
    std::optional<int> tier;  // Where the file says.
  };
  struct End {
    bool at_switch = true;
    int index = 0;     // Into `switches` or `hosts`.
    std::string port;  // A switch's port number or a host's adapter; may be empty.
  };
  // If only one end is a switch, it is `a`.
  struct Cable {
    End a, b;
    std::optional<Bandwidth> rate;
  };
  // Nodes that Slurm keeps a job within.
  struct Block {
    std::string name;
    std::vector<int> hosts;
  };

  // If not, a Cable says only that its ends are joined, by any number of cables, and `a` is the upper end.
  bool physical = true;
  std::vector<Host> hosts;
  std::vector<Switch> switches;
  std::vector<Cable> cables;
  std::vector<Block> blocks;
  std::optional<int> base_block;  // Nodes; the first of BlockSizes.
  std::optional<int> adapters;

  // Their count; empty if no host has a name.
  std::optional<int> NamedHosts() const;

  // The cables of each host.
  std::vector<int> HostPorts() const;
};

struct Leaf {
  int index = 0;  // Into Cluster::switches.
  int cables_down = 0;
  int cables_up = 0;
  std::optional<Bandwidth> down, up;  // Empty unless the file gives every cable and its rate.

  std::optional<double> oversubscription() const {
    return down && up && *down > Bandwidth() && *up > Bandwidth() ? std::optional(*down / *up) : std::nullopt;
  }
};

struct ClusterSurvey {
  std::vector<int> tier_of;        // For each switch.
  std::vector<std::string> tiers;  // "leaf", "spine", "core", "tier4"...
  std::vector<int> switches;       // In each tier.
  std::vector<Leaf> leaves;
  std::vector<Finding> findings;
};

ClusterSurvey Survey(const Cluster& cluster);

// The nodes of the commonest size of block that is not empty.
int UsualBlock(const Cluster& cluster);

}  // namespace podplan::fabric
