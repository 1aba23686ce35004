#include <fmt/core.h>

#include <algorithm>

#include "base/format.h"
#include "commands/json_views.h"

namespace podplan::commands {
namespace {

bool IsIdeal(const Value& result) { return result["basis"] == "ideal"; }

// About the first size asked for, by its fastest algorithm.
std::string CollectiveHeadline(const Value& result) {
  const Value* best = &result["rows"][0];
  for (const Value& row : result["rows"].items()) {
    if (row["size_bytes"] == (*best)["size_bytes"] && row["time_s"].number() < (*best)["time_s"].number()) best = &row;
  }
  const Value& row = *best;
  if (result["ranks"] == 1) return "One rank has nothing to send.";
  const std::string dominant = row["dominant"].text();
  const std::string protocol = row["protocol"].is_null() ? "" : " with " + row["protocol"].text();
  const std::string range =
      IsIdeal(result) ? "" : fmt::format(", likely {} to {}", ShowAt(row, "time_low_s"), ShowAt(row, "time_high_s"));
  return fmt::format("{} of {} on {} ranks takes {} by {}{} ({}{}); {} dominates, at {}.", ShowAt(result, "collective"),
                     ShowAt(row, "size_bytes"), ShowAt(result, "ranks"), ShowAt(row, "time_s"),
                     ShowAt(row, "algorithm"), protocol, ShowAt(result, "basis"), range,
                     dominant == "startup" ? "start-up" : dominant,
                     FormatPercent(row[dominant + "_s"].number() / row["time_s"].number()));
}

JsonTable CostTable(const Value& rows, bool ideal) {
  JsonTable table{.columns = {{"Size", "size_bytes"},
                              {"Algorithm", "algorithm"},
                              {"Protocol", "protocol"},
                              {"Rounds", "rounds"},
                              {"Sent", "sent_bytes"},
                              {"Start-up", "startup_s"},
                              {"Transfer", "transfer_s"},
                              {"Time", "time_s"},
                              {"From", "time_low_s"},
                              {"To", "time_high_s"},
                              {"busbw", "busbw_bytes_per_s"},
                              {"Dominant", "dominant"}},
                  .rows = rows};
  std::erase_if(table.columns, [&](const JsonColumn& column) {
    if (!ideal) return column.key == "dominant";
    return column.key == "protocol" || column.key == "time_low_s" || column.key == "time_high_s";
  });
  return table;
}

// A line for each algorithm that was asked for; otherwise one for the fastest, inside its range. `shown` gives the
// figure for a row and one of its times.
Chart BySize(const Value& result, const std::string& title, const Axis& axis,
             double (*shown)(const Value& row, std::string_view time)) {
  std::vector<Value> rows = result["rows"].items();
  std::ranges::stable_sort(rows, {}, [](const Value& row) { return row["size_bytes"].number(); });
  const bool compared = rows.size() > 1 && rows[0]["size_bytes"] == rows[1]["size_bytes"];
  LineChart chart{.x = {"Size", Unit::kBytes, true}, .y = axis};
  LineChart::Band band{"likely range"};
  for (const Value& row : rows) {
    const std::string name = compared ? row["algorithm"].text() : "time";
    auto series = std::ranges::find(chart.series, name, &LineChart::Series::name);
    if (series == chart.series.end()) series = chart.series.insert(series, {name});
    series->points.push_back({row["size_bytes"].number(), shown(row, "time_s"), row["algorithm"].text()});
    band.x.push_back(row["size_bytes"].number());
    band.low.push_back(std::min(shown(row, "time_low_s"), shown(row, "time_high_s")));
    band.high.push_back(std::max(shown(row, "time_low_s"), shown(row, "time_high_s")));
  }
  if (!compared) chart.series.front().name = axis.title;
  if (!compared && !IsIdeal(result)) chart.band = std::move(band);
  return {title, chart};
}

void AddCharts(const Value& result, Document& document) {
  document.Add(BySize(result, "Time by size", {"Time", Unit::kSeconds, true},
                      [](const Value& row, std::string_view time) { return row[time].number(); }));
  document.Add(
      BySize(result, "Bus bandwidth by size", {"busbw", Unit::kBandwidth}, [](const Value& row, std::string_view time) {
        return row["busbw_bytes_per_s"].number() * row["time_s"].number() / row[time].number();
      }));
}

std::vector<std::string> CollectiveAssumptions(const Value& result) {
  std::vector<std::string> assumptions = {"Sent is what the busiest rank moves in each round, summed over the rounds."};
  if (IsIdeal(result)) {
    assumptions.emplace_back("Ideal: peak rates and no launch overhead. Real libraries are slower.");
    return assumptions;
  }
  assumptions.push_back(fmt::format(
      "{} on a healthy {}, with ranks placed close together and the fastest algorithm chosen at every size.",
      result["library"] == "nccl" ? "NCCL" : result["library"].text(), ShowAt(result, "system")));
  assumptions.emplace_back(
      "From and To are the 10th and 90th percentiles for public measurements left out of the fit.");
  if (result["basis"] == "extrapolated") {
    assumptions.emplace_back(
        "Extrapolated: no such job on such hardware was measured. `podplan calibrate` fits your own logs.");
  }
  return assumptions;
}

Document CollectiveView(const Value& result) {
  Document document{.answer = CollectiveHeadline(result)};
  document.Add(CostTable(result["rows"], IsIdeal(result)));
  if (result["ranks"] != 1) AddCharts(result, document);
  if (!result["alternatives"].items().empty()) {
    document.Add(Heading{"Slower alternatives"});
    document.Add(CostTable(result["alternatives"], IsIdeal(result)));
  }
  if (!result["crossovers"].items().empty()) {
    document.Add(Heading{"Where the best choice changes"});
    document.Add(JsonTable{{{"Size", "size_bytes"}, {"Below", "below"}, {"Above", "above"}}, result["crossovers"]});
  }
  if (!result["trace"].is_null()) {
    document.Add(Heading{fmt::format("Chunk 0 by {}", ShowAt(result, "trace_algorithm"))});
    Value hops = Value::Array(result["trace"].items(), [](Value hop) {
      hop.Set("value", fmt::format("{}", hop["value"].number()));  // Unrounded, to check by hand.
      return hop;
    });
    document.Add(
        JsonTable{{{"Round", "round"}, {"From", "from"}, {"Rank", "rank"}, {"Action", "action"}, {"Holds", "value"}},
                  std::move(hops)});
  }
  document.assumptions = CollectiveAssumptions(result);
  return document;
}

}  // namespace

std::vector<CommandView> CollectiveViews() { return {{"collective", CollectiveView}}; }

}  // namespace podplan::commands
