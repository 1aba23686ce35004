// Why a training plan won, and what to do when none fits.
#pragma once

#include <optional>
#include <vector>

#include "plan/gates.h"
#include "plan/reasons.h"
#include "plan/training/best_plan.h"

namespace podplan::plan {

// A question on some hardware.
struct TrainingCase {
  TrainingQuestion question;
  hardware::System system;
  int gpus = 1;
};

// The gates of each of `plans`. `pool_constants` are those of data/calibration/pool.json, or null.
std::vector<std::vector<Gate>> GatesOf(const TrainingCase& asked, const std::vector<TrainingPlan>& plans,
                                       const evidence::Constants* pool_constants);

// The first plan's neighbours along each dimension that is not pinned, the nearest first. One that is among `plans` is
// described as it stands there.
std::vector<Rival> RivalsOf(const TrainingCase& asked, const std::vector<TrainingPlan>& plans);

// The changes of hardware under which BestPlan() gives another split, which beats `best` by more than the error.
std::vector<Flip> FlipsOf(const TrainingCase& asked, const TrainingPlan& best);

// The smallest change under which a plan works: freeing one pin, freeing them all, quantising a frozen base, or
// doubling the GPUs until one does.
std::optional<Flip> Remedy(const TrainingCase& asked);

}  // namespace podplan::plan
