// What to buy, and the reasons.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/cluster/ownership.h"
#include "plan/cluster/search.h"

namespace podplan::plan {

struct ClusterOption : Cluster {
  bool tie = false;  // With the first, which is not marked.
  Ownership ownership;
};

// A machine with no cluster within the limits.
struct MachineShortfall {
  std::string machine;
  std::optional<Purchase> least;  // The cheapest that would do without them.
  std::string reason;             // Where none would.
};

// The choice, an option that ties with it, or the faster of the best two at another cost; if none cheaper is as fast.
struct FrontPoint {
  Cluster cluster;
  bool tie = false;  // With the choice.
};

// The chosen cluster's GPUs with another scale-up domain. The network has no taper, or a domain would be credited with
// what a few more switches would also give.
struct DomainStep {
  int domain = 0;
  double throughput = 0;
  std::optional<double> gain;   // Over the best smaller domain.
  std::optional<double> worth;  // For each GPU: what the same gain costs as more of the same cluster.
};

struct ClusterFlip {
  std::string change;  // Reads after "with".
  std::string flags;   // Those that make the change, if any do.
  Purchase purchase;   // What then wins.
};

struct ClusterAnswer {
  std::vector<ClusterOption> options;        // The best of each machine, and the choice first.
  std::vector<MachineShortfall> shortfalls;  // The nearest to the limits first.
  Limit binds = Limit::kWorkload;
  int most_gpus = 0;  // That the limits allow of the choice's machine and network.
  std::vector<FrontPoint> front;
  std::vector<DomainStep> domains;
  std::vector<ClusterFlip> flips;
};

ClusterAnswer Answer(const ClusterQuestion& question);

}  // namespace podplan::plan
