// What a purchase must do, what it may cost, and what it may be built from.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fabric/design.h"
#include "fabric/parts.h"
#include "plan/fabric/model_job.h"

namespace podplan::plan {

inline constexpr int kMostClusterGpus = 1 << 17;

// A job's claim on a cluster.
struct Claim {
  // Tokens a second that it must reach in every case. It gets the fewest nodes that do.
  std::optional<double> need;
  // Jobs with no need share the other nodes in proportion to this.
  double weight = 1;
};

bool AllHaveNeeds(std::span<const Claim> claims);

struct ClusterJob {
  std::string name;
  ModelJob job;  // Serving has no load of its own here: a rate to carry is a need.
  Claim claim;
};

struct Limits {
  std::optional<double> budget;  // For the parts that have a price.
  std::optional<Watts> power;    // Of the facility.
  int gpus = kMostClusterGpus;
};

struct Offer {
  hardware::System system;          // With its power.
  std::optional<double> gpu_price;  // Of a server, over its GPUs.
};

struct Facility {
  double pue = 1;
  std::optional<Watts> rack;  // Without a limit, kUsualRack, or what a maker's own rack draws.
};
inline constexpr Watts kUsualRack{40e3};

struct Tenure {
  double years = 1;
  double utilisation = 1;             // The share of that time in which the jobs run.
  std::optional<double> power_price;  // Of a kWh.

  Seconds kept() const { return Days(365.25 * years); }
  double Electricity(Watts drawn) const { return drawn / Watts(1000) * (kept() / Hours(1)) * power_price.value_or(0); }
};

struct ClusterQuestion {
  std::vector<ClusterJob> jobs;
  std::vector<Offer> offers;
  Limits limits;
  Facility facility;
  Tenure tenure;

  fabric::Catalogue catalogue;
  std::vector<int> domains;  // By default each system's own, and the larger of kDomainSteps whose parts have prices.
  std::vector<fabric::Topology> topologies;  // Trees only.
  std::vector<double> tapers;
  // By default the catalogue's switches that have a price and the NIC's rate, or else one of kUsualRadix.
  std::vector<std::string> switches;
  std::vector<int> radixes;
  CaseChoice cases;
  double most_slowdown = 0;  // A cheaper cluster is preferred if it is within this share of the fastest.

  // May be empty. It is called often, from any thread, with the share done.
  std::function<void(double done)> progress;

  std::vector<Claim> Claims() const;
  bool HasOnlyNeeds() const { return AllHaveNeeds(Claims()); }
};

inline constexpr int kDomainSteps[] = {8, 16, 32, 72, 384};
inline constexpr int kUsualRadix = 64;

}  // namespace podplan::plan
