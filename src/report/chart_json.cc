#include "report/chart_json.h"

#include "base/names.h"

namespace podplan::report {
namespace {

constexpr EnumNames<Unit, 5> kUnits{"unit", {"plain", "seconds", "bytes", "bandwidth", "percent"}};

// Things that a chart has thousands of are tuples, to keep reports small.
template <typename... Fields>
Value Tuple(const Fields&... fields) {
  Value tuple = Value::Array();
  (tuple.Append(fields), ...);
  return tuple;
}

Value Json(const Axis& axis) {
  return Value::Object({{"title", axis.title}, {"unit", kUnits[axis.unit]}, {"log", axis.log}});
}

Value Json(const std::vector<LineChart::Point>& points) {
  return Value::Array(points, [](const LineChart::Point& point) { return Tuple(point.x, point.y, point.label); });
}

Value Json(const BarChart& bars) {
  const auto series = [](const BarChart::Series& one) {
    return Value::Object({{"name", one.name}, {"values", one.values}, {"stack", one.stack}});
  };
  return Value::Object({{"kind", "bars"},
                        {"y", Json(bars.y)},
                        {"categories", bars.categories},
                        {"series", Value::Array(bars.series, series)},
                        {"limit", bars.limit ? Tuple(bars.limit->first, bars.limit->second) : Value()}});
}

Value Json(const LineChart::Band& band) {
  return Value::Object({{"name", band.name}, {"x", band.x}, {"low", band.low}, {"high", band.high}});
}

Value Json(const LineChart& lines) {
  const auto series = [](const LineChart::Series& one) {
    return Value::Object({{"name", one.name},
                          {"points", Json(one.points)},
                          {"joined", one.joined},
                          {"dashed", one.dashed},
                          {"stepped", one.stepped}});
  };
  return Value::Object({{"kind", "lines"},
                        {"x", Json(lines.x)},
                        {"y", Json(lines.y)},
                        {"series", Value::Array(lines.series, series)},
                        {"band", lines.band ? Json(*lines.band) : Value()},
                        {"marks", Json(lines.marks)}});
}

Value Json(const HeatMap& map) {
  const auto cell = [](const HeatMap::Cell& one) { return Tuple(one.column, one.row, one.value); };
  return Value::Object({{"kind", "heat"},
                        {"value", Json(map.value)},
                        {"rows", map.rows},
                        {"columns", map.columns},
                        {"cells", Value::Array(map.cells, cell)},
                        {"suspects", map.suspects}});
}

Value Json(const GraphChart& graph) {
  const auto node = [](const GraphChart::Node& one) { return Tuple(one.name, one.tier, one.failed); };
  const auto edge = [](const GraphChart::Edge& one) { return Tuple(one.from, one.to, one.links, one.load); };
  return Value::Object({{"kind", "graph"},
                        {"tiers", graph.tiers},
                        {"nodes", Value::Array(graph.nodes, node)},
                        {"edges", Value::Array(graph.edges, edge)}});
}

Value Json(const Timeline& timeline) {
  const auto span = [](const Timeline::Span& one) {
    return Tuple(one.lane, one.kind, one.start_s, one.end_s, one.label);
  };
  return Value::Object({{"kind", "timeline"},
                        {"lanes", timeline.lanes},
                        {"kinds", timeline.kinds},
                        {"spans", Value::Array(timeline.spans, span)}});
}

}  // namespace

Value ChartJson(const Chart& chart) {
  return std::visit([](const auto& figure) { return Json(figure); }, chart.figure);
}

}  // namespace podplan::report
