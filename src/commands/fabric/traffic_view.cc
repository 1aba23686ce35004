#include <fmt/core.h>

#include <algorithm>

#include "base/format.h"
#include "commands/fabric/blocks.h"

namespace podplan::commands {
namespace {

std::string RoutingNote(const Value& asked) {
  return fmt::format("{} Jobs take {} nodes.",
                     asked["routing"] == "spray"
                         ? "Each flow is sprayed perfectly over all its shortest paths."
                         : "Each flow is hashed onto one shortest path; --seed changes the hash.",
                     asked["placement"] == "packed" ? "neighbouring" : "shuffled");
}

std::string CutPhrase(const Value& cut) {
  const std::string around = cut["around"].text();
  const std::string exit = ShowAt(cut, "exit_bytes_per_s");
  if (around == "GPU") return fmt::format("one GPU's {}", exit);
  const std::string gpus = Counted(cut["gpus"].number(), "GPU");
  if (around == "half") return fmt::format("the {} across the middle of the fabric", exit);
  if (around == "domain") return fmt::format("the {} out of a scale-up domain of {}", exit, gpus);
  if (around == "node" || around == "group") return fmt::format("the {} out of a {} of {}", exit, around, gpus);
  return fmt::format("the {} of uplinks from {} at the {} tier", exit, gpus, around);
}

// Ratios closer to 1 than this print as 0%.
constexpr double kSame = 5e-4;

std::string BoundSentence(const Value& result) {
  const double ratio = result["time_s"].number() / result["lower_bound_s"].number();
  const std::string cut = CutPhrase(result["tightest_cut"]);
  if (ratio < 1 + kSame) return fmt::format("That is the lower bound, set by {}.", cut);
  return fmt::format("That is {} the lower bound of {}, set by {}.",
                     ratio < 2 ? FormatPercent(ratio - 1) + " above" : FormatNumber(ratio) + " times",
                     ShowAt(result, "lower_bound_s"), cut);
}

std::string SimulateHeadline(const Value& result) {
  const std::vector<Value>& jobs = result["jobs"].items();
  const Value& job = jobs.front();
  std::string time = fmt::format("{} ({})", ShowAt(result, "time_s"), ShowAt(result, "basis"));
  if (const double failed = result["failed_links"].number(); failed > 0) {
    time += fmt::format(" with {} out, against {} intact", Counted(failed, "cable"), ShowAt(result, "intact_s"));
  }
  if (jobs.size() == 1) {
    return fmt::format("{} of {} on {} ranks takes {}. {}", ShowAt(job, "collective"), ShowAt(job, "size_bytes"),
                       ShowAt(job, "ranks"), time, BoundSentence(result));
  }
  double worst = 0;
  for (const Value& each : jobs) worst = std::max(worst, each["time_s"].number() / each["alone_s"].number() - 1);
  return fmt::format("{} jobs at once take {}. {} {}.", jobs.size(), time, BoundSentence(result),
                     worst < kSame ? "No job slows another" : "Sharing slows a job by up to " + FormatPercent(worst));
}

constexpr const char* kTextbookNote =
    "Collectives run as textbook rounds, one after another. NCCL overlaps its steps and splits them over channels; "
    "for its time, name the fabric in a system file and use `podplan collective`.";

std::vector<std::string> SimulateAssumptions(const Value& result) {
  std::vector<std::string> notes = {
      kTextbookNote, RoutingNote(result),
      fmt::format("Flows share links max-min fairly, with no queues or congestion control. Links deliver {} of their "
                  "rate, and a round that uses them starts after {}, as in {}.",
                  ShowAt(result, "link_efficiency", Style::kPercent), ShowAt(result, "round_latency_s"),
                  ShowAt(result, "system")),
      "Load is the share of the run for which one direction of a link is busy."};
  if (result["shared"].flag()) {
    notes.emplace_back("Bandwidth that one flow frees reaches the others up to 1% of a round late.");
  }
  if (result["merged_rounds"].number() > 1) {
    notes.push_back(
        fmt::format("Up to {} like rounds of a job are run as one, which can move its time by a few percent.",
                    ShowAt(result, "merged_rounds")));
  }
  return notes;
}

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
    return priced ? Money(row["cost"], result["currency"]) : Counted(row["switches"].number(), "switch", "switches");
  };
  const std::string lead = fmt::format("{} is the {} fabric within {} of the fastest", ShowAt(*cheapest, "name"),
                                       priced ? "cheapest" : "smallest", allowed);
  if (cheapest == fastest) return fmt::format("{}, at {}.", lead, price(*cheapest));
  const double slowdown = (*cheapest)["slowdown"].number();
  return fmt::format("{}: {} against {} for {}, and {}.", lead, price(*cheapest), price(*fastest),
                     ShowAt(*fastest, "name"), slowdown < kSame ? "no slower" : FormatPercent(slowdown) + " slower");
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
             kTextbookNote, RoutingNote(workload)};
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

Document FabricSimulateView(const Value& result) {
  if (!result["feasible"].flag()) return {.answer = "The collective cannot finish: " + result["reason"].text() + "."};
  Document document{.answer = SimulateHeadline(result), .assumptions = SimulateAssumptions(result)};
  document.Add(FabricChart("The fabric by load", result["drawing"]));
  JsonTable jobs{.columns = {{"Collective", "collective"},
                             {"Algorithm", "algorithm"},
                             {"Ranks", "ranks"},
                             {"Size", "size_bytes"},
                             {"Rounds", "rounds"},
                             {"Time", "time_s"},
                             {"Lower bound", "lower_bound_s"},
                             {"busbw", "busbw_bytes_per_s"}},
                 .rows = result["jobs"],
                 .shown = 16};
  if (jobs.rows.items().size() > 1) jobs.columns.insert(jobs.columns.begin() + 6, {"Alone", "alone_s"});
  document.Add(std::move(jobs));
  document.Add(JsonTable{{{"Links", "name"},
                          {"Count", "links"},
                          {"Mean load", "mean_load", Style::kPercent},
                          {"Peak load", "peak_load", Style::kPercent}},
                         result["tiers"]});
  if (result["hottest_links"].items().empty()) return document;
  document.Add(Heading{"Hottest links"});
  document.Add(JsonTable{
      .columns = {{"From", "from"}, {"To", "to"}, {"Carried", "carried_bytes"}, {"Load", "load", Style::kPercent}},
      .rows = result["hottest_links"],
      .shown = 5});
  return document;
}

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

}  // namespace podplan::commands
