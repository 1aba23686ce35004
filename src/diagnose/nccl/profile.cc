#include "diagnose/nccl/profile.h"

#include <algorithm>
#include <cmath>

#include "base/statistics.h"

namespace podplan::diagnose {
namespace {

using collective::Op;

constexpr double kSpikeFactor = 1.75;  // In place can be half as fast again by right, since it saves a copy.
constexpr double kLevelGrowth = 1.08;  // Of busbw for each doubling of size, below which it has levelled off.

Bandwidth Algbw(const Point& point) { return point.size / point.time; }

bool HasLevelled(const std::vector<Point>& curve) {
  const Point& last = curve.back();
  if (last.size < MiB(16)) return false;  // Any flat stretch down here is a change of protocol.
  const Bytes earlier = std::max(curve.front().size, last.size / 2);
  if (last.size / earlier < 1.5) return last.size >= GiB(1);
  const double growth = Algbw(last) / (earlier / *TimeAt(curve, earlier));
  return growth < std::pow(kLevelGrowth, std::log2(last.size / earlier));
}

std::optional<Seconds> Floor(const std::vector<Point>& curve, Bandwidth algbw) {
  constexpr std::size_t kRows = 5;
  std::vector<double> times;
  for (const Point& point : curve) {
    if (times.size() < kRows && point.size / algbw < point.time * 0.05) times.push_back(point.time.value());
  }
  return times.empty() ? std::nullopt : std::optional(Seconds(Median(times)));
}

std::optional<Bytes> Knee(const std::vector<Point>& curve, Bandwidth algbw) {
  const auto above = std::ranges::find_if(curve, [&](const Point& point) { return Algbw(point) >= algbw / 2; });
  if (above == curve.begin() || above == curve.end()) return std::nullopt;
  const Point& below = above[-1];
  const double share = (algbw / 2 - Algbw(below)) / (Algbw(*above) - Algbw(below));
  return below.size * std::pow(above->size / below.size, share);
}

// Bytes that must leave a node for each byte of the size.
double NodeTraffic(Op op, int ranks, int nodes) {
  if (op != Op::kAllToAll) return collective::BusFactor(op, nodes);
  const double per_node = static_cast<double>(ranks) / nodes;
  return per_node * (ranks - per_node) / ranks;
}

std::vector<std::size_t> SpikesIn(const std::vector<Point>& curve) {
  const auto lopsided = [](const Point& point) {
    return point.in_place_time && point.time > *point.in_place_time * kSpikeFactor;
  };
  std::vector<std::size_t> spikes;
  for (auto first = curve.begin(); (first = std::find_if(first, curve.end(), lopsided)) != curve.end();) {
    const auto end = std::find_if_not(first, curve.end(), lopsided);
    for (auto each = first; end - first < 3 && each != end; ++each) spikes.push_back(each - curve.begin());
    first = end;
  }
  return spikes;
}

}  // namespace

std::vector<Point> SpikesOf(const Run& run) {
  const std::vector<Point> curve = Curve(run);
  std::vector<Point> spikes;
  for (const std::size_t index : SpikesIn(curve)) spikes.push_back(curve[index]);
  return spikes;
}

std::vector<Point> SteadyCurve(const Run& run) {
  std::vector<Point> curve = Curve(run);
  for (const std::size_t index : SpikesIn(curve)) curve[index].time = *curve[index].in_place_time;
  return curve;
}

std::vector<Point> TopOf(const std::vector<Point>& curve) {
  if (curve.empty()) return {};
  return {std::ranges::lower_bound(curve, curve.back().size / 4.1, {}, &Point::size), curve.end()};
}

Profile ProfileOf(const Run& run, const std::vector<Point>& curve) {
  std::vector<double> rates;
  for (const Point& point : TopOf(curve)) rates.push_back(Algbw(point).value());
  // A curve that is still rising has its best estimate at its end; one that wavers, in its median.
  const Bandwidth algbw(std::ranges::is_sorted(rates) ? rates.back() : Median(rates));
  Profile profile{.floor = Floor(curve, algbw), .plateau = algbw * run.bus_factor, .levelled = HasLevelled(curve)};
  if (profile.levelled) profile.knee = Knee(curve, algbw);
  if (run.op() && run.ranks && run.nodes > 1 && run.groups == 1) {
    profile.node_rate = algbw * NodeTraffic(*run.op(), *run.ranks, *run.nodes);
  }
  return profile;
}

}  // namespace podplan::diagnose
