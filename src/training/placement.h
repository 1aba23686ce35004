// How a job lies on a system's nodes and scale-up domains.
#pragma once

#include <vector>

#include "hardware/system.h"
#include "training/job.h"

namespace podplan::training {

// Every node runs the same number of ranks, and nodes come in equal segments that each lie within a domain, as under
// Slurm's --segment.
struct Placement {
  int gpus_per_node = 1;
  int nodes = 1;
  int segment_nodes = 1;
  int domains = 1;
  // Whole nodes or, for a job over several domains, whole domains.
  int billed_gpus = 1;
  // The least --gpus whose nodes and domains hold the job.
  int fewest_gpus = 1;
};

// For `split.segment`.
Placement PlacementOf(const hardware::System& system, const TrainingSplit& split);

// The segments worth trying, in GPUs and largest first. Each takes fewer domains than the one before, and all but a
// single node hold whole groups of TP, CP and EP, or equal parts of one.
std::vector<int> Segments(const hardware::System& system, const TrainingSplit& split);

// `system` as a job sees it whose ranks lie `segment` to a domain.
hardware::System InSegments(hardware::System system, int segment);

}  // namespace podplan::training
