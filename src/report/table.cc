#include "report/table.h"

#include <algorithm>
#include <stdexcept>

#include "base/format.h"
#include "base/text.h"

namespace podplan::report {
namespace {

template <typename T>
std::string FormatAs(double value) {
  return Format(T(value));
}

void Extend(std::vector<Column>& columns, const std::vector<Entry>& entries, bool first) {
  if (first) {
    for (const Entry& entry : entries) columns.push_back({std::string(entry.title), std::string(entry.key)});
  }
  if (!std::ranges::equal(columns, entries, {}, &Column::key, &Entry::key)) {
    throw std::logic_error("a table's rows have different columns");
  }
  for (std::size_t i = 0; i < entries.size(); ++i) columns[i].cells.push_back(entries[i].cell);
}

}  // namespace

Cell::Cell(Value value, Formatter format) : value_(std::move(value)), format_(format) {}
Cell::Cell(Seconds time) : Cell(time, FormatAs<Seconds>) {}
Cell::Cell(Bytes size) : Cell(size, FormatAs<Bytes>) {}
Cell::Cell(Bandwidth rate) : Cell(rate, FormatAs<Bandwidth>) {}
Cell::Cell(FlopRate rate) : Cell(rate, FormatAs<FlopRate>) {}
Cell::Cell(Watts power) : Cell(power, FormatAs<Watts>) {}
Cell::Cell(const std::vector<std::string>& texts) : value_(texts) {}

std::string Cell::Shown() const {
  if (value_.is_number()) return format_ != nullptr ? format_(value_.number()) : FormatNumber(value_.number());
  if (value_.kind() == Value::Kind::kBool) return value_.flag() ? "yes" : "no";
  if (value_.kind() == Value::Kind::kText) return value_.text();
  std::vector<std::string> items;
  for (const Value& item : value_.items()) items.push_back(Cell(item, format_).Shown());
  return items.empty() ? "-" : Join(items, ", ");
}

Cell Percent(std::optional<double> share) { return {share, FormatPercent}; }
Cell Count(std::optional<double> count) { return {count, FormatCount}; }

Cell Ratio(std::optional<double> ratio) {
  return {ratio, [](double value) { return FormatNumber(value) + ":1"; }};
}

Cell Times(std::optional<double> factor) {
  return {factor, [](double value) { return FormatNumber(value) + "×"; }};
}

bool Column::numeric() const {
  return std::ranges::any_of(cells, [](const Cell& cell) { return cell.value().is_number(); });
}

void Table::AddRow(const std::vector<Entry>& entries, const std::vector<Entry>& bar_parts) {
  const bool first = columns.empty();
  Extend(columns, entries, first);
  Extend(bar, bar_parts, first);
}

void Table::DropColumn(std::string_view key) {
  std::erase_if(columns, [&](const Column& column) { return column.key == key; });
}

void Table::DropEmptyColumns() {
  std::erase_if(columns, [](const Column& column) {
    return std::ranges::all_of(column.cells, [](const Cell& cell) { return cell.Shown() == "-"; });
  });
}

int Table::ShownRows(int most) const { return std::min({rows(), shown.value_or(most), most}); }

std::vector<std::vector<double>> Table::BarShares(int count) const {
  std::vector<std::vector<double>> bars(count);
  double longest = 0;
  for (int row = 0; row < count; ++row) {
    double total = 0;
    for (const Column& part : bar) {
      const Value& length = part.cells[row].value();
      total += bars[row].emplace_back(length.is_number() ? std::max(0.0, length.number()) : 0);
    }
    longest = std::max(longest, total);
  }
  for (std::vector<double>& parts : bars) {
    for (double& part : parts) part = longest > 0 ? part / longest : 0;
  }
  return bars;
}

}  // namespace podplan::report
