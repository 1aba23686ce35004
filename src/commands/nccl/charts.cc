#include "commands/nccl/charts.h"

#include <algorithm>
#include <functional>
#include <map>

namespace podplan::commands {
namespace {

constexpr std::size_t kMostPoints = 400;
constexpr std::size_t kMostHosts = 128;

// In order of size, thinned evenly if there are many.
std::vector<const Value*> PlottedPoints(const Value& run) {
  std::vector<const Value*> all;
  for (const Value& point : run["points"].items()) {
    if (point["size_bytes"].number() > 0) all.push_back(&point);
  }
  std::ranges::stable_sort(all, {}, [](const Value* point) { return (*point)["size_bytes"].number(); });
  std::vector<const Value*> kept;
  for (std::size_t index = 0; index < all.size(); index += all.size() / kMostPoints + 1) kept.push_back(all[index]);
  return kept;
}

// `height` turns a size and a time into what the chart shows.
LineChart BySize(const Value& run, const Axis& axis, const std::function<double(double, double)>& height) {
  const Value& comparison = run["comparison"];
  LineChart chart{.x = {"Size", Unit::kBytes, true}, .y = axis};
  LineChart::Series measured{"measured"};
  LineChart::Series expected{.name = "expected", .dashed = true};
  LineChart::Band band{"expected range"};
  for (const Value* point : PlottedPoints(run)) {
    const double size = (*point)["size_bytes"].number();
    measured.points.push_back({size, height(size, (*point)["time_s"].number())});
    if (!(*point)["expected_s"].is_number()) continue;
    const double time = (*point)["expected_s"].number();
    expected.points.push_back({size, height(size, time)});
    const double fast = height(size, time * comparison["range_low"].number());
    const double slow = height(size, time * comparison["range_high"].number());
    band.x.push_back(size);
    band.low.push_back(std::min(fast, slow));
    band.high.push_back(std::max(fast, slow));
  }
  for (const Value& finding : run["findings"].items()) {
    if (finding["size_bytes"].is_null()) continue;
    const auto at = std::ranges::lower_bound(measured.points, finding["size_bytes"].number(), {}, &LineChart::Point::x);
    if (at != measured.points.end()) chart.marks.push_back({at->x, at->y, finding["code"].text()});
  }
  chart.series = {measured};
  if (!band.x.empty()) {
    chart.series.push_back(expected);
    chart.band = band;
  }
  return chart;
}

}  // namespace

void AddRunCharts(const Value& run, Document& document) {
  const double factor = run["bus_factor"].number();
  const auto busbw = [&](double size, double time) { return size / time * factor; };
  const auto duration = [](double /*size*/, double time) { return time; };
  document.Add(Chart{"Bus bandwidth by size", BySize(run, {"busbw", Unit::kBandwidth}, busbw)});
  document.Add(Chart{"Time by size", BySize(run, {"Time", Unit::kSeconds, true}, duration)});
}

Chart FleetChart(const Value& fleet) {
  // Members come slowest first, so it is the hosts of the fastest that a large fleet leaves out.
  std::map<std::string, int> positions;
  bool whole = true;
  for (const Value& member : fleet["members"].items()) {
    for (const Value& host : member["hosts"].items()) {
      if (positions.size() < kMostHosts) positions.emplace(host.text(), 0);
      whole = whole && positions.contains(host.text());
    }
  }
  HeatMap map{.value = {"busbw", Unit::kBandwidth}};
  for (auto& [host, position] : positions) {
    position = static_cast<int>(map.columns.size());
    map.columns.push_back(host);
  }
  const bool pairs = fleet["nodes"] == 2;
  map.rows = pairs ? map.columns : std::vector<std::string>{"alone"};
  for (const Value& member : fleet["members"].items()) {
    const auto first = positions.find(member["hosts"].items().front().text());
    const auto second = positions.find(member["hosts"].items().back().text());
    if (first == positions.end() || second == positions.end()) continue;
    const double busbw = member["busbw_bytes_per_s"].number();
    map.cells.push_back({pairs ? first->second : 0, second->second, busbw});
    if (pairs) map.cells.push_back({second->second, first->second, busbw});
  }
  return {std::string(pairs ? "busbw of each pair" : "busbw of each host") + (whole ? "" : ", the slowest only"), map};
}

}  // namespace podplan::commands
