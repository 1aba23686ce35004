// The tiers of a pool, from a system or from one path.
#pragma once

#include <optional>
#include <vector>

#include "evidence/constants.h"
#include "hardware/system.h"
#include "pool/pool.h"

namespace podplan::pool {

// CXL memory, each device serving a block of `gpus` neighbouring GPUs through one port.
struct Cxl {
  int gpus = kMostGpus;
  Path path;
};

// Peers on each scale-up level, the GPU's own host, CXL, peers on each network level, then other hosts.
std::vector<Tier> SystemTiers(const hardware::System& system, const std::optional<Cxl>& cxl,
                              const evidence::Constants* constants);

// Every GPU as near as every other, then CXL.
std::vector<Tier> FlatTiers(const std::optional<Path>& path, const std::optional<Cxl>& cxl);

}  // namespace podplan::pool
