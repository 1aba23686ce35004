// The fewest replicas of given splits that carry a trace, found by replaying it.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include "plan/replay/question.h"
#include "plan/serving/confidence.h"
#include "serving/setup.h"

namespace podplan::plan {

// May be empty. Called now and then with what is being replayed, and the share of that replay that is done.
using ReplayProgress = std::function<void(std::string_view task, double done)>;

struct ReplayTrial {
  ServingPlan plan;  // Only its pools are as replayed; its figures are the formulas' for another load.
  serving::ReplayScore score;
  Confidence confidence;
};

// Among those that meet the targets: the fewest GPUs, then the best evidence, then one pool, then the most to spare.
// After them, the nearest miss.
bool BetterTrial(const ReplayTrial& a, const ReplayTrial& b);

class ReplaySizer {
 public:
  ReplaySizer(const ReplayQuestion& question, const serving::ServingSetup& setup, const ReplayProgress& progress)
      : question_(question), setup_(setup), progress_(progress) {}

  // Starts from the counts of `guess`, and changes those that are not pinned. Where nothing on `most_gpus` meets the
  // targets, the nearest that was tried; empty if not even the fewest replicas fit.
  std::optional<ReplayTrial> Size(const ServingPlan& guess, int most_gpus);

  int replays() const { return replays_; }

 private:
  // Working replicas. The second is 0 without a prefill pool.
  struct Counts {
    int pool = 0;
    int prefill = 0;
    auto operator<=>(const Counts&) const = default;
  };
  using Side = int Counts::*;

  bool Adjustable(Side side) const;
  ServingPlan PlanWith(Counts counts) const;
  bool Fits(Counts counts) const { return PlanWith(counts).gpus() <= most_gpus_; }
  const ReplayTrial& Try(Counts counts);

  std::optional<Counts> Squeezed(Counts counts) const;
  Side Lacking(const serving::ReplayScore& score) const;
  std::optional<Counts> Grown(Counts counts);
  Counts Trimmed(Counts counts, Side side);

  const ReplayQuestion& question_;
  const serving::ServingSetup& setup_;
  const ReplayProgress& progress_;
  int replays_ = 0;

  // Of the present call to Size.
  ServingPlan guess_;
  int most_gpus_ = 0;
  std::map<Counts, ReplayTrial> trials_;
};

}  // namespace podplan::plan
