#include "io/results/run_table.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"

namespace podplan::io {
namespace {

constexpr std::size_t kMostTableRows = 100'000;

std::string SnakeCase(std::string_view title) {
  static const RE2 kEnds("^[^a-z0-9]+|[^a-z0-9]+$");
  static const RE2 kBetween("[^a-z0-9]+");
  std::string name = Lower(title);
  RE2::GlobalReplace(&name, kEnds, "");
  RE2::GlobalReplace(&name, kBetween, "_");
  return name;
}

}  // namespace

std::string TableRow::operator[](const std::string& column) const {
  const auto cell = cells.find(column);
  return cell == cells.end() ? "" : cell->second;
}

bool StartsAsTable(std::string_view text, const CsvReader::IsHeader& is_header) {
  std::istringstream in{std::string(text)};
  LineReader lines(in, "");
  return !CsvReader(lines, "", is_header).header().empty();
}

bool IsRunTable(const CsvReader& csv) {
  static const RE2 kFigure("(tpot|ttft|step)_(s|ms|us)");
  return std::ranges::any_of(csv.header(),
                             [](const std::string& title) { return RE2::FullMatch(SnakeCase(title), kFigure); });
}

std::vector<TableRow> ReadRunTable(LineReader& lines, const std::string& file, const CsvReader::IsHeader& is_header) {
  CsvReader csv(lines, file, is_header);
  std::map<std::string, std::size_t> columns;
  for (std::size_t column = 0; column < csv.header().size(); ++column) {
    const std::string name = SnakeCase(csv.header()[column]);
    if (!name.empty() && !columns.emplace(name, column).second) {
      throw InputError(csv.Where(), fmt::format("has two columns named {}", Quoted(name)), "Keep one of them");
    }
  }
  std::vector<TableRow> rows;
  while (csv.Next()) {
    static const RE2 kSummary("(?i)(total|sum|mean|average):?");
    if (RE2::FullMatch(csv.Text(0), kSummary)) continue;
    if (rows.size() == kMostTableRows) {
      throw InputError(csv.Where(), "is past the limit of " + Counted(kMostTableRows, "run"));
    }
    TableRow& row = rows.emplace_back(TableRow{.where = csv.Where(), .line = lines.number()});
    for (const auto& [name, column] : columns) {
      static const RE2 kWholeWithPoint(R"(^(\d+)\.0$)");  // As pandas writes a column that has gaps.
      std::string cell(csv.Numeral(column));
      RE2::Replace(&cell, kWholeWithPoint, R"(\1)");
      if (!cell.empty()) row.cells[name] = std::move(cell);
    }
  }
  return rows;
}

}  // namespace podplan::io
