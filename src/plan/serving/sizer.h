// Sizes the deployment round one decoding split: its users, its replicas and its prefill pool. It skips a size only
// where a bound shows that it cannot win. The bounds hold as long as more users never make a replica quicker or less
// productive.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "plan/serving/deployment.h"
#include "plan/serving/plan.h"

namespace podplan::plan {

// Every number of replicas up to this is tried, and beyond it steps of under 2%.
inline constexpr int kEveryCount = 128;

// Between equal scores the quicker plan wins, and then the smaller.
bool BetterPlan(const ServingPlan& a, const ServingPlan& b);

struct Counts {
  int least = 1;
  int most = 0;
};

// Of `split` in `gpus` of the job's.
Counts ReplicaCounts(const ServingJob& job, const Aim& aim, const serving::ServingSplit& split, std::optional<int> pin,
                     int gpus);

class Sizer {
 public:
  // `prefillers` are ordered by per_gpu(), the highest first. A decode pool's replica needs at least one.
  Sizer(const ServingJob& job, const Aim& aim, Decoder& decoder, std::span<const Prefiller> prefillers,
        const KvPaths& paths)
      : job_(job), aim_(aim), decoder_(decoder), prefillers_(prefillers), paths_(paths) {}

  // The best plan that fits and meets the aim. May be empty, or not the best, if no plan's score reaches `bar`.
  std::optional<ServingPlan> Best(double bar);

  std::int64_t priced() const { return priced_; }

 private:
  // No plan with so many decode replicas does better.
  struct Ceiling {
    double requests_per_s = 0;
    Seconds latency;
  };

  bool CouldReach(double requests_per_s, double gpus, Seconds latency = {}) const;
  bool Promising(double decode_rate, double prefill_rate_per_gpu) const;
  bool FindMostUsers();
  Counts DecodeReplicas(Seconds prefill);
  Ceiling CeilingOf(int replicas, Seconds least_prefill, Seconds most_prefill);
  double MostUsersOf(const Prefiller& prefiller) const;
  double MostRateOf(const Prefiller& prefiller);

  ServingPlan Try(const Deployment& deployment);
  void SizeAggregated();
  void SizeDisaggregated();
  void SizeDecodePool(const Prefiller& prefiller);
  void SizePrefillPool(const Prefiller& prefiller, double each, int replicas, const Ceiling& ceiling);

  const ServingJob& job_;
  Aim aim_;
  Decoder& decoder_;
  std::span<const Prefiller> prefillers_;
  const KvPaths& paths_;

  int most_users_ = 0;  // On one replica, within the targets.
  double bar_ = 0;
  std::optional<ServingPlan> best_;
  std::int64_t priced_ = 0;
};

}  // namespace podplan::plan
