// Why a training plan won, and what to do when none fits.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/gates.h"
#include "plan/reasons.h"
#include "plan/training/search.h"

namespace podplan::plan {

// The best plan, whatever is pinned, that keeps a copy of the model inside the scale-up domain. Empty if none fits.
std::optional<TrainingPlan> BestInsideDomain(const training::Setting& setting);

// `inside` is BestInsideDomain(); `pool_constants` are those of data/calibration/pool.json, or null.
std::vector<Gate> GatesOf(const training::Setting& setting, const TrainingPlan& plan,
                          const std::optional<TrainingPlan>& inside, const evidence::Constants* pool_constants);

// The best plan's neighbours along each dimension that is not pinned. `ranked` is the result of Rank().
std::vector<Rival> RivalsOf(const training::Setting& setting, const TrainingPins& pins,
                            const std::vector<TrainingPlan>& ranked);

// The hardware changes under which another split beats `best` by more than the error.
std::vector<Flip> FlipsOf(const training::Setting& setting, const TrainingPins& pins, const TrainingPlan& best,
                          evidence::Spread spread);

// The smallest change under which something fits: freeing one pin, freeing them all, or doubling the GPUs until it
// does.
std::optional<Flip> Remedy(const training::Setting& setting, const TrainingPins& pins);

}  // namespace podplan::plan
