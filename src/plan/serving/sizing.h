// Enters in a contest the numbers of replicas that could win it. A size is skipped only where a bound shows that it
// cannot, and the bounds hold as long as more requests never make a replica quicker or less productive.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "plan/serving/contest.h"
#include "plan/serving/layout.h"

namespace podplan::plan {

// A replica that prefills and decodes, or one of a pool that is sized on its own.
void SizeOnePool(Contest& contest, const Decoder& decoder);
void SizeOnePool(Contest& contest, const Prefiller& prefiller);

// A prefiller, and the most that one carries within the targets however large its pool.
struct Feeder {
  const Prefiller* prefiller = nullptr;
  double requests_per_s = 0;
  int least = 1;  // That get a benchmark's users through their opening burst in time.

  double per_gpu() const { return requests_per_s / prefiller->split.gpus(); }
};

// Those that carry anything, the most productive first.
std::vector<Feeder> FeedersOf(const LayoutPricer& pricer, std::span<const Prefiller> prefillers, const Aim& aim);

void SizeTwoPools(Contest& contest, const Decoder& decoder, std::span<const Feeder> feeders);

// The rest is what those share.

// Of working replicas. There are none where `least` is above `most`.
struct Counts {
  int least = 1;
  int most = 0;

  // Those from the first whole number that reaches `count`.
  Counts From(double count) const;
};

// Of `split` in `gpus` of the job's.
Counts ReplicaCounts(const ServingJob& job, const Aim& aim, const serving::ServingSplit& split, std::optional<int> pin,
                     int gpus);

// The most that one decoder carries within the targets, whatever feeds it. Empty if that is nothing, or too little to
// win beside a prefill pool whose GPUs each carry `prefill_rate`.
struct Capacity {
  double running = 0;  // In the mean.
  double requests_per_s = 0;
};
std::optional<Capacity> CapacityOf(const Contest& contest, const Decoder& decoder, double prefill_rate);

// The least of `counts` that is `enough`, as are all above it; empty if none is. It is quickest where that is the
// first.
template <typename Enough>
std::optional<int> LeastCount(Counts counts, Enough enough) {
  int too_few = counts.least - 1;
  int count = counts.least;
  for (int step = 1; too_few < counts.most && !enough(count); step *= 2) {
    too_few = count;
    count = std::min(counts.most, count + step);
  }
  if (too_few >= counts.most) return std::nullopt;
  while (count - too_few > 1) {
    const int middle = too_few + (count - too_few) / 2;
    (enough(middle) ? count : too_few) = middle;
  }
  return count;
}

}  // namespace podplan::plan
