// A replica's steady state at every number of running requests. More of them never make it quicker or less productive,
// so each question about a load is a bisection.
#pragma once

#include <array>
#include <cmath>
#include <unordered_map>

#include "serving/batching.h"
#include "serving/replica.h"
#include "serving/workload.h"

namespace podplan::serving {

// Remembers each whole number that it has priced, so it is not for sharing between threads.
class LoadCurve {
 public:
  LoadCurve(Replica replica, const Workload& workload);

  const Replica& replica() const { return replica_; }
  const Workload& workload() const { return workload_; }
  const ServingConstants& constants() const { return replica_.setup().constants; }
  bool prefills() const { return replica_.role() != Role::kDecode; }
  std::size_t priced() const { return rates_[0].size() + rates_[1].size(); }

  int most_running() const { return most_running_; }  // As MostRunning.
  int slots() const { return slots_; }                // Those of them that are sure of their KV room.

  // Of a replica that prefills.
  const PrefillRates& prompts() const { return prompts_; }

  // A count between two whole numbers is a mixture of the two. One below 1 is a lone request for that share of the
  // time.
  ServingRates At(double running, Loop loop) const;
  Seconds Stay(double running, Loop loop) const;

 private:
  const ServingRates& Whole(int running, Loop loop) const;

  Replica replica_;
  Workload workload_;
  int most_running_;
  int slots_;
  PrefillRates prompts_;
  mutable std::array<std::unordered_map<int, ServingRates>, 2> rates_;  // For each kind of loop.
};

// The largest count up to `most` that `holds`, or 0. All smaller ones must hold too. It tries whole numbers first,
// which a LoadCurve has remembered.
template <typename Holds>
double LargestCount(double most, Holds holds) {
  constexpr double kPrecision = 1e-4;
  constexpr double kNone = 1e-6;
  if (holds(most)) return most;
  double good = 0;
  while (most - good > kPrecision * good && most > kNone) {
    const double whole = std::floor((good + most) / 2);
    const double middle = whole > good ? whole : (good + most) / 2;
    (holds(middle) ? good : most) = middle;
  }
  return good;
}

}  // namespace podplan::serving
