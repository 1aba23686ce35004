#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "base/natural_order.h"
#include "commands/nccl/view.h"

namespace podplan::commands {
namespace {

constexpr std::size_t kMostPoints = 400;
constexpr std::size_t kMostHosts = 128;

// `height` turns a size and a time into what the chart shows.
LineChart BySize(const diagnose::Judged& judged, const Axis& axis,
                 const std::function<double(Bytes, Seconds)>& height) {
  const auto& comparison = judged.diagnosis.comparison;
  LineChart chart{.x = {"Size", Unit::kBytes, true}, .y = axis};
  LineChart::Series measured{"measured"};
  for (const diagnose::Point& point : Curve(judged.run)) {
    measured.points.push_back({point.size.value(), height(point.size, point.time)});
  }
  measured.points = Thinned(std::move(measured.points), kMostPoints);
  LineChart::Series expected{.name = "expected", .dashed = true};
  LineChart::Band band{"expected range"};
  for (const LineChart::Point& point : measured.points) {
    const Bytes size(point.x);
    const auto time = comparison ? comparison->expectation.time(size) : std::nullopt;
    if (!time) continue;
    expected.points.push_back({point.x, height(size, *time)});
    const evidence::Spread& spread = comparison->expectation.spreads.At(size);
    const auto [low, high] = std::minmax({height(size, *time * spread.low), height(size, *time * spread.high)});
    band.x.push_back(point.x);
    band.low.push_back(low);
    band.high.push_back(high);
  }
  for (const diagnose::Finding& finding : judged.diagnosis.findings) {
    if (!finding.size) continue;
    const auto at = std::ranges::lower_bound(measured.points, finding.size->value(), {}, &LineChart::Point::x);
    if (at != measured.points.end()) chart.marks.push_back({at->x, at->y, std::string(finding.code)});
  }
  chart.series = {measured};
  if (!band.x.empty()) {
    chart.series.push_back(expected);
    chart.band = band;
  }
  return chart;
}

}  // namespace

void AddRunCharts(const diagnose::Judged& judged, Document& document) {
  const auto busbw = [&](Bytes size, Seconds time) { return judged.run.Busbw(size, time).value(); };
  const auto duration = [](Bytes /*size*/, Seconds time) { return time.value(); };
  document.Add(Chart{"Bus bandwidth by size", BySize(judged, {"busbw", Unit::kBandwidth}, busbw)});
  document.Add(Chart{"Time by size", BySize(judged, {"Time", Unit::kSeconds, true}, duration)});
}

Chart RunsChart(const std::vector<const diagnose::Judged*>& runs) {
  constexpr std::size_t kMostSeries = 8;
  LineChart chart{.x = {"Size", Unit::kBytes, true}, .y = {"busbw", Unit::kBandwidth}};
  for (const diagnose::Judged* judged : runs) {
    if (!judged->diagnosis.profile || chart.series.size() == kMostSeries) continue;
    const auto busbw = [&](Bytes size, Seconds time) { return judged->run.Busbw(size, time).value(); };
    chart.series.push_back({judged->run.Where(), BySize(*judged, chart.y, busbw).series.front().points});
  }
  return {runs.size() > kMostSeries ? "Bus bandwidth by size, of the worst runs" : "Bus bandwidth by size", chart};
}

Chart RankingChart(const diagnose::Ranking& ranking, const diagnose::Assessment& fleet) {
  HeatMap map{.value = {"busbw", Unit::kBandwidth}};
  std::map<std::string, int, bool (*)(std::string_view, std::string_view)> positions(NaturalLess);
  for (const diagnose::Suspect* suspect : ranking.suspects) {
    for (const std::string& host : HostsOf(*suspect, fleet)) {
      if (positions.emplace(host, 0).second) map.suspects.push_back(host);
    }
  }
  // Members come slowest first, so it is the hosts of the fastest that a large fleet leaves out.
  bool whole = true;
  for (const diagnose::Member& member : ranking.members) {
    for (const std::string& host : member.hosts) {
      if (positions.size() < kMostHosts) positions.emplace(host, 0);
      whole = whole && positions.contains(host);
    }
  }
  for (auto& [host, position] : positions) {
    position = static_cast<int>(map.columns.size());
    map.columns.push_back(host);
  }
  const bool pairs = ranking.test->kind.hosts == 2;
  map.rows = pairs ? map.columns : std::vector<std::string>{"alone"};
  // Of the runs of one pair on several rails, the slowest is drawn.
  std::set<std::pair<int, int>> drawn;
  for (const diagnose::Member& member : ranking.members) {
    const auto first = positions.find(member.hosts.front());
    const auto second = positions.find(member.hosts.back());
    if (first == positions.end() || second == positions.end() || !drawn.emplace(first->second, second->second).second)
      continue;
    map.cells.push_back({pairs ? first->second : 0, second->second, member.busbw.value()});
    if (pairs) map.cells.push_back({second->second, first->second, member.busbw.value()});
  }
  return {std::string(pairs ? "busbw of each pair" : "busbw of each host") + (whole ? "" : ", the slowest only"), map};
}

}  // namespace podplan::commands
