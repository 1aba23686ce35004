#include "pool/path.h"

#include <algorithm>
#include <cmath>

namespace podplan::pool {
namespace {

// Keeps a quotient that is whole on paper from rounding to the next number.
constexpr double kRoundOff = 1e-12;

}  // namespace

double Efficiency(hardware::Link link, const evidence::Constants* constants) {
  if (constants == nullptr) return 1;
  if (link == hardware::Link::kPcie) return constants->Get("pcie_efficiency");
  return constants->Get(link < hardware::Link::kPcie ? "scale_up_efficiency" : "network_efficiency");
}

Path PeerPath(const hardware::Level& level, const evidence::Constants* constants) {
  const int links = level.link == hardware::Link::kMesh ? std::max(1, level.gpus.value_or(1) - 1) : 1;
  return {level.bandwidth * Efficiency(level.link, constants) / links, 2 * level.latency};
}

Path HostPath(const hardware::Host& host, const evidence::Constants* constants) {
  return {host.bandwidth * (constants == nullptr ? 1 : constants->Get("host_efficiency")), 2 * host.latency};
}

evidence::Basis BasisOf(const evidence::Constants* constants) {
  return constants == nullptr ? evidence::Basis::kIdeal : evidence::Basis::kExtrapolated;
}

Bandwidth Usable(const Path& path, const std::optional<Window>& window) {
  if (!window || path.round_trip == Seconds()) return path.bandwidth;
  return std::min(path.bandwidth, window->transaction * static_cast<double>(window->in_flight) / path.round_trip);
}

double InFlightNeeded(const Path& path, Bytes transaction) {
  return std::max(1.0, std::ceil(path.bandwidth * path.round_trip / transaction * (1 - kRoundOff)));
}

Seconds ReadTime(Bytes bytes, const Path& path, const std::optional<Window>& window) {
  return std::max(path.round_trip, bytes / Usable(path, window));
}

Slowdown SlowdownOf(Seconds step, Seconds remote_read, Seconds local_read) {
  const Seconds rest = std::max(Seconds(), step - local_read);
  return {.overlapped = std::max(step, remote_read) / step, .blocking = std::max(step, rest + remote_read) / step};
}

std::optional<double> ReadsUntilFetchWins(Seconds remote_read, Seconds local_read) {
  if (local_read >= remote_read) return std::nullopt;
  return std::floor(remote_read / (remote_read - local_read) * (1 + kRoundOff)) + 1;
}

}  // namespace podplan::pool
