// The fewest parts that explain a fleet's slow and failed trials. docs/model/fleet.md gives the method.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnose/fleet/parts.h"

namespace podplan::diagnose {

// What a host's own lines in a log show to be wrong with it.
struct LoggedFault {
  int host = 0;
  std::string text;  // A clause: "lists 7 NICs where most hosts list 8".
  std::string where;
};

struct Suspect {
  int part = 0;
  std::vector<int> trials;        // Those that show it, the slowest first.
  std::optional<int> usual;       // The one of those that gives the loss.
  double loss = 0;                // 1 for one that fails; 0 for one that only its log gives away.
  std::vector<int> alternatives;  // Parts that would explain the same trials.
  bool uplinks_only = false;      // Of a switch, or of a group whose hosts are fast among themselves.
  bool intermittent = false;      // Other trials that cross it in the same way pass.
  bool certain = true;            // Otherwise more runs are needed to be sure of it.
  std::vector<LoggedFault> logged;
};

// Worst first. Adds to `parts` the groups and paths that it names. With `noisy`, a loss that the scatter of so few
// trials could give is let pass.
std::vector<Suspect> Blame(const Trials& trials, const Site& site, const std::vector<LoggedFault>& logged, bool noisy,
                           Parts& parts);

}  // namespace podplan::diagnose
