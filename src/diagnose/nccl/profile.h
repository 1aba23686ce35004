// What a run's curve shows by itself.
#pragma once

#include <optional>
#include <vector>

#include "diagnose/nccl/run.h"

namespace podplan::diagnose {

// The points of the run's Curve whose out-of-place half alone was slow, which is noise: a cold first row, or a passing
// disturbance. Three in a row are not noise, and are left out.
std::vector<Point> SpikesOf(const Run& run);

// The run's Curve, with the in-place time standing in for each spike.
std::vector<Point> SteadyCurve(const Run& run);

// The points of a curve within a factor of four of its largest size: three rows of a doubling sweep.
std::vector<Point> TopOf(const std::vector<Point>& curve);

struct Profile {
  std::optional<Seconds> floor;  // The time of messages too small for bandwidth to matter.
  Bandwidth plateau;             // busbw at the largest sizes.
  bool levelled = false;         // Otherwise busbw was still climbing, and `plateau` is only how far it got.
  std::optional<Bytes> knee;     // Where busbw first reaches half the plateau: bandwidth takes over from latency.
  // What each node must have sent to others at the plateau, by the most frugal algorithm that has no help from the
  // network's switches.
  std::optional<Bandwidth> node_rate;
};

// `curve` is the run's SteadyCurve, and is not empty.
Profile ProfileOf(const Run& run, const std::vector<Point>& curve);

}  // namespace podplan::diagnose
