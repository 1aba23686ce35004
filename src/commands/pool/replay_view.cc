#include "commands/pool/result.h"

namespace podplan::commands {
namespace {

using pool::Fate;
using pool::Replayed;
using pool::Rule;

constexpr int kReplayRowsShown = 10;

std::string PoolReplayAnswer(const pool::Comparison& replays) {
  const pool::Tally& with = replays.with.tally;
  const pool::Tally& without = replays.without.tally;
  const auto completed = [](const pool::Tally& run) {
    return FormatNumber(run[Fate::kFinished] + run[Fate::kRunning]);
  };
  const int lost = with[Fate::kLenderFailed];
  std::string comparison = fmt::format(
      "Of {}, a pool admits {} and sees {} through; without one it is {} and {}. Waiting adds up to {} with a pool, "
      "and {} without.{}",
      Counted(static_cast<double>(replays.trace.jobs.size()), "job"), FormatNumber(with.admitted), completed(with),
      FormatNumber(without.admitted), completed(without), Format(with.wait), Format(without.wait),
      lost > 0 ? fmt::format(" Failed lenders take down {}.", Counted(lost, "job")) : "");
  if (replays.violations.empty()) return comparison;
  return fmt::format("The trace breaks a rule on {}, first on line {}. {}",
                     Counted(static_cast<double>(replays.violations.size()), "line"), replays.violations[0].event.line,
                     comparison);
}

Table WithAndWithout(const Replayed& with, const Replayed& without) {
  Table table;
  const auto add = [&](const char* measure, const Cell& pooled, const Cell& unpooled) {
    table.AddRow({{"", "measure", measure}, {"With a pool", "pooled", pooled}, {"Without", "unpooled", unpooled}});
  };
  const auto add_fate = [&](const char* measure, Fate fate) {
    if (with.tally[fate] + without.tally[fate] > 0) add(measure, with.tally[fate], without.tally[fate]);
  };
  add("Jobs admitted", with.tally.admitted, without.tally.admitted);
  add_fate("Jobs finished", Fate::kFinished);
  add_fate("Jobs still running at the end", Fate::kRunning);
  add_fate("Jobs too large, or grown too large", Fate::kTooLarge);
  add_fate("Jobs that gave up waiting", Fate::kGaveUp);
  add_fate("Jobs whose memory is never freed", Fate::kStuck);
  add_fate("Jobs lost with their own node", Fate::kNodeFailed);
  add_fate("Jobs taken down by a lender", Fate::kLenderFailed);
  add("Jobs that waited", with.tally.waited, without.tally.waited);
  add("  for memory that their node had lent", with.tally.waited_as_lender, without.tally.waited_as_lender);
  add("Waiting, in all", with.tally.wait, without.tally.wait);
  add("Longest wait of a job", with.tally.longest_wait, without.tally.longest_wait);
  add("Memory in use, on average", with.mean.used, without.mean.used);
  add("Memory stranded, on average", with.mean.stranded, without.mean.stranded);
  add("Most on loan at once", with.most_borrowed, without.most_borrowed);
  add("Remote traffic", with.remote_traffic, without.remote_traffic);
  add("Length of the replay", with.mean.time, without.mean.time);
  return table;
}

Chart MemoryOverTime(const pool::Comparison& replays) {
  LineChart chart{.x = {"Time", Unit::kSeconds}, .y = {"Most memory", Unit::kBytes}};
  const auto add = [&](const char* name, const Replayed& run, Bytes pool::Usage::*bytes) {
    LineChart::Series series{.name = name, .dashed = &run == &replays.without, .stepped = true};
    for (const pool::Usage& stretch : run.history)
      series.points.push_back({stretch.time.value(), (stretch.*bytes).value()});
    chart.series.push_back(std::move(series));
  };
  add("in use", replays.with, &pool::Usage::used);
  add("on loan", replays.with, &pool::Usage::borrowed);
  add("stranded", replays.with, &pool::Usage::stranded);
  add("in use, no pool", replays.without, &pool::Usage::used);
  add("stranded, no pool", replays.without, &pool::Usage::stranded);
  return {"Memory over time", std::move(chart)};
}

// Line numbers are written without thousands separators, as editors take them.
Bullets BrokenRules(const pool::Comparison& replays) {
  Bullets bullets;
  for (const pool::Violation& violation : replays.violations) {
    if (std::ssize(bullets.items) == kReplayRowsShown) break;
    bullets.items.push_back(fmt::format("Line {}: {}.", violation.event.line, Describe(violation, replays.trace)));
  }
  if (const double more = static_cast<double>(replays.violations.size()) - kReplayRowsShown; more > 0) {
    bullets.items.push_back(fmt::format("... and {} more.", FormatNumber(more)));
  }
  return bullets;
}

Table FailureTable(const pool::Comparison& replays) {
  const auto names = [&](const std::vector<int>& jobs) {
    return Cell(Value::Array(jobs, [&](int job) { return replays.trace.jobs[job].name; }), nullptr);
  };
  Table table{.shown = kReplayRowsShown};
  for (const pool::Failure& failure : replays.with.failures) {
    if (table.rows() == kMostReplayEntries) break;
    table.AddRow({{"Node", "node", replays.pool.nodes[failure.event.subject].name},
                  {"At", "time_s", failure.event.time},
                  {"Its own jobs", "own_jobs", names(failure.own_jobs)},
                  {"Borrowers taken down", "borrowers", names(failure.borrowers)}});
  }
  return table;
}

Table WorstOffTable(const pool::Comparison& replays) {
  Table table{.main = true, .shown = kReplayRowsShown};
  for (const int job : replays.WorstOff(kMostReplayEntries)) {
    const pool::JobOutcome& with = replays.with.jobs[job];
    const pool::JobOutcome& without = replays.without.jobs[job];
    table.AddRow({{"Job", "name", replays.trace.jobs[job].name},
                  {"Node", "node", replays.pool.nodes[replays.trace.jobs[job].node].name},
                  {"With a pool", "fate", pool::kFates[with.fate]},
                  {"Waited", "wait_s", with.waited},
                  {"Borrowed", "most_borrowed_bytes", with.most_borrowed},
                  {"Without", "unpooled_fate", pool::kFates[without.fate]},
                  {"Waited", "unpooled_wait_s", without.waited}});
  }
  return table;
}

}  // namespace

std::string Describe(const pool::Violation& violation, const pool::Trace& trace) {
  const pool::Event& event = violation.event;
  const std::string& job = trace.jobs[event.subject].name;
  const std::string region = event.region == pool::kNone ? "" : trace.regions[event.region].name;
  const std::string deed =
      fmt::format("{} {}s{}", job, pool::kActions[event.action], region.empty() ? "" : " " + region);
  const int earlier = violation.earlier_line;
  switch (violation.rule) {
    case Rule::kUseAfterRelease:
      return fmt::format("{} after releasing it on line {}", deed, earlier);
    case Rule::kUseAfterExpiry:
      return fmt::format("{} after the lease taken on line {} ran out", deed, earlier);
    case Rule::kNotMapped:
      return deed + " without having mapped it";
    case Rule::kNotExposed:
      return deed + " before it is exposed";
    case Rule::kReadOnly:
      return earlier == 0 ? deed + " for writing, but it is exposed read-only"
                          : fmt::format("{}, which it mapped read-only on line {}", deed, earlier);
    case Rule::kSecondBorrower:
      return fmt::format("{}, which was lent exclusively on line {}", deed, earlier);
    case Rule::kNotAllowed:
      return deed + ", whose lender may not lend to its node";
    case Rule::kAfterDeparture:
      return fmt::format("{} after departing on line {}", deed, earlier);
    case Rule::kShrinkTooFar:
      break;
  }
  return deed + " by more than it holds";
}

Document PoolReplayView(const pool::Comparison& replays) {
  Document document{.answer = PoolReplayAnswer(replays)};
  if (!replays.violations.empty()) {
    document.Add(Heading{"Broken rules (these lines are left out of the replay)"});
    document.Add(BrokenRules(replays));
  }
  document.Add(WithAndWithout(replays.with, replays.without));
  document.Add(MemoryOverTime(replays));
  if (!replays.with.failures.empty()) {
    document.Add(Heading{"Failures"});
    document.Add(FailureTable(replays));
  }
  document.Add(Heading{"Jobs, worst off first"});
  document.Add(WorstOffTable(replays));
  const std::optional<Seconds>& every = replays.options.read_every;
  document.assumptions = {
      "A job that waits does everything after that much later. Remote memory does not slow it; `podplan pool` says by "
      "how much it would.",
      "Stranded memory is what lies free while waiting or refused jobs want it.",
      every ? fmt::format("Each job also reads all that it has borrowed every {}.", Format(*every))
            : "Remote traffic counts only the trace's reads and writes; --read-every adds a steady load."};
  return document;
}

}  // namespace podplan::commands
