#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "evidence/basis.h"
#include "refit/fit.h"

namespace podplan::refit {

// For each metric, the 10th and 90th percentiles of measured / predicted, widened if need be to include 1. Cases of
// fold `without` are ignored.
std::map<std::string, evidence::Spread> Ranges(const Problem& problem, const LeftOut& left_out, int without = -1);

// A Markdown table of relative errors for each metric, whole and by each label. With `left_out`, it adds those errors
// and how often a case fell inside the range taken from the other folds.
std::string ErrorTable(const Problem& problem, const std::vector<double>& fitted,
                       const std::optional<LeftOut>& left_out);

}  // namespace podplan::refit
