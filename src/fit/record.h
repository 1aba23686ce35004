// From the errors on runs left out of a fit to the ranges that predictions carry.
#pragma once

#include <vector>

#include "evidence/record.h"
#include "fit/constants.h"
#include "fit/measured_run.h"

namespace podplan::fit {

// The share of measurements that a range claims to hold.
inline constexpr double kCoverage = 0.8;

struct CheckedRecord {
  evidence::Record record;
  // For each run, whether it lay outside the envelope of the other folds.
  std::vector<bool> extrapolated;
  // For each figure of each run, whether it fell inside the range that the other folds give it.
  std::vector<std::vector<bool>> held;
};

// Percentiles of a few groups hold less than they say on the next group. So ranges are widened from the 10th and 90th
// percentiles until those made without each fold hold kCoverage of that fold's figures. Their growth with the distance
// from the envelope is the least that does the same for the runs that lay outside it.
CheckedRecord RecordOf(const std::vector<MeasuredRun>& runs, const LeftOut& left_out);

}  // namespace podplan::fit
