#include "report/csv.h"

#include <fmt/core.h>

#include "base/text.h"
#include "io/csv_cell.h"

namespace podplan::report {
namespace {

std::string Unrounded(const Value& value) {
  if (value.is_number()) return fmt::format("{}", value.number());
  if (value.kind() == Value::Kind::kBool) return value.flag() ? "true" : "false";
  if (value.kind() == Value::Kind::kText) return value.text();
  std::vector<std::string> items;
  for (const Value& item : value.items()) items.push_back(Unrounded(item));
  return Join(items, " ");
}

const Table* MainTable(const Document& document) {
  const Table* chosen = nullptr;
  for (const auto* blocks : {&document.blocks, &document.details}) {
    for (const Block& block : *blocks) {
      const auto* table = std::get_if<Table>(&block);
      if (table == nullptr || table->columns.empty()) continue;
      if (chosen == nullptr || (table->main && !chosen->main)) chosen = table;
    }
  }
  return chosen;
}

}  // namespace

std::string RenderCsv(const Document& document) {
  const Table* table = MainTable(document);
  if (table == nullptr) return "answer\n" + io::CsvCell(document.answer) + "\n";
  std::vector<std::string> cells;
  for (const Column& column : table->columns) cells.push_back(io::CsvCell(column.key));
  std::string text = Join(cells, ",") + "\n";
  for (int row = 0; row < table->rows(); ++row) {
    cells.clear();
    for (const Column& column : table->columns) {
      const Value& value = column.cells[row].value();
      cells.push_back(value.is_number() ? Unrounded(value) : io::CsvCell(Unrounded(value)));
    }
    text += Join(cells, ",") + "\n";
  }
  return text;
}

}  // namespace podplan::report
