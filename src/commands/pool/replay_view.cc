#include "commands/pool/replay_view.h"

#include <fmt/core.h>

#include "base/format.h"

namespace podplan::commands {
namespace {

constexpr int kReplayRowsShown = 15;

std::string ReplayAnswer(const Value& result) {
  const Value& with = result["pooled"];
  const Value& without = result["unpooled"];
  const auto completed = [](const Value& run) {
    return FormatNumber(run["fates"]["finished"].number() + run["fates"]["running"].number());
  };
  const double lost = with["fates"]["lender_failed"].number();
  std::string comparison = fmt::format(
      "Of {}, a pool admits {} and sees {} through; without one it is {} and {}. Waiting adds up to {} with a pool, "
      "and {} without.{}",
      Counted(result["job_count"].number(), "job"), ShowAt(with, "admitted"), completed(with),
      ShowAt(without, "admitted"), completed(without), ShowAt(with, "wait_s"), ShowAt(without, "wait_s"),
      lost > 0 ? fmt::format(" Failed lenders take down {}.", Counted(lost, "job")) : "");
  if (result["violations"].items().empty()) return comparison;
  return fmt::format("The trace breaks a rule on {}, first on line {}. {}",
                     Counted(result["violation_count"].number(), "line"), result["violations"][0]["line"].integer(),
                     comparison);
}

JsonTable ReplayComparison(const Value& result) {
  JsonTable table{.columns = {{"", "measure"}, {"With a pool", "pooled"}, {"Without", "unpooled"}},
                  .rows = Value::Array()};
  const auto add = [&](const char* measure, const char* key, bool is_fate = false) {
    const Value& with = is_fate ? result["pooled"]["fates"] : result["pooled"];
    const Value& without = is_fate ? result["unpooled"]["fates"] : result["unpooled"];
    if (is_fate && with[key].number() + without[key].number() == 0) return;
    table.rows.Append(
        Value::Object({{"measure", measure}, {"pooled", ShowAt(with, key)}, {"unpooled", ShowAt(without, key)}}));
  };
  add("Jobs admitted", "admitted");
  add("Jobs finished", "finished", true);
  add("Jobs still running at the end", "running", true);
  add("Jobs too large, or grown too large", "too_large", true);
  add("Jobs that gave up waiting", "gave_up", true);
  add("Jobs stuck waiting", "stuck", true);
  add("Jobs lost with their own node", "node_failed", true);
  add("Jobs taken down by a lender", "lender_failed", true);
  add("Jobs that waited", "waited");
  add("  for memory that their node had lent", "waited_as_lender");
  add("Waiting, in all", "wait_s");
  add("Longest wait of a job", "longest_wait_s");
  add("Memory in use, on average", "mean_used_bytes");
  add("Memory stranded, on average", "mean_stranded_bytes");
  add("Most on loan at once", "most_borrowed_bytes");
  add("Remote traffic", "remote_traffic_bytes");
  add("Length of the replay", "length_s");
  return table;
}

Chart ReplayHistory(const Value& result) {
  LineChart chart{.x = {"Time", Unit::kSeconds}, .y = {"Memory", Unit::kBytes}};
  const auto add = [&](const char* name, std::string_view run, const char* key) {
    LineChart::Series& series = chart.series.emplace_back(LineChart::Series{.name = name, .dashed = run == "unpooled"});
    for (const Value& moment : result[run]["history"].items()) {
      series.points.push_back({moment["time_s"].number(), moment[key].number()});
    }
  };
  add("in use", "pooled", "used_bytes");
  add("on loan", "pooled", "borrowed_bytes");
  add("stranded", "pooled", "stranded_bytes");
  add("in use, no pool", "unpooled", "used_bytes");
  add("stranded, no pool", "unpooled", "stranded_bytes");
  return {"Memory over time", std::move(chart)};
}

// Line numbers are written without thousands separators, as editors take them.
Bullets ReplayViolations(const Value& result) {
  Bullets bullets;
  for (const Value& violation : result["violations"].items()) {
    if (std::ssize(bullets.items) == kReplayRowsShown) break;
    bullets.items.push_back(fmt::format("Line {}: {}.", violation["line"].integer(), violation["message"].text()));
  }
  if (const double more = result["violation_count"].number() - kReplayRowsShown; more > 0) {
    bullets.items.push_back(fmt::format("... and {} more.", FormatNumber(more)));
  }
  return bullets;
}

}  // namespace

Document ReplayView(const Value& result) {
  Document document{.answer = ReplayAnswer(result)};
  if (!result["violations"].items().empty()) {
    document.Add(Heading{"Broken rules (these lines are left out of the replay)"});
    document.Add(ReplayViolations(result));
  }
  document.Add(ReplayComparison(result));
  document.Add(ReplayHistory(result));
  if (!result["failures"].items().empty()) {
    document.Add(Heading{"Failures"});
    document.Add(JsonTable{.columns = {{"Node", "node"},
                                       {"At", "time_s"},
                                       {"Its own jobs", "own_jobs"},
                                       {"Borrowers taken down", "borrowers"}},
                           .rows = result["failures"],
                           .shown = kReplayRowsShown});
  }
  document.Add(Heading{"Jobs, worst off first"});
  document.Add(JsonTable{.columns = {{"Job", "name"},
                                     {"Node", "node"},
                                     {"With a pool", "fate"},
                                     {"Waited", "wait_s"},
                                     {"Borrowed", "most_borrowed_bytes"},
                                     {"Without", "unpooled_fate"},
                                     {"Waited", "unpooled_wait_s"}},
                         .rows = result["jobs"],
                         .main = true,
                         .shown = kReplayRowsShown});
  document.assumptions = {
      "A job that waits does everything after that much later. Remote memory does not slow it; `podplan pool` says by "
      "how much it would.",
      "Stranded memory is what lies free while waiting or refused jobs want it.",
      result["read_every_s"].is_null()
          ? "Remote traffic counts only the trace's reads and writes; --read-every adds a steady load."
          : fmt::format("Each job also reads all that it has borrowed every {}.", ShowAt(result, "read_every_s"))};
  return document;
}

}  // namespace podplan::commands
