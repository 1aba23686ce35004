#include <fmt/core.h>

#include <algorithm>

#include "base/format.h"
#include "commands/fabric/views.h"
#include "commands/json_views.h"

namespace podplan::commands {
namespace {

constexpr double kSameTime = 5e-4;

// The columns that the workload adds, with the collectives' times spread into them.
std::vector<JsonColumn> WorkloadColumns(const Value& workload, Value& rows) {
  if (workload["kind"] == "serve") {
    return {{"Split", "split"}, {"Tokens/s", "tokens_per_s", Style::kPlain}, {"TPOT", "tpot_s"}, {"TTFT", "ttft_s"}};
  }
  if (workload["kind"] == "train") return {{"Split", "split"}, {"Step", "step_s"}, {"MFU", "mfu", Style::kPercent}};
  std::vector<JsonColumn> columns;
  for (const Value& entry : workload["collectives"].items()) {
    const std::string name = entry["collective"].text();
    const bool repeated = std::ranges::count(columns, name + "_s", &JsonColumn::key) > 0;
    columns.push_back({name + " " + ShowAt(entry, "size_bytes"),
                       repeated ? fmt::format("{}_{}_s", name, columns.size() + 1) : name + "_s"});
  }
  rows = Value::Array(rows.items(), [&](Value row) {
    for (std::size_t index = 0; index < columns.size(); ++index) row.Add(columns[index].key, row["times_s"][index]);
    return row;
  });
  return columns;
}

std::string CompareHeadline(const Value& result) {
  const Value* cheapest = nullptr;
  const Value* fastest = nullptr;
  for (const Value& row : result["designs"].items()) {
    if (!row["feasible"].flag()) continue;
    if (row["cheapest"].flag()) cheapest = &row;
    if (fastest == nullptr || row["slowdown"].number() < (*fastest)["slowdown"].number() - 1e-9) fastest = &row;
  }
  const std::string allowed = ShowAt(result, "max_slowdown", Style::kPercent);
  if (fastest == nullptr) return "None of these fabrics can run the workload.";
  if (cheapest == nullptr) return fmt::format("No fabric is within {} of the fastest at every collective.", allowed);
  const bool priced = result["ranked_by"] == "cost";
  const auto price = [&](const Value& row) {
    return priced ? Money(row["cost"].number(), result["currency"].is_null() ? "" : result["currency"].text())
                  : Counted(row["switches"].number(), "switch", "switches");
  };
  const std::string lead = fmt::format("{} is the {} fabric within {} of the fastest", ShowAt(*cheapest, "name"),
                                       priced ? "cheapest" : "smallest", allowed);
  if (cheapest == fastest) return fmt::format("{}, at {}.", lead, price(*cheapest));
  const double slowdown = (*cheapest)["slowdown"].number();
  return fmt::format("{}: {} against {} for {}, and {}.", lead, price(*cheapest), price(*fastest),
                     ShowAt(*fastest, "name"),
                     slowdown < kSameTime ? "no slower" : FormatPercent(slowdown) + " slower");
}

Chart Bars(const std::string& title, const Axis& axis, const Value& rows, const std::vector<JsonColumn>& columns) {
  BarChart chart{.y = axis};
  for (const JsonColumn& column : columns) chart.series.push_back({column.title});
  for (const Value& row : rows.items()) {
    if (!row["feasible"].flag()) continue;
    chart.categories.push_back(row["name"].text());
    for (std::size_t i = 0; i < columns.size(); ++i) chart.series[i].values.push_back(row[columns[i].key].number());
  }
  return {title, std::move(chart)};
}

void AddCompareCharts(Document& document, const Value& result, const Value& rows,
                      const std::vector<JsonColumn>& columns) {
  const Value& kind = result["workload"]["kind"];
  if (kind == "serve") {
    document.Add(Bars("Throughput by fabric", {"Tokens/s"}, rows, {columns[1]}));
  } else {
    document.Add(
        Bars("Time by fabric", {"Time", Unit::kSeconds}, rows, kind == "train" ? std::vector{columns[1]} : columns));
  }
  const JsonColumn price =
      result["ranked_by"] == "cost" ? JsonColumn{"Cost", "cost"} : JsonColumn{"Switches", "switches"};
  document.Add(Bars(price.title + " by fabric", {price.title}, rows, {price}));
}

std::vector<std::string> CompareAssumptions(const Value& result) {
  const Value& workload = result["workload"];
  const std::string where = fmt::format("{} of {}", Counted(result["gpus"].number(), "GPU"), ShowAt(result, "system"));
  std::vector<std::string> notes;
  if (workload["kind"] == "collectives") {
    const double jobs = workload["jobs"].number();
    notes = {fmt::format("Each collective is simulated by itself{}, within {}. The slowdown is that of the worst.",
                         jobs > 1 ? fmt::format(", as {} jobs at once", jobs) : "", where),
             kTextbookNote,
             RoutingNote(simulate::kRoutings.Parse(workload["routing"].text(), ""),
                         simulate::kPlacements.Parse(workload["placement"].text(), ""))};
  } else {
    notes = {fmt::format("Each fabric gets its own best plan for {} {} on {}.",
                         workload["kind"] == "serve" ? "serving" : "training", ShowAt(workload, "model"), where),
             "The job takes neighbouring nodes, and its traffic spreads evenly over the uplinks."};
  }
  if (result["ranked_by"] != "cost") {
    notes.emplace_back("Not every part has a price, so fewer switches count as cheaper. --catalogue gives prices.");
  }
  return notes;
}

}  // namespace

Document FabricCompareView(const Value& result) {
  Document document{.answer = CompareHeadline(result), .assumptions = CompareAssumptions(result)};
  JsonTable table{.columns = {{"Fabric", "name"}, {"Switches", "switches"}, {"Cables", "links"}},
                  .rows = result["designs"]};
  const std::vector<Value>& designs = result["designs"].items();
  for (const JsonColumn& column : {JsonColumn{"Watts", "power_watts"}, JsonColumn{"Cost", "cost"}}) {
    if (std::ranges::any_of(designs, [&](const Value& row) { return row[column.key].is_number(); })) {
      table.columns.push_back(column);
    }
  }
  const std::vector<JsonColumn> measured = WorkloadColumns(result["workload"], table.rows);
  table.columns.insert(table.columns.end(), measured.begin(), measured.end());
  table.columns.insert(table.columns.end(), {{"Slowdown", "slowdown", Style::kPercent}, {"Basis", "basis"}});
  Bullets failures;
  for (int index = 0; index < std::ssize(designs); ++index) {
    const Value& row = designs[index];
    if (row["cheapest"].flag()) table.marked.push_back(index);
    if (row["feasible"].flag()) continue;
    failures.items.push_back(fmt::format("{}: {}.", ShowAt(row, "name"), ShowAt(row, "reason")));
  }
  if (failures.items.size() < designs.size()) AddCompareCharts(document, result, table.rows, measured);
  document.Add(std::move(table));
  if (!failures.items.empty()) document.Add(std::move(failures));
  return document;
}

std::vector<CommandView> FabricViews() { return {{"fabric compare", FabricCompareView}}; }

}  // namespace podplan::commands
