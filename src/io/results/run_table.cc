#include "io/results/run_table.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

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

std::vector<TableRow> ReadRunTable(CsvReader& csv) {
  std::map<std::string, std::size_t> columns;
  for (std::size_t column = 0; column < csv.header().size(); ++column) {
    const std::string name = SnakeCase(csv.header()[column]);
    if (!name.empty() && !columns.emplace(name, column).second) {
      throw InputError(csv.Where(), fmt::format("has two columns named {}", Quoted(name)), "Keep one of them");
    }
  }
  std::vector<TableRow> rows;
  while (csv.Next()) {
    if (rows.size() == kMostTableRows) {
      throw InputError(csv.Where(), "is past the limit of " + Counted(kMostTableRows, "run"));
    }
    TableRow& row = rows.emplace_back(TableRow{csv.Where()});
    for (const auto& [name, column] : columns) {
      if (!csv.Text(column).empty()) row.cells[name] = csv.Numeral(column);
    }
  }
  return rows;
}

}  // namespace podplan::io
