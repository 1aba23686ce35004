// Measured against expected times, and what a gap between them means.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "diagnose/nccl/finding.h"
#include "diagnose/nccl/reference.h"

namespace podplan::diagnose {

// The rows of one range of sizes, by the row with the median slowdown.
struct Range {
  std::string_view name;  // "small", "medium", "large".
  Bytes from;
  Bytes to;
  Point measured;
  Seconds expected;

  double slowdown() const { return measured.time / expected; }
};

struct Comparison {
  Expectation expectation;
  std::vector<Range> ranges;
  std::vector<Point> top_rows;  // The largest sizes that were compared, which decide whether bandwidth is low.
  Range top;
  double margin = 1;  // The slowdown of its typical row from which the run is degraded.
};

// `curve` is a SteadyCurve with at least one size that the expectation covers.
Comparison Compare(const std::vector<Point>& curve, const Expectation& expectation);

// The slowdown against other runs from which a row of `size` is slow.
double MarginAgainstRuns(Bytes size);

// Whether the finding says how the largest sizes compare with the reference.
bool IsAboutSpeed(const Finding& finding);

std::vector<Finding> ComparisonFindings(const Run& run, const Comparison& comparison);

}  // namespace podplan::diagnose
