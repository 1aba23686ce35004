#include "io/nccl/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "diagnose/fleet/script.h"
#include "io/lines.h"

namespace podplan::io {
namespace {

using diagnose::Clue;
using diagnose::Line;

constexpr std::size_t kMostRuns = 20'000;
constexpr std::size_t kMostEntries = 500'000;
constexpr std::size_t kLongestPrintedRow = 240;

// Whether the text ends as a row does, or as the pieces do in which one is printed.
bool EndsLikeRow(std::string_view text) {
  return text.ends_with("     0") || text.ends_with("    -1") || text.ends_with("  N/A");
}

void CountUpTo(std::size_t& count, std::size_t limit, std::string_view what, const std::string& name, Line line) {
  if (++count <= limit) return;
  throw InputError(fmt::format("{}:{}", name, line),
                   fmt::format("has more than the limit of {} {}", FormatNumber(static_cast<double>(limit)), what),
                   "Split the file");
}

}  // namespace

void FileTally::CountRun(Line line) { CountUpTo(runs, kMostRuns, "runs", name, line); }
void FileTally::CountEntry(Line line) { CountUpTo(entries, kMostEntries, "rows and ranks", name, line); }

TextParser::TextParser(FileTally& tally) : tally_(tally), drafts_(1) {}

void TextParser::Read(std::string_view text, Line line) {
  line_ = line;
  if (const auto debug = AsDebugLine(text)) {
    ReadDebug(*debug);
  } else {
    ReadPlain(text);
  }
}

std::vector<diagnose::Run> TextParser::Finish() {
  UseLastCommand();
  if (draft().stage == Stage::kNothing) return {};
  MergeCopies();
  std::vector<diagnose::Run> runs;
  runs.reserve(drafts_.size());
  for (Draft& each : drafts_) {
    each.transcript.run.file = tally_.name;
    each.transcript.run.started = each.stage > Stage::kLaunch;
    runs.push_back(Identify(std::move(each.transcript)));
  }
  return runs;
}

void TextParser::FailForLackOfOutput() const {
  const auto at = [&](Line line) { return fmt::format("{}:{}", tally_.name, line); };
  if (flattened_line_ > 0) {
    throw InputError(at(flattened_line_), "holds a whole run on one line", "Copy it again with its line breaks");
  }
  if (const diagnose::Sighting& error = drafts_.front().transcript.run.clues[Clue::kLaunchError]) {
    throw InputError(at(error.line), "the test never started, so there is no nccl-tests output: " + Quoted(error.text),
                     "Put that right, and run it again");
  }
  throw InputError(tally_.name,
                   debugged_ ? "holds NCCL's debug lines, but no nccl-tests output: no header, table or test error"
                             : "holds no nccl-tests output: no header, table or test error",
                   "Give what a program such as all_reduce_perf printed, or its -J file");
}

void TextParser::Reach(Stage stage, bool next_run) {
  if (next_run && draft().stage != Stage::kNothing) {
    drafts_.emplace_back();
    table_ = {};
  }
  if (draft().stage == Stage::kNothing) {
    tally_.CountRun(line_);
    run().line = line_;
    transcript().launch = std::exchange(launch_, {});
  }
  draft().stage = std::max(draft().stage, stage);
  run().last_line = line_;
}

// The table has moved on, so a row that still lacks its time will not get one.
void TextParser::NoteUntimedRow() {
  if (const diagnose::PrintedRow* row = table_.untimed()) {
    Note(run().clues, Clue::kUnreadRow, row->line, "The row for " + Format(row->size));
  }
}

// A command that no header followed. It belongs to a run that had none and timed nothing, as when a script echoes what
// failed. Without such a run, a known error after it shows that the test ran.
void TextParser::UseLastCommand() {
  if (launch_.tests.empty()) return;
  if (draft().stage != Stage::kNothing) {
    if (!transcript().launch.tests.empty() || !transcript().rows.empty() || run().finished) return;
    transcript().launch.tests = std::move(launch_.tests);
    transcript().launch.settings = std::move(launch_.settings);
    return;
  }
  const auto stops = [&](const diagnose::Message& message) {
    return message.line > command_line_ && message.error != nullptr && message.error->role < diagnose::Role::kAdvisory;
  };
  const auto error = std::ranges::find_if(run().clues.messages, stops);
  if (!debugged_ || error == run().clues.messages.end()) return;
  Note(run().clues, Clue::kTestFailure, error->line, error->text);
  line_ = command_line_;
  Reach(Stage::kBanner, false);
}

// Processes share one output, so the test's own text may stand before a debug line, or cut it short.
void TextParser::ReadDebug(DebugLine debug) {
  debugged_ = true;
  if (!debug.warning && debug.before.size() > debug.host().size() + 1 && ReadRow(LineWords(debug.before).all()))
    debug.before = {};
  const std::string_view message = Trim(debug.message);
  if (EndsLikeRow(message)) {
    if (ReadRow(LineWords(message.substr(message.size() - std::min(message.size(), kLongestPrintedRow))).all())) return;
  } else if (const auto comment = message.find("# "); comment != std::string_view::npos) {
    const LineWords words(message.substr(comment));
    if (ReadHeading(message.substr(comment), words.all()) || ReadFooter(message.substr(comment), words.all())) return;
  }
  ReadDebugLine(debug, line_, transcript());
}

void TextParser::ReadPlain(std::string_view text) {
  if (Has(text, "nThread") && Has(text, "algbw")) {
    flattened_line_ = line_;
    return;
  }
  const LineWords words(text);
  if (words.all().empty() || ReadRow(words.all())) return;
  interrupted_ = true;
  if (text.starts_with(diagnose::kJobNote)) {
    ReadJobNote(text, words.all());
  } else if (!ReadHeading(text, words.all()) && !ReadFooter(text, words.all())) {
    ReadOther(text, words.all());
  }
}

bool TextParser::ReadRow(WordSpan words) {
  if (const auto size = TableReader::SizeStarted(words)) {
    NoteUntimedRow();
    // Under a header, sizes start again for each type, operation and cycle. Without one, it is the next paste.
    const bool next_paste = interrupted_ && run().gpus_per_process == 0 && !transcript().rows.empty() &&
                            *size < transcript().rows.back().size;
    Reach(Stage::kRows, next_paste || (draft().stage == Stage::kFooter && !run().clues[Clue::kSecondCopy]));
    tally_.CountEntry(line_);
    interrupted_ = false;
  }
  return table_.Read(words, line_, transcript().rows);
}

bool TextParser::ReadHeading(std::string_view text, WordSpan words) {
  if (Has(text, "Collective test starting:")) {
    Reach(Stage::kBanner, draft().stage >= Stage::kBanner);
    transcript().banner = diagnose::TestNamedBy(WordAfter(words, "starting:"));
  } else if (const auto header = Has(text, "nThread") ? AsHeader(words) : std::nullopt) {
    Reach(Stage::kHeader, draft().stage >= Stage::kHeader || run().clues[Clue::kTestFailure]);
    run().gpus_per_process = header->gpus_per_process;
    transcript().sweep = header->sweep;
    draft().header_label = LauncherRank(text);
  } else if (auto rank = Has(text, "Rank") ? AsRankLine(words) : std::nullopt) {
    ReadRank(text, std::move(*rank));
  } else if (TableReader table; Has(text, "algbw") && table.ReadColumnNames(words)) {
    const bool same_program = draft().stage < Stage::kFooter && run().clues[Clue::kSecondCopy];
    Reach(Stage::kColumns, draft().stage >= Stage::kRows && !same_program);
    table_ = table;
    transcript().cpu_time = Has(text, "cputime");
  } else {
    return false;
  }
  return true;
}

void TextParser::ReadRank(std::string_view text, RankLine line) {
  const bool next_paste = draft().stage == Stage::kRows && run().gpus_per_process == 0;
  Reach(Stage::kRanks, draft().stage == Stage::kFooter || next_paste);
  tally_.CountEntry(line_);
  if (run().gpu.empty()) run().gpu = std::move(line.gpu);
  if (line.rank.rank == 0) {
    if (const int label = LauncherRank(text); label > 0 && label == draft().header_label) {
      Note(run().clues, Clue::kSecondCopy, line_, text);
    }
    const std::string process = fmt::format("{} (pid {})", line.rank.host, line.pid);
    if (!draft().rank_zero.empty() && process != draft().rank_zero) {
      Note(run().clues, Clue::kSecondCopy, line_, "Rank 0 again, on " + process);
    }
    draft().rank_zero = process;
  }
  transcript().ranks.push_back(std::move(line.rank));
}

bool TextParser::ReadFooter(std::string_view text, WordSpan words) {
  const bool check = Has(text, "Out of bounds values");
  if ((!check && !Has(text, "Avg bus bandwidth")) || draft().stage == Stage::kNothing) return false;
  NoteUntimedRow();
  Reach(Stage::kFooter, false);
  table_ = {};
  run().finished = true;
  if (check && ++draft().footers == 2) draft().second_footer = line_;
  if (const auto average = NumberIn(WordAfter(words, ":")); average && !check) run().average_busbw = GBps(*average);
  if (Has(text, "FAILED")) Note(run().clues, check ? Clue::kOutOfBounds : Clue::kBelowMinimum, line_, text);
  return true;
}

// "PROGRAM on HOST,HOST [rail N] [NCCL_NAME=value...]" before a run, and "ended with status N" after one that did not
// succeed.
void TextParser::ReadJobNote(std::string_view text, WordSpan words) {
  if (Has(text, "ended with status")) return Note(run().clues, Clue::kKilled, line_, text);
  launch_ = {};
  ReadCommandLine(text, line_, launch_);
  // A list of thousands of hosts may outrun a line, and is then left to the run's own list of ranks.
  for (const std::string_view host : Split(text.size() < LineReader::kLongestLine ? WordAfter(words, "on") : "", ',')) {
    if (!host.empty()) launch_.hosts.push_back(Printable(host.substr(0, diagnose::kLongestName)));
  }
  if (const auto rail = NumberIn(WordAfter(words, "rail")); rail && *rail < diagnose::kMostGpusInProcess) {
    launch_.rail = static_cast<int>(*rail);
  }
  Reach(Stage::kLaunch, true);
}

void TextParser::ReadOther(std::string_view text, WordSpan words) {
  if (IsTestFailure(text)) {
    // A footer that says FAILED is followed by such a line. After any other, it is the next launch that failed.
    if (run().clues[Clue::kOutOfBounds] || run().clues[Clue::kBelowMinimum]) return;
    Reach(Stage::kBanner, draft().stage == Stage::kFooter);
    return ReadErrorLine(text, line_, run().clues);
  }
  const bool killed = ReportsKill(text);
  const bool not_launched = draft().stage <= Stage::kLaunch && ReportsLaunchError(text);
  if (killed) Note(run().clues, Clue::kKilled, line_, text);
  if (not_launched) Note(run().clues, Clue::kLaunchError, line_, text);
  if (killed || not_launched || ReportsOtherError(text)) NoteIfKnownError(text, line_, run().clues);
  if (Has(text, "Collective test concluded:")) {
    if (transcript().banner.empty()) transcript().banner = diagnose::TestNamedBy(WordAfter(words, "concluded:"));
  } else if (Has(text, "_perf") || Has(text, "nccl_test")) {
    if (launch_.tests.empty()) command_line_ = line_;
    ReadCommandLine(text, line_, launch_);
  } else if (Has(text, "Reducing maxBytes")) {
    transcript().sweep.limit = NumberIn(WordAfter(words, "to")).value_or(0);
  } else if (std::string library = LibraryIn(text, words); !library.empty()) {
    // The program announces itself just before its header; the library, after it.
    std::string& known = Has(text, "nccl-library=") ? launch_.library : run().library;
    known = std::move(library);
  } else if (MarksElision(words)) {
    if (draft().stage >= Stage::kColumns) Note(run().clues, Clue::kRowsElided, line_, text);
    transcript().ranks_elided |= draft().stage < Stage::kColumns;
  }
}

// A program built without MPI runs once for each process, and their lines mingle. The last header to appear then
// gathers the ranks, rows and footers of all, and the unfinished runs before it are the same job.
void TextParser::MergeCopies() {
  std::vector<Draft> kept;
  for (Draft& next : drafts_) {
    diagnose::Transcript& whole = next.transcript;
    auto first = kept.end();
    const auto follows_copy = [&] {
      if (first == kept.begin() || first[-1].transcript.run.finished) return false;
      const diagnose::Sweep& sweep = first[-1].transcript.sweep;
      return (sweep.first == whole.sweep.first && sweep.step == whole.sweep.step) || first[-1].stage == Stage::kBanner;
    };
    if (next.footers > 1 && follows_copy()) {
      Note(whole.run.clues, Clue::kSecondCopy, next.second_footer, "A second footer");
    }
    while (whole.run.clues[Clue::kSecondCopy] && follows_copy()) --first;
    if (first != kept.end()) {
      std::vector<diagnose::PrintedRow> rows = std::move(first->transcript.rows);
      for (auto copy = first + 1; copy != kept.end(); ++copy) {
        rows.insert(rows.end(), copy->transcript.rows.begin(), copy->transcript.rows.end());
      }
      rows.insert(rows.end(), whole.rows.begin(), whole.rows.end());
      whole.rows = std::move(rows);
      whole.run.line = first->transcript.run.line;
      whole.launch = std::move(first->transcript.launch);
      kept.erase(first, kept.end());
    }
    kept.push_back(std::move(next));
  }
  drafts_ = std::move(kept);
}

}  // namespace podplan::io
