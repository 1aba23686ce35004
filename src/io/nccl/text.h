// Divides the text that nccl-tests programs print into runs.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "diagnose/nccl/transcript.h"
#include "io/nccl/clues.h"
#include "io/nccl/headings.h"
#include "io/nccl/table.h"

namespace podplan::io {

// What a file has used of its limits. The parsers of one file share it.
struct FileTally {
  std::string name;
  std::size_t runs = 0;
  std::size_t entries = 0;  // Rows and rank lines.

  // Each throws InputError past its limit.
  void CountRun(diagnose::Line line);
  void CountEntry(diagnose::Line line);
};

class TextParser {
 public:
  explicit TextParser(FileTally& tally);

  // Throws InputError past the limits.
  void Read(std::string_view text, diagnose::Line line);
  std::vector<diagnose::Run> Finish();

  // For a text without runs: throws InputError with the best reason that it gave.
  [[noreturn]] void FailForLackOfOutput() const;

 private:
  // How far a run's output has got. A line of an earlier stage than the one reached starts the next run.
  enum class Stage { kNothing, kLaunch, kBanner, kHeader, kRanks, kColumns, kRows, kFooter };

  struct Draft {
    diagnose::Transcript transcript;
    Stage stage = Stage::kNothing;
    std::string rank_zero;  // Its host and process.
    int header_label = 0;
    int footers = 0;
    diagnose::Line second_footer = 0;
  };

  Draft& draft() { return drafts_.back(); }
  diagnose::Transcript& transcript() { return draft().transcript; }
  diagnose::Run& run() { return transcript().run; }

  void Reach(Stage stage, bool next_run);
  void NoteUntimedRow();
  void UseLastCommand();

  void ReadDebug(DebugLine debug);
  void ReadPlain(std::string_view text);
  bool ReadRow(WordSpan words);
  bool ReadHeading(std::string_view text, WordSpan words);
  void ReadRank(std::string_view text, RankLine line);
  bool ReadFooter(std::string_view text, WordSpan words);
  void ReadJobNote(std::string_view text, WordSpan words);
  void ReadOther(std::string_view text, WordSpan words);
  void MergeCopies();

  FileTally& tally_;
  std::vector<Draft> drafts_;  // Never empty: lines before any test output belong to the first run.
  TableReader table_;
  diagnose::Launch launch_;  // Since the last run began.
  diagnose::Line line_ = 0;
  diagnose::Line command_line_ = 0;    // Where `launch_` first named a test.
  diagnose::Line flattened_line_ = 0;  // One that holds a whole run.
  bool interrupted_ = false;           // Something other than debug output has come since the last row.
  bool debugged_ = false;
};

}  // namespace podplan::io
