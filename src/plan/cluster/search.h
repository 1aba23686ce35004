// The search among one machine's sizes and networks, by branch and bound.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "plan/cluster/purchase.h"
#include "plan/cluster/yield.h"

namespace podplan::plan {

struct Cluster {
  Purchase purchase;
  Yield yield;
};

// A purchase's network in each case.
std::vector<FabricCase> CasesOf(const Purchase& purchase, CaseChoice choice);

// What to keep low among clusters that do the job: the cost with any electricity, then the power. The power alone if
// servers have no price.
std::pair<double, double> Burden(const Purchase& purchase);

// It keeps what it has planned, so asking again with other limits or claims is cheap.
class ClusterSearch {
 public:
  // `question` must outlive it. `tick` is called between steps.
  ClusterSearch(const ClusterQuestion& question, Machine machine, std::function<void()> tick = {});

  const Machine& machine() const { return machine_; }
  JobMix& mix() { return mix_; }
  void SetGpuPrice(double price) { machine_.offer.gpu_price = price; }

  // The highest score within the limits.
  std::optional<Cluster> Fastest(const Limits& limits, const std::vector<Claim>& claims);

  // The least burden within the limits that scores at least `score`. `near` is a guess at its GPUs.
  std::optional<Cluster> Cheapest(const Limits& limits, const std::vector<Claim>& claims, double score, int near = 0);

  // The network of `purchase` at the largest size of at most `gpus`, if the jobs run on it.
  std::optional<Cluster> Resized(const Purchase& purchase, int gpus, const std::vector<Claim>& claims);

  // Why no cluster of up to `gpus` runs the jobs.
  std::string Obstacle(int gpus, const std::vector<Claim>& claims);

  // The largest purchase within the limits that has the network of `purchase`, and what rules out the next.
  std::pair<int, Limit> Ceiling(const Purchase& purchase, const Limits& limits) const;

 private:
  // Ever closer bounds on a candidate's score, and ever dearer to work out.
  enum class Stage { kUnseen, kPerfect, kScattered, kAllCases, kExact };

  struct Candidate {
    int network = 0;
    int size = 0;  // An index into `sizes_`.
    std::pair<double, double> burden;
    Stage stage = Stage::kUnseen;
    double bound = 0;
  };

  std::optional<Purchase> PurchaseOf(int network, int size) const;
  std::optional<Candidate> Within(const Limits& limits, int network, int size) const;
  std::optional<Candidate> LargestWithin(const Limits& limits, int network, int most_size) const;
  Watts ServersPower(int gpus) const;
  std::pair<double, double> ServersBurden(int size) const;
  int MostSize(const Limits& limits) const;
  Yield Refine(Candidate& candidate, const std::vector<Claim>& claims);

  const ClusterQuestion& question_;
  Machine machine_;
  std::function<void()> tick_;
  std::vector<Network> networks_;
  std::vector<int> sizes_;
  JobMix mix_;
  std::map<std::tuple<int, int, bool>, std::vector<FabricCase>> cases_;  // By network, size, and whether all are there.
};

}  // namespace podplan::plan
