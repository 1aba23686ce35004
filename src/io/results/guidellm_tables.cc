// The tables that guidellm prints. Each has a row for every run, in the same order.
#include <fmt/core.h>
#include <re2/re2.h>

#include "base/error.h"
#include "base/text.h"
#include "io/results/benchmark.h"
#include "io/results/log_reader.h"

namespace podplan::io {
namespace {

constexpr std::size_t kMostHeaderRows = 4;
constexpr std::size_t kMostRowsInTable = 10'000;

class GuidellmTables : public LogReader {
 public:
  GuidellmTables(std::string file, Results& results) : file_(std::move(file)), results_(results) {}

  std::string Cue() const override { return kOpening; }
  bool in_table() const override { return !titles_.empty(); }

  bool Read(std::string_view line, std::int64_t number) override {
    static const RE2 kOpeningPattern(fmt::format("({})", kOpening));
    if (re2::StringPiece opening; !in_table()) {
      if (!RE2::PartialMatch(line, kOpeningPattern, &opening)) return false;
      indent_ = static_cast<std::size_t>(opening.data() - line.data());
      header_rows_ = row_ = 0;
      in_body_ = false;
    }
    const std::vector<std::string_view> cells = Split(Trim(line.substr(std::min(indent_, line.size()))), '|');
    if (!in_table()) titles_.resize(cells.size());
    if (line.find("---|") != std::string_view::npos) {
      in_body_ = true;
    } else if (cells.size() != titles_.size() || line.find("===") != std::string_view::npos) {
      if (!in_body_ && header_rows_ == 1 && cells.size() > 1) {
        throw InputError(fmt::format("{}:{}", file_, number), "the terminal has wrapped this table of guidellm's",
                         "Give its benchmarks.json or benchmarks.csv");
      }
      titles_.clear();
    } else if (in_body_) {
      ReadRow(cells, number);
    } else {
      ReadHeader(cells);
    }
    return true;
  }

  void Finish() override {
    for (const Benchmark& run : runs_) run.AddTo(results_);
    runs_.clear();
  }

 private:
  static constexpr const char* kOpening = R"(\| Benchmark +\||Metadata +\|)";

  // A title that spans columns is followed by bars with nothing between them.
  void ReadHeader(const std::vector<std::string_view>& cells) {
    std::string_view title;
    for (std::size_t column = 0; column < cells.size(); ++column) {
      if (!cells[column].empty()) title = Trim(cells[column]);
      titles_[column].append(" ").append(title);
    }
    if (++header_rows_ > kMostHeaderRows) titles_.clear();
  }

  void ReadRow(const std::vector<std::string_view>& cells, std::int64_t number) {
    if (row_ == 0 && RepeatsAFigure()) Finish();
    if (row_ == kMostRowsInTable) return;
    if (row_ == runs_.size()) runs_.emplace_back(file_, number);
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const std::string_view cell = Trim(cells[column]);  // A mean may have its error after it: "1.8 ± 0.4".
      runs_[row_].Note(Guidellm(), titles_[column], cell.substr(0, cell.find_first_of(" *")));
    }
    ++row_;
  }

  // Then the table belongs to another benchmark.
  bool RepeatsAFigure() const {
    return !runs_.empty() && std::ranges::any_of(titles_, [&](const std::string& title) {
      const Term* term = Guidellm().Find(title);
      return term != nullptr && term->item != Item::kStrategy && runs_.front().Has(term->item);
    });
  }

  std::string file_;
  Results& results_;
  std::vector<Benchmark> runs_;
  std::vector<std::string> titles_;
  std::size_t indent_ = 0;  // Any launcher's prefix.
  std::size_t header_rows_ = 0;
  std::size_t row_ = 0;
  bool in_body_ = false;
};

}  // namespace

std::unique_ptr<LogReader> GuidellmTableReader(const std::string& file, Results& results) {
  return std::make_unique<GuidellmTables>(file, results);
}

}  // namespace podplan::io
