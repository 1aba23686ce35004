#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/format.h"
#include "base/text.h"
#include "commands/json_views.h"
#include "commands/plan_blocks.h"

namespace podplan::commands {
namespace {

std::string Name(const Value& row) { return fmt::format("TP{}", row["tp"].integer()); }

// What going from `before` to `row` trades: "saves 1.19 ms of reads and adds 2.71 ms of synchronisation".
std::string Trade(const Value& result, const Value& before, const Value& row) {
  const auto change = [&](std::string_view key, std::string_view noun) {
    const double rise = row[key].number() - before[key].number();
    return fmt::format("{} {} of {}", rise > 0 ? "adds" : "saves", Format(Seconds(std::abs(rise))), noun);
  };
  return change("local_s", result["bound"].text()) + " and " + change("communication_s", "synchronisation");
}

// " TP16 is not possible: ...", where the model or the system ends the sweep.
std::string Limit(const Value& result) {
  if (result["doubling_limit"].is_null()) return "";
  return fmt::format(" TP{} is not possible: {}.", 2 * result["rows"].items().back()["tp"].integer(),
                     result["doubling_limit"].text());
}

std::string Verdict(const Value& result, std::size_t best) {
  const std::vector<Value>& rows = result["rows"].items();
  const Value& row = rows[best];
  const auto smallest_tie = std::ranges::find_if(rows, [](const Value& other) { return other["tie"].flag(); });
  if (smallest_tie < rows.begin() + static_cast<std::ptrdiff_t>(best)) {
    return fmt::format("{} is fastest, but {} is within the model's error of it on fewer GPUs: {} {}.", Name(row),
                       Name(*smallest_tie), Name(row), Trade(result, *smallest_tie, row));
  }
  if (best + 1 < rows.size()) {
    const Value& next = rows[best + 1];
    return fmt::format("Stay at {}: {} {}{}.", Name(row), Name(next), Trade(result, row, next),
                       next["tie"].flag() ? ", a tie within the model's error" : "");
  }
  if (best == 0) return fmt::format("{} fits; it is the only size tried.", Name(row));
  const Value& before = rows[best - 1];
  if (!before["fits"].flag()) {
    return fmt::format("Use {}: it is the only size tried that fits.{}", Name(row), Limit(result));
  }
  return fmt::format("Go to {}, the largest size tried: against {} it {}.{}", Name(row), Name(before),
                     Trade(result, before, row), Limit(result));
}

std::string NoTpFits(const Value& result) {
  const Value& largest = result["rows"].items().back();
  return fmt::format(
      "Nothing fits: {} needs {} on each GPU, which has {}.{} Shorten the context or the batch, quantise with "
      "--weights "
      "or --kv, or let `podplan serve` try pipeline stages and attention DP.",
      Name(largest), ShowAt(largest, "memory_bytes"), ShowAt(result, "capacity_bytes"), Limit(result));
}

JsonTable Sweep(const Value& result) {
  return {.columns = {{"TP", "tp"},
                      {"Nodes", "nodes"},
                      {"Memory", "memory_bytes"},
                      {"Fits", "fits"},
                      {"Local", "local_s"},
                      {"Reduction", "collective_s"},
                      {"Step", "step_s"},
                      {"Speed-up", "speedup", Style::kTimes},
                      {"Break-even", "break_even_s"}},
          .rows = result["rows"],
          .bar = {{"local", "local_s"}, {"communication", "communication_s"}},
          .main = true};
}

Chart SweepChart(const Value& rows) {
  BarChart chart{.y = {"Step time", Unit::kSeconds}, .series = {{"Local", {}, "step"}, {"Communication", {}, "step"}}};
  for (const Value& row : rows.items()) {
    chart.categories.push_back(Name(row) + (row["fits"].flag() ? "" : " (does not fit)"));
    chart.series[0].values.push_back(row["local_s"].number());
    chart.series[1].values.push_back(row["communication_s"].number());
  }
  return {"Local against communication time", chart};
}

std::string StepUp(const Value& result, const Value& before, const Value& row) {
  const double saved = row["saves_s"].number();
  std::string text = fmt::format("{} {}.", saved >= 0 ? "saves" : "loses", Format(Seconds(std::abs(saved))));
  if (saved < 0) {
    text += row["break_even_s"].is_null() ? " It would lose even with free reductions."
                                          : fmt::format(" It would tie at {} a reduction, against {}.",
                                                        ShowAt(row, "break_even_s"), ShowAt(row, "collective_s"));
  }
  if (row["nodes"].integer() > 1 && before["nodes"] == 1) text += " It leaves the node.";
  if (row["kv_copies"].integer() > 1 && before["kv_copies"] == 1) {
    text += fmt::format(" The cache stops shrinking: with {}, there are now {} copies of it.",
                        Counted(result["kv_heads"].number(), "KV head"), ShowAt(row, "kv_copies"));
  }
  return text;
}

void AddStepsUp(Document& document, const Value& result) {
  const std::vector<Value>& rows = result["rows"].items();
  Facts steps;
  for (std::size_t row = 1; row < rows.size(); ++row) {
    steps.items.emplace_back(Name(rows[row - 1]) + " to " + Name(rows[row]), StepUp(result, rows[row - 1], rows[row]));
  }
  if (steps.items.empty()) return;
  document.Add(Heading{"Each step up"});
  document.Add(steps);
}

// One sentence for each run of rows that rest on the same things.
void AddBases(Document& document, const Value& rows) {
  std::vector<std::string> names;
  for (std::size_t index = 0; index < rows.items().size(); ++index) {
    const Value& row = rows[index];
    names.push_back(Name(row));
    if (index + 1 < rows.items().size() && rows[index + 1]["unmeasured"] == row["unmeasured"]) continue;
    std::string basis =
        "calibrated on public serving benchmarks, whose contexts reach about 10,000 tokens; ranges held for about 80% "
        "of those left out of the fit";
    if (row["basis"] == "ideal")
      basis = "ideal, at peak rates with no overheads and a flat ring; real steps are slower";
    if (row["basis"] == "extrapolated") {
      basis = "extrapolated, since no serving measurement covers " + ShowAt(row, "unmeasured");
    }
    document.assumptions.push_back(fmt::format("{}: {}.", Join(names, ", "), basis));
    names.clear();
  }
}

void AddAssumptions(Document& document, const Value& result) {
  std::vector<std::string>& assumptions = document.assumptions;
  assumptions.push_back(fmt::format("{} with {} weights and {} KV on {}{}: {} of {} of {} tokens{}.",
                                    ShowAt(result, "model"), ShowAt(result, "weights"), ShowAt(result, "kv"),
                                    ShowAt(result, "system"),
                                    result["engine"].is_null() ? "" : " under " + ShowAt(result, "engine"),
                                    result["phase"] == "decode" ? "one decode step" : "the whole prefill",
                                    Counted(result["batch"].number(), "sequence"), ShowAt(result, "context"),
                                    result["experts"] == 0 ? "" : ", with every expert split over the TP group"));
  if (const Value& largest = result["rows"].items().back(); largest["collectives"] != 0) {
    assumptions.push_back(
        fmt::format("A step is its local time and {} all-reduces of {}. Speed-up and break-even, the reduction time "
                    "that would tie, are against the row before.",
                    ShowAt(largest, "collectives"), ShowAt(result, "collective_bytes")));
  }
  AddBases(document, result["rows"]);
  for (const Value& run : result["measured"].items()) {
    const std::string& gpu = run["gpu"].text();
    assumptions.push_back(fmt::format("The reduction at {} is measured: {}{}.", Name(run), run["source"].text(),
                                      gpu.empty() ? "" : ", on " + gpu));
  }
  if (!result["measured"].items().empty() && !result["engine"].is_null()) {
    assumptions.emplace_back(
        "Inside a node, engines reduce small messages faster than the NCCL call that a log times.");
  }
}

Document ScaleView(const Value& result) {
  const std::vector<Value>& rows = result["rows"].items();
  const auto best = std::ranges::find_if(rows, [&](const Value& row) { return row["tp"] == result["best_tp"]; });
  Document document;
  JsonTable sweep = Sweep(result);
  if (best == rows.end()) {
    document.answer = NoTpFits(result);
  } else {
    sweep.marked = {static_cast<int>(best - rows.begin())};
    document.answer = fmt::format("{} {} at {} takes {}, {}.", Verdict(result, sweep.marked.front()),
                                  result["phase"] == "decode" ? "A step" : "The prefill", Name(*best),
                                  ShowTimeAndRange(*best, "step"), ShowAt(*best, "basis"));
  }
  document.Add(sweep);
  document.Add(SweepChart(result["rows"]));
  AddStepsUp(document, result);
  if (best != rows.end()) {
    document.Add(Heading{fmt::format("What would shorten the step at {}", Name(*best))});
    document.Add(
        JsonTable{{{"Lever", "change"}, {"Saves", "saves_s"}, {"Share", "share", Style::kPercent}}, result["levers"]});
    AddBreakdown(document, result, fmt::format("Where the time goes at {}", Name(*best)));
  }
  AddAssumptions(document, result);
  return document;
}

}  // namespace

std::vector<CommandView> ScaleViews() { return {{"scale", ScaleView}}; }

}  // namespace podplan::commands
