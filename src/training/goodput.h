// What checkpoints, failures and repairs add to a run. docs/model/training.md has the formulas and the sources.
#pragma once

#include <optional>

#include "base/units.h"
#include "evidence/basis.h"

namespace podplan::training {

// Llama 3's 419 unplanned stops in 54 days on 16,384 GPUs (arXiv:2407.21783).
inline constexpr Seconds kUsualMtbf = Hours(50'700);

struct Reliability {
  std::optional<Seconds> mtbf;             // Of one GPU. Without one, kUsualMtbf, and the range covers other fleets'.
  std::optional<Seconds> checkpoint_time;  // The pause. Without one, it follows from the size and the storage.
  std::optional<Bandwidth> storage;        // For the whole job. Without one, it grows with the job.
  Seconds restart{600};                    // From a failure until training resumes on a whole set of nodes.
  Seconds repair = Days(5.5);              // Until a failed node is back: InfiniteHBD's mean.
  std::optional<int> spare_nodes;          // Without a number, the one that makes the run cheapest.
};

// A job's share of a cluster.
struct Allocation {
  int gpus = 1;
  int nodes = 1;
  int idle_nodes = 0;  // Paid for with the job's racks, and so spares at no further cost.
  Bytes checkpoint;
};

struct Goodput {
  double share = 1;         // Of the run's time that goes on steps which are kept.
  evidence::Spread spread;  // Of the run's time, from chance and from an unknown MTBF.
  Seconds job_mtbf;
  Seconds checkpoint_time;
  Seconds interval;  // Of training between two checkpoints.
  double failures = 0;
  int spare_nodes = 0;
  double whole = 1;  // The share of the time in which those cover the nodes under repair. `share` includes it.
};

// For a run whose steps add up to `work`.
Goodput GoodputOf(const Reliability& reliability, const Allocation& allocation, Seconds work);

// The share for an endless run that never waits for a repair. It falls as the GPUs grow, but for quicker checkpoints.
double SteadyGoodput(const Reliability& reliability, int gpus, Bytes checkpoint);

}  // namespace podplan::training
