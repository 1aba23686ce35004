// The parts of a fleet, and the trials that cross each.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnose/fleet/trial.h"

namespace podplan::diagnose {

// Of two parts that explain the same trials, the one of the earlier kind is named first.
enum class PartKind { kNic, kGpu, kHost, kDomain, kFleet, kSwitch, kRail, kSwitchRail, kGroup, kPath };
inline constexpr EnumNames<PartKind, 10> kPartKinds{
    "part", {"nic", "gpu", "host", "domain", "fleet", "switch", "rail", "switch_rail", "group", "path"}};

struct Part {
  PartKind kind = PartKind::kHost;
  std::string name;        // "gpu07", "gpu07/nic3", "leaf2", "rail3".
  std::vector<int> hosts;  // The one that it is or lies in; those of a group or a path.
  std::optional<int> at;   // A switch's or a domain's place in the wiring.
  std::string rail;        // "nic3" or "mlx5_3", for a part that carries only that NIC of each host.
  std::vector<int> duties;

  // Whether trials on one NIC say more about it than those on all of them.
  bool narrow = false;
};

// The trials of one family that cross a part in one way. A part is at fault in a duty if it fails all of it.
struct Duty {
  int part = 0;
  Load load = Load::kInside;
  bool onward = false;  // Through a switch's uplinks.
  std::vector<int> trials;
};

struct Parts {
  std::vector<Part> parts;  // The hosts come first, by their numbers, and then the switches, by theirs.
  std::vector<Duty> duties;
  std::vector<std::vector<int>> duties_of_trial;  // Empty for one that was not judged.
};

Parts MapParts(const Trials& trials, const Site& site);

// "gpu07", "gpu07/nic3" or "gpu07/gpu3".
std::string NameOf(const End& end, Load load, const Site& site);

}  // namespace podplan::diagnose
