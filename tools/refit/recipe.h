// The runs that one family of constants is fitted to, as tools/refit/FAMILY.yaml lists them.
#pragma once

#include <string>
#include <vector>

#include "fit/measured_run.h"

namespace podplan::refit {

// `folder` holds the measurements. Adds to `notes` the columns that no run used. docs/accuracy.md describes the keys.
std::vector<fit::MeasuredRun> RunsOfRecipe(const std::string& path, const std::string& folder,
                                           std::vector<std::string>& notes);

}  // namespace podplan::refit
