#include "diagnose/nccl/run.h"

#include <algorithm>
#include <charconv>
#include <tuple>

#include "base/text.h"

namespace podplan::diagnose {
namespace {

// The first of those that list the fewest NICs, or any host if none lists one.
auto PoorestHost(const Clues& clues) {
  return std::ranges::min_element(clues.by_host, {}, [](const auto& entry) {
    return std::pair(entry.second.nics.empty(), entry.second.nics.size());
  });
}

}  // namespace

std::string Run::Where() const { return line > 0 ? file + ":" + std::to_string(line) : file; }

bool Run::NcclBefore(int version_code) const {
  constexpr std::string_view kName = "NCCL ";
  const int own = library.starts_with(kName) ? VersionCode(std::string_view(library).substr(kName.size())) : 0;
  return own > 0 && own < version_code;
}

int VersionCode(std::string_view version) {
  std::vector<std::string_view> numbers = Split(version, '.');
  numbers.resize(3, "0");
  int code = 0;
  for (const std::string_view digits : numbers) {
    int number = 0;
    const bool read = std::from_chars(digits.data(), digits.data() + digits.size(), number).ec == std::errc();
    if (!read || number < 0 || number > 99) return 0;
    code = code * 100 + number;
  }
  return code;
}

int Clues::FewestNics() const {
  const auto poorest = PoorestHost(*this);
  return poorest == by_host.end() ? 0 : static_cast<int>(poorest->second.nics.size());
}

int Clues::MostNics() const {
  std::size_t most = 0;
  for (const auto& [host, clues] : by_host) most = std::max(most, clues.nics.size());
  return static_cast<int>(most);
}

Evidence Clues::ShortestNicList() const {
  const auto& [host, clues] = *PoorestHost(*this);
  return {clues.nics_line, host + " lists " + Join(clues.nics, ", ")};
}

bool Clues::IsSet(std::string_view setting) const {
  const auto equals = setting.find('=');
  const auto found = settings.find(setting.substr(0, equals));
  return found != settings.end() && (equals == std::string_view::npos || Lower(found->second.text) == Lower(setting));
}

std::optional<std::string> WhyVoid(const Run& run) {
  const auto wrong = [](const Point& point) { return point.wrong > 0; };
  if (run.clues[Clue::kOutOfBounds] || std::ranges::any_of(run.points, wrong)) return "its results were corrupt";
  if (run.clues[Clue::kTestFailure]) return "it ended in an error";
  if (run.clues[Clue::kSecondCopy]) return "each process ran alone, without MPI";
  if (run.clues[Clue::kRowsDisagree]) return "its rows contradict each other";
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
