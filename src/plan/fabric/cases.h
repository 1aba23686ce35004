// The cases that a fabric must hold up in, each as the system that a planner sees.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fabric/graph.h"
#include "hardware/system.h"
#include "simulate/levels.h"

namespace podplan::plan {

// A fabric in one state.
struct Site {
  hardware::System system;
  double stranded = 0;  // The share of the GPUs that the fabric no longer reaches.
  std::string failed;   // The switch that is out, if any.
  double slowed = 1;    // The share of the other GPUs whose links that slows. `system` is theirs.
};

enum class Strain { kPacked, kScattered, kFailedSwitch };
inline constexpr EnumNames<Strain, 3> kStrains{"case", {"packed", "scattered", "failed switch"}};

struct FabricCase {
  Strain strain = Strain::kPacked;
  std::vector<Site> sites;                // The worst of them counts.
  std::optional<hardware::System> sound;  // With a failed switch, the system of the GPUs that it does not slow.
};

struct CaseChoice {
  std::optional<simulate::Placement> only;  // In place of all three cases.
  simulate::Routing routing = simulate::Routing::kSpray;
};

// Packed jobs, scattered jobs, and packed jobs without the most critical switch of each tier. A fabric of one switch
// has no third case, since no design of it could ride that out.
std::vector<FabricCase> CasesOn(const hardware::System& system, const fabric::Graph& graph, CaseChoice choice);

}  // namespace podplan::plan
