// Charts as data. The web page and HTML reports draw them; text leaves them out.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace podplan::report {

// Values are in SI base units; the unit decides how ticks and tooltips are written.
enum class Unit { kPlain, kSeconds, kBytes, kBandwidth, kPercent };

struct Axis {
  std::string title;
  Unit unit = Unit::kPlain;
  bool log = false;
};

struct BarChart {
  struct Series {
    std::string name;
    std::vector<double> values;  // One for each category.
    std::string stack;           // Series with the same stack pile up; others stand side by side.
  };
  Axis y;
  std::vector<std::string> categories;
  std::vector<Series> series;
  std::optional<std::pair<std::string, double>> limit;  // A labelled line, such as capacity.
};

struct LineChart {
  struct Point {
    double x = 0;
    double y = 0;
    std::string label;  // For the tooltip; drawn beside the point in `marks`.
  };
  struct Series {
    std::string name;
    std::vector<Point> points;
    bool joined = true;
    bool dashed = false;
    bool stepped = false;  // Each value holds until the next point.
  };
  struct Band {
    std::string name;
    std::vector<double> x, low, high;
  };
  Axis x, y;
  std::vector<Series> series;
  std::optional<Band> band;
  std::vector<Point> marks;  // Findings, or the chosen plan.
};

// At most `most` of `points`, which are in order of x. Each stretch keeps its lowest and highest, so no peak is lost.
std::vector<LineChart::Point> Thinned(std::vector<LineChart::Point> points, std::size_t most = 600);

// Give whole names, in the order to draw them; labels leave out the start and the end that all of them share.
struct HeatMap {
  struct Cell {
    int row = 0;
    int column = 0;
    double value = 0;  // Lower is worse.
  };
  Axis value;
  std::vector<std::string> rows, columns;
  std::vector<Cell> cells;
  std::vector<std::string> suspects;  // Rows and columns that are marked, and labelled however many there are.
};

// Keep it to a few hundred nodes, grouping where there are more.
struct GraphChart {
  struct Node {
    std::string name;
    int tier = 0;         // Drawn in rows, tier 0 at the bottom. A graph with one tier is drawn on a circle.
    bool failed = false;  // Marked, and labelled however many nodes there are.
  };
  struct Edge {
    int from = 0;
    int to = 0;
    int links = 1;
    std::optional<double> load;  // From 0 to 1; colours the edge.
  };
  std::vector<std::string> tiers;
  std::vector<Node> nodes;
  std::vector<Edge> edges;
};

struct Timeline {
  struct Span {
    int lane = 0;
    int kind = 0;
    double start_s = 0;
    double end_s = 0;
    std::string label;
  };
  std::vector<std::string> lanes, kinds;
  std::vector<Span> spans;
};

struct Chart {
  std::string title;
  std::variant<BarChart, LineChart, HeatMap, GraphChart, Timeline> figure;
};

}  // namespace podplan::report
