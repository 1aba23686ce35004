// What it costs to read memory that lies at the other end of a path. docs/model/pool.md has the formulas.
#pragma once

#include <cstdint>
#include <optional>

#include "base/units.h"
#include "evidence/basis.h"
#include "evidence/constants.h"
#include "hardware/system.h"

namespace podplan::pool {

struct Path {
  Bandwidth bandwidth;
  Seconds round_trip;
};

// One GPU's path to a peer that `level` joins it to, and to its own host's memory, while nothing else uses them.
// `constants` are those of data/calibration/pool.json; null gives peak rates.
Path PeerPath(const hardware::Level& level, const evidence::Constants* constants);
Path HostPath(const hardware::Host& host, const evidence::Constants* constants);

// The share of its peak that a bulk read gets from a kind of link.
double Efficiency(hardware::Link link, const evidence::Constants* constants);

// The efficiencies come from a few published copies, not from a fit, so they are never called calibrated.
evidence::Basis BasisOf(const evidence::Constants* constants);

// The reads that a borrower keeps outstanding.
struct Window {
  Bytes transaction;
  std::int64_t in_flight = 1;
};

// min(path, in_flight × transaction / round trip). With no window, reads are large enough to fill the path.
Bandwidth Usable(const Path& path, const std::optional<Window>& window = {});

// The fewest outstanding reads that fill the path.
double InFlightNeeded(const Path& path, Bytes transaction);

// One full read, which takes at least a round trip.
Seconds ReadTime(Bytes bytes, const Path& path, const std::optional<Window>& window = {});

// How much longer a step gets when data that it read from local memory in `local_read` takes `remote_read`.
struct Slowdown {
  double overlapped = 1;  // Reads are prefetched behind the rest of the step.
  double blocking = 1;    // The step stops for them.

  bool keeps_up() const { return overlapped <= 1; }
};
Slowdown SlowdownOf(Seconds step, Seconds remote_read, Seconds local_read = {});

// The fewest full reads for which one fetch and local reads beat remote reads. Empty if local memory is no faster.
std::optional<double> ReadsUntilFetchWins(Seconds remote_read, Seconds local_read);

}  // namespace podplan::pool
