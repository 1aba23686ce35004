// The changes of hardware that planners search again with, to say what would change their choice.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "hardware/system.h"

namespace podplan::plan {

struct LinkChange {
  double latency = 1;  // Factors.
  double bandwidth = 1;
  bool untapered = false;
};

// Returns the new figures as --set takes them: "leaf.latency=1.88us".
std::vector<std::string> ChangeLinks(std::span<hardware::Level> levels, LinkChange change);

struct ChangedSystem {
  std::string change;  // Reads after "with": "twice the GPU memory".
  hardware::System system;
  bool regroups = false;  // It puts other GPUs together, where the rest only improve a part.
  std::string flags;      // Those that make the same change on a command line.
};

// For a job on `gpus`: memory, the scale-up link and domain, and the network. Leaves out those that the job could not
// notice.
std::vector<ChangedSystem> HardwareChanges(const hardware::System& system, int gpus);

// The worst taper among the levels that `gpus` neighbouring GPUs span, and `system` without any.
double Oversubscription(const hardware::System& system, int gpus);
hardware::System WithoutTaper(hardware::System system);

}  // namespace podplan::plan
