// Tables as programs and spreadsheets save them.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/lines.h"

namespace podplan::io {

// Streams rows in constant memory. Cells are separated by commas, semicolons or tabs, whichever the header uses, and
// may be quoted. Empty rows and repeats of the header are skipped. Every fault throws InputError with its line.
class CsvReader {
 public:
  using IsHeader = std::function<bool(const CsvReader&)>;

  // The header is the first row of several cells that `is_header` accepts, so a title may stand above it. It can ask
  // Column() of each candidate. header() is empty if none of the first rows is accepted.
  CsvReader(LineReader& lines, std::string name, const IsHeader& is_header = {});

  const std::vector<std::string>& header() const { return header_; }

  // The column with the first of these names that the header has, ignoring case, spaces, '-' and '_'.
  std::optional<std::size_t> Column(std::initializer_list<std::string_view> names) const;

  // Moves to the next row; false at the end.
  bool Next();

  // Without the space around it. Empty where a row stops short.
  const std::string& Text(std::size_t column) const { return cells_[column]; }

  // The text for the quantity parser: where semicolons separate the cells, a decimal comma becomes a point.
  std::string Numeral(std::size_t column) const;
  double Number(std::size_t column, double least, double most) const;
  std::int64_t Integer(std::size_t column, std::int64_t least, std::int64_t most) const;

  std::string Where() const;                    // "runs.csv:12"
  std::string Where(std::size_t column) const;  // "runs.csv:12: tpot_ms"

 private:
  LineReader& lines_;
  std::string name_;
  char separator_ = ',';
  std::vector<std::string> header_;
  std::vector<std::string> cells_;
};

}  // namespace podplan::io
