// What the launchers share.
#pragma once

#include <string>

#include "serving/engines/launch.h"

namespace podplan::io {

// Behind a router, the first replica on a node takes these.
inline constexpr int kReplicaPort = 8100;
inline constexpr int kKvPort = 5600;

// Comment lines: the engine's version, that it has not been run, and what the user must supply.
std::string LaunchPreface(const serving::Launch& launch);

// "qwen3-32b": a name that both Slurm and Kubernetes take, whatever the model is called.
std::string DeploymentName(const serving::Launch& launch);

// The variable that lists a pool's addresses for the router.
std::string_view AddressList(serving::Role role);

// Whether a scale-up domain has several nodes, which replicas or their KV then cross.
bool UsesDomainAcrossNodes(const serving::Launch& launch);

// srun's flags for a replica that MPI starts.
std::string SrunForMpi(const serving::ServerSettings& server);

// Each line of `text` after so many spaces.
std::string Indented(std::string_view text, int spaces);

}  // namespace podplan::io
