// The whole answer to a training question: the plans for each size, domain or system asked about, the one to take, and
// the reasons.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "plan/training/reasons.h"

namespace podplan::plan {

// What differs from one case to the next.
enum class Sweep { kNone, kSizes, kDomains, kSystems };

// More GPUs stop paying once each does less than this share of the work that it does in the most efficient smaller job.
inline constexpr double kPayingEfficiency = 0.8;

struct TrainingRow : TrainingCase {
  TrainingOutcome outcome;
  bool late = false;  // No plan on the GPUs allowed meets the deadline, and this is the quickest.

  std::optional<double> efficiency;  // Of a size, against the most efficient one up to it.
  std::optional<double> loss;        // Of a domain or a system, against the best.
  bool tie = false;                  // With the best.
  std::string cause;                 // The part of the step that accounts for most of either loss.

  bool works() const { return outcome.summary.works() && !late; }
  const TrainingPlan& plan() const { return outcome.plans.front(); }
};

struct TrainingAnswer {
  Sweep sweep = Sweep::kNone;
  std::vector<TrainingRow> rows;
  // The largest size that pays, the smallest domain that ties, or the best system. The rest is about this row, unless
  // it has no split at all.
  std::size_t chosen = 0;
  std::vector<std::vector<Gate>> gates;  // For each of its plans.
  std::vector<Rival> rivals;
  std::optional<std::vector<Flip>> flips;  // Empty where there was no choice to make.
  std::optional<Flip> remedy;
  std::optional<int> sure_gpus;  // That meet the deadline at the top of the range too.

  const TrainingRow& row() const { return rows[chosen]; }
  bool Ties(const TrainingPlan& plan) const;  // With the first.
};

// Sizes and domains are in increasing order. A case with a deadline is given the fewest of its GPUs that meet it.
// `progress` is told the share of the cases that are done, and `pool_constants` are as for GatesOf().
TrainingAnswer Answer(const std::vector<TrainingCase>& cases, Sweep sweep, const evidence::Constants* pool_constants,
                      const std::function<void(double)>& progress = {});

}  // namespace podplan::plan
