#include "io/csv.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/token_functions.hpp>

#include "base/error.h"
#include "base/names.h"
#include "base/quantity.h"
#include "base/text.h"

namespace podplan::io {
namespace {

constexpr int kMostLinesAboveHeader = 50;
constexpr std::size_t kLongestRow = 1 << 20;

// Boost's tokenizer knows an escape character where CSV doubles a quote. Text never holds a NUL, so that serves as one.
std::string WithQuotesEscaped(std::string row) {
  bool quoted = false;
  for (auto at = row.find('"'); at != std::string::npos; at = row.find('"', at + 1)) {
    if (quoted && row[at + 1] == '"') {
      row[at++] = '\0';
    } else {
      quoted = !quoted;
    }
  }
  return row;
}

// Without the empty cells at the row's end.
std::vector<std::string> CellsOf(const std::string& row, char separator) {
  const std::string escaped = WithQuotesEscaped(row);
  boost::escaped_list_separator<char> next_cell('\0', separator, '"');
  std::vector<std::string> cells;
  std::string cell;
  for (auto at = escaped.begin(); next_cell(at, escaped.end(), cell);) cells.emplace_back(Trim(cell));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

}  // namespace

CsvReader::CsvReader(LineReader& lines, std::string name, const IsHeader& is_header)
    : lines_(lines), name_(std::move(name)) {
  constexpr std::string_view kSeparators = ",;\t";
  for (auto line = lines_.Next(); line && lines_.number() <= kMostLinesAboveHeader; line = lines_.Next()) {
    const std::string row(*line);
    separator_ =
        *std::ranges::max_element(kSeparators, {}, [&](char separator) { return CellsOf(row, separator).size(); });
    header_ = CellsOf(row, separator_);
    if (header_.size() > 1 && (!is_header || is_header(*this))) return;
  }
  header_.clear();
}

std::optional<std::size_t> CsvReader::Column(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    const auto named = [folded = Folded(name)](const std::string& title) { return Folded(title) == folded; };
    const auto found = std::ranges::find_if(header_, named);
    if (found == header_.end()) continue;
    if (std::ranges::count_if(header_, named) > 1) {
      throw InputError(name_, fmt::format("has two columns named {}", Quoted(name)), "Keep one");
    }
    return static_cast<std::size_t>(found - header_.begin());
  }
  return std::nullopt;
}

bool CsvReader::Next() {
  while (const auto line = lines_.Next()) {
    std::string row(*line);
    const std::int64_t first = lines_.number();
    for (auto quotes = std::ranges::count(row, '"'); quotes % 2 != 0 || lines_.mid_line();) {
      const bool cut = lines_.mid_line();
      const auto more = lines_.Next();
      if (!more && quotes % 2 == 0) break;
      if (!more || row.size() > kLongestRow) {
        throw InputError(fmt::format("{}:{}", name_, first),
                         "has a quote that is never closed, or is longer than 1 MiB");
      }
      row.append(cut ? "" : "\n").append(*more);
      quotes += std::ranges::count(*more, '"');
    }
    cells_ = CellsOf(row, separator_);
    if (cells_.empty() || cells_ == header_ || Trim(row) == "```") continue;
    if (cells_.size() > header_.size()) {
      throw InputError(Where(), fmt::format("has {} cells, and the header {}", cells_.size(), header_.size()),
                       "Quote a cell that holds the separator");
    }
    cells_.resize(header_.size());
    return true;
  }
  return false;
}

std::string CsvReader::Numeral(std::size_t column) const {
  std::string text = Text(column);
  if (separator_ == ';' && text.find('.') == std::string::npos) std::ranges::replace(text, ',', '.');
  return text;
}

double CsvReader::Number(std::size_t column, double least, double most) const {
  return ParseNumber(Numeral(column), Where(column), least, most);
}

std::int64_t CsvReader::Integer(std::size_t column, std::int64_t least, std::int64_t most) const {
  return ParseInteger(Numeral(column), Where(column), least, most);
}

std::string CsvReader::Where() const { return fmt::format("{}:{}", name_, lines_.number()); }
std::string CsvReader::Where(std::size_t column) const { return Where() + ": " + header_[column]; }

}  // namespace podplan::io
