#include "diagnose/nccl/run.h"

#include <algorithm>
#include <tuple>

#include "base/text.h"
#include "diagnose/nccl/substrings.h"

namespace podplan::diagnose {

std::string Run::Where() const { return line > 0 ? file + ":" + std::to_string(line) : file; }

bool Run::OnAmd() const { return library.starts_with("RCCL") || HasAny(gpu, {"AMD", "Instinct", "Radeon"}); }

bool Run::OnlyRings() const {
  const auto setting = clues.settings.find("NCCL_ALGO");
  return setting != clues.settings.end() && Lower(setting->second.text) == "nccl_algo=ring";
}

std::optional<std::string> WhyVoid(const Run& run) {
  const auto wrong = [](const Point& point) { return point.wrong > 0; };
  if (run.clues[Clue::kOutOfBounds] || std::ranges::any_of(run.points, wrong)) return "its results were corrupt";
  if (run.clues[Clue::kTestFailure]) return "it ended in an error";
  if (run.clues[Clue::kSecondCopy]) return "each process ran alone, without MPI";
  if (run.ranks == 1) return "it had a single rank, so nothing was communicated";
  if (std::ranges::none_of(run.points, [](const Point& point) { return point.size > Bytes(0); })) {
    return "it has no timed rows";
  }
  return std::nullopt;
}

std::vector<Point> Curve(const Run& run) {
  std::vector<Point> sorted = run.points;
  std::ranges::sort(sorted, {}, [](const Point& point) { return std::tuple(point.size, point.time, point.line); });
  std::vector<Point> curve;
  for (auto first = sorted.begin(); first != sorted.end();) {
    const auto end = std::ranges::upper_bound(first, sorted.end(), first->size, {}, &Point::size);
    if (first->size > Bytes(0)) curve.push_back(first[(end - first - 1) / 2]);
    first = end;
  }
  return curve;
}

std::optional<Seconds> TimeAt(const std::vector<Point>& curve, Bytes size, Between between) {
  if (curve.empty() || size < curve.front().size || size > curve.back().size) return std::nullopt;
  const auto above = std::ranges::lower_bound(curve, size, {}, &Point::size);
  if (above->size == size || between == Between::kNextSizeUp) return above->time;
  const Point& below = above[-1];
  return below.time + (above->time - below.time) * ((size - below.size) / (above->size - below.size));
}

}  // namespace podplan::diagnose
