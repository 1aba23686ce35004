// What `calibrate` starts from when no system is named.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnose/nccl/run.h"
#include "hardware/system.h"

namespace podplan::commands {

// A scale-up level, a leaf and a spine, with figures that are only a first guess. `gpu` may be empty. Each guess that
// the fit cannot correct is added to `warnings`.
hardware::System StartingSystem(const std::vector<diagnose::Run>& runs, const std::string& gpu,
                                std::optional<int> gpus_per_node, std::vector<std::string>& warnings);

}  // namespace podplan::commands
