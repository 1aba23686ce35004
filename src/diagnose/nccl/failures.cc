#include <fmt/core.h>

#include <algorithm>

#include "base/format.h"
#include "diagnose/nccl/log_findings.h"
#include "diagnose/nccl/transcript.h"

namespace podplan::diagnose {
namespace {

std::optional<Finding> Corruption(const Run& run) {
  const auto wrong = [](const Point& point) { return point.wrong > 0; };
  const auto first = std::ranges::find_if(run.points, wrong);
  if (first == run.points.end() && !run.clues[Clue::kOutOfBounds]) return std::nullopt;
  Finding finding{.code = "corruption",
                  .verdict = Verdict::kFailed,
                  .summary = "The collective returned wrong results, so its timings are void.",
                  .evidence = Seen(run, {Clue::kOutOfBounds}),
                  .symptom = "corruption"};
  if (first != run.points.end()) {
    const auto rows = static_cast<double>(std::ranges::count_if(run.points, wrong));
    finding.evidence.insert(
        finding.evidence.begin(),
        {first->line, fmt::format("#wrong totals {} at {}, and is above zero in {}", FormatNumber(first->wrong),
                                  Format(first->size), Counted(rows, "row"))});
  }
  return finding;
}

// The first of the most telling kind; null if none may have stopped the run.
const Message* LeadingMessage(const Run& run) {
  const auto rank = [](const Message& message) {
    return message.error != nullptr ? std::pair(message.error->role, false) : std::pair(Role::kMayFollow, true);
  };
  const auto lead = std::ranges::min_element(run.clues.messages, {}, rank);
  return lead == run.clues.messages.end() || rank(*lead).first >= Role::kAdvisory ? nullptr : &*lead;
}

// `warned` says that the message is NCCL's own warning, and not just the test's report of an error.
void CallUnrecognised(const Run& run, const Evidence& message, bool warned, Finding& finding) {
  finding.summary += fmt::format(" Its message is unrecognised: \"{}\"", message.text);
  finding.symptom = {};
  if (!run.clues.by_host.empty()) {
    finding.advice = "The debug lines just before it may say more.";
    return;
  }
  finding.advice = warned ? "The debug lines that this command prints just before that warning may say more."
                          : "The first NCCL WARN line from this command will say more.";
  finding.command = RerunCommand(run);
}

// Says what stopped the run, by its messages.
Finding Stopped(const Run& run, Finding finding) {
  finding.verdict = Verdict::kFailed;
  finding.stopped_the_run = true;
  const Message* lead = LeadingMessage(run);
  if (lead == nullptr) {
    if (const Sighting& failure = run.clues[Clue::kTestFailure])
      CallUnrecognised(run, failure, /*warned=*/false, finding);
    return finding;
  }
  std::erase_if(finding.evidence, [&](const Evidence& each) { return each.text == lead->text; });
  finding.evidence.insert(finding.evidence.begin(), *lead);
  finding.error = lead->error;
  if (lead->error == nullptr) {
    CallUnrecognised(run, *lead, /*warned=*/true, finding);
  } else {
    finding.summary += fmt::format(" Its messages show that {}.", lead->error->meaning);
    if (lead->error->code != KnownError().code) finding.code = lead->error->code;
  }
  return finding;
}

Finding TestError(const Run& run) {
  return {.code = "test_error",
          .summary = run.points.empty() ? "The test stopped with an error before it timed anything."
                                        : fmt::format("The test stopped with an error after the row for {}.",
                                                      Format(run.points.back().size)),
          .evidence = Seen(run, {Clue::kTestFailure})};
}

Finding NotStarted(const Run& run) {
  Finding finding{.code = "not_started",
                  .summary = "The job script launched the test, but it printed nothing.",
                  .evidence = Seen(run, {Clue::kLaunchError, Clue::kKilled}),
                  .symptom = "not_started"};
  finding.evidence.insert(finding.evidence.begin(), {run.line, "The script's note of the launch"});
  return finding;
}

// The log ends with no footer and no error, before the sizes that its header asks for.
std::optional<Finding> Stall(const Run& run) {
  const bool started = !run.points.empty();
  const bool hidden = run.clues[Clue::kRowsElided] || (run.clues[Clue::kUnreadRow].line > 0 && !started);
  if (run.finished || (hidden && !run.clues[Clue::kKilled])) return std::nullopt;
  const auto reaches_end = [&](const Point& point) { return point.size >= run.last_size; };
  if (started && std::ranges::any_of(run.points, reaches_end) && !(run.clues[Clue::kKilled] && !run.last_size)) {
    return std::nullopt;
  }
  Finding finding{.code = started ? "incomplete" : "hang",
                  .summary = started ? fmt::format("The output stops at {}, before the end of its sweep.",
                                                   Format(run.points.back().size))
                                     : "The output stops before the first row: the run hung or was killed.",
                  .evidence = Seen(run, {Clue::kKilled})};
  finding.symptom = finding.code;
  if (run.last_line > 0) {
    finding.evidence.insert(finding.evidence.begin(), {run.last_line, "The last line that the test printed"});
  }
  return finding;
}

// The messages that did not lead, so that one cause does not hide another. `lead` is null for a run that went on.
void AddOtherMessages(const Run& run, const Message* lead, std::vector<Finding>& findings) {
  for (const Message& message : run.clues.messages) {
    const Role role = message.error != nullptr ? message.error->role : Role::kAdvisory;
    const bool set_off = lead != nullptr && (role == Role::kMayFollow || role == Role::kFollows);
    if (&message == lead || set_off || role == Role::kHarmless) continue;
    findings.push_back({.code = "warning",
                        .verdict = lead != nullptr && role == Role::kRoot ? Verdict::kFailed : Verdict::kHealthy,
                        .summary = message.error != nullptr
                                       ? fmt::format("A message shows that {}.", message.error->meaning)
                                       : fmt::format("A warning is unrecognised: \"{}\"", message.text),
                        .evidence = {message},
                        .error = message.error});
  }
}

Finding NoMpi(const Run& run) {
  return {.code = "no_mpi",
          .verdict = Verdict::kFailed,
          .summary = "Each process ran the test by itself, so nothing was measured between them.",
          .evidence = Seen(run, {Clue::kSecondCopy}),
          .causes = {"The test was built without MPI.",
                     "The launcher does not match the MPI library: srun needs --mpi=pmix or --mpi=pmi2.",
                     "One run for each host was meant: then give each its own file."},
          .advice = "Rebuild nccl-tests with MPI.",
          .command = "make clean && make MPI=1 MPI_HOME=/path/to/mpi"};
}

Finding SingleRank(const Run& run) {
  return {
      .code = "single_rank",
      .verdict = Verdict::kFailed,
      .summary = "The communicator had one rank, so nothing was communicated: the table times a copy inside a GPU.",
      .evidence = {run.points.empty() ? Evidence{run.line, "One rank is listed"} : RowEvidence(run, run.points.back())},
      .causes = {"The test was started without -g and without a launcher.",
                 "It was built without MPI, so each process ran alone.",
                 "NCCL_TESTS_SPLIT left one rank in each group."},
      .advice = "Run it on every GPU of the node.",
      .command = ProgramOf(run.test) + " -b 8 -e 8G -f 2 -g " + (run.OnAmd() ? "8" : "\"$(nvidia-smi -L | wc -l)\"")};
}

}  // namespace

std::vector<Finding> Failures(const Run& run) {
  std::vector<Finding> findings;
  if (auto corruption = Corruption(run)) findings.push_back(std::move(*corruption));
  const std::optional<Finding> stop = !run.started                    ? NotStarted(run)
                                      : run.clues[Clue::kTestFailure] ? TestError(run)
                                                                      : Stall(run);
  if (stop) findings.push_back(Stopped(run, *stop));
  AddOtherMessages(run, stop ? LeadingMessage(run) : nullptr, findings);
  if (run.clues[Clue::kSecondCopy]) findings.push_back(NoMpi(run));
  if (run.ranks == 1) findings.push_back(SingleRank(run));
  return findings;
}

}  // namespace podplan::diagnose
