// The table that aiperf and genai-perf draw on a terminal.
#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "io/results/benchmark.h"
#include "io/results/log_reader.h"

namespace podplan::io {
namespace {

// What stands between the bars of a row, without any launcher's prefix.
std::vector<std::string> BoxedCells(std::string_view line) {
  static const RE2 kBar("│|┃");
  std::string plain(line);
  RE2::GlobalReplace(&plain, kBar, "|");
  const std::vector<std::string_view> pieces = Split(plain, '|');
  std::vector<std::string> cells;
  for (std::size_t piece = 1; piece + 1 < pieces.size(); ++piece) cells.emplace_back(Trim(pieces[piece]));
  return cells;
}

class AiperfTable : public LogReader {
 public:
  AiperfTable(std::string file, Results& results) : file_(std::move(file)), results_(results) {}

  std::string Cue() const override { return R"((Metric|Statistic) +[^ ]{1,3} +avg |throughput \(per sec\):)"; }
  bool in_table() const override { return !header_.empty(); }

  bool Read(std::string_view line, std::int64_t number) override {
    std::vector<std::string> cells = BoxedCells(line);
    if (const auto avg = std::ranges::find(cells, "avg"); avg != cells.end() && avg != cells.begin()) {
      Finish();
      header_.assign(avg - 1, cells.end());
      run_.emplace(file_, number);
      return true;
    }
    if (!in_table()) return ReadTotal(line);
    if (cells.size() < header_.size()) {
      const bool under_header = row_.empty() && ++rules_ == 1;
      if (!under_header) EndTable();
      return under_header;
    }
    cells.erase(cells.begin(), cells.end() - static_cast<std::ptrdiff_t>(header_.size()));
    if (cells[1].empty() && !row_.empty()) {
      row_[0] += " " + cells[0];  // A narrow terminal wraps the names.
    } else {
      NoteRow();
      row_ = std::move(cells);
    }
    return true;
  }

  void Finish() override {
    EndTable();
    if (run_) run_->AddTo(results_);
    run_.reset();
  }

 private:
  void EndTable() {
    NoteRow();
    header_.clear();
    rules_ = 0;
  }

  // genai-perf's first releases print their throughputs under the box.
  bool ReadTotal(std::string_view line) {
    for (const std::string_view metric : {"Output token throughput (per sec):", "Request throughput (per sec):"}) {
      const std::optional<std::string_view> value = TextAfter(line, metric);
      if (!value || !run_ || !PrintedNumber(*value)) continue;
      run_->NoteMetric(metric, "avg", *value);
      return true;
    }
    return false;
  }

  void NoteRow() {
    for (std::size_t column = 1; column < row_.size(); ++column) {
      // It also cuts figures short. One that has lost only decimals still serves.
      const std::size_t cut = row_[column].find("…");
      if (cut != std::string::npos && row_[column].find('.') > cut) continue;
      run_->NoteMetric(row_[0], header_[column], row_[column].substr(0, cut));
    }
    row_.clear();
  }

  std::string file_;
  Results& results_;
  std::vector<std::string> header_;
  std::vector<std::string> row_;
  int rules_ = 0;
  std::optional<Benchmark> run_;
};

}  // namespace

std::unique_ptr<LogReader> AiperfTableReader(const std::string& file, Results& results) {
  return std::make_unique<AiperfTable>(file, results);
}

}  // namespace podplan::io
