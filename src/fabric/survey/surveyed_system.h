// A known system, changed to match what a topology file shows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fabric/survey/server.h"
#include "hardware/system.h"

namespace podplan::fabric {

// What a server's file may not say.
struct ServerFacts {
  std::optional<Bandwidth> gpu_link;  // Of one NVLink or xGMI link. Needed if UsesGpuLinks().
  int nics_per_node = 0;
  Bandwidth nic;  // Of one NIC.
};

// Whether the GPUs' links form groups of one size. Otherwise a job over all of them runs at the pace of PCIe.
bool UsesGpuLinks(const ServerSurvey& survey);

// The GPU, the host's memory, the latencies and the network's shape stay those of `base`. Throws InputError at
// --system if it lacks a figure that is needed.
hardware::System WithServer(hardware::System base, const Server& server, const ServerSurvey& survey,
                            const ServerFacts& facts);

// A block of `nodes` becomes the scale-up domain where the system's domain spans nodes and can hold it, and otherwise
// the group under one leaf. Returns the name of the level that it became.
std::string ApplyBlock(hardware::System& system, int nodes);

}  // namespace podplan::fabric
