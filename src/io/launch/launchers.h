// A serving plan's launch, written for a shell, for Slurm or for Kubernetes. docs/deploy.md says how to run each.
#pragma once

#include <string>

#include "serving/engines/launch.h"

namespace podplan::io {

// One command for each pool and one for the router, with comments on where to run them.
std::string ShellLaunch(const serving::Launch& launch);

// A batch script that starts every replica and the router.
std::string SlurmLaunch(const serving::Launch& launch);

// Manifests for every replica and the router, whose containers run `image`.
std::string KubernetesLaunch(const serving::Launch& launch, const std::string& image);

}  // namespace podplan::io
