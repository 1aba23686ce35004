#pragma once

#include <string>
#include <vector>

#include "fit/constants.h"
#include "fit/record.h"

namespace podplan::refit {

struct Validation {
  fit::LeftOut left_out;
  fit::CheckedRecord checked;
};

// A Markdown table of relative errors for each figure, whole and by each label. With `validation`, it adds the errors
// on runs left out, and how often their range held them.
std::string ErrorTable(const std::vector<fit::MeasuredRun>& runs, const fit::Predictions& fitted,
                       const Validation* validation);

// Every figure with its prediction, separated by tabs.
std::string CaseTable(const std::vector<fit::MeasuredRun>& runs, const fit::Predictions& predicted);

}  // namespace podplan::refit
