// A table of typed figures. A cell's type decides how people see it; CSV gets it unrounded, in SI base units.
#pragma once

#include <concepts>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"
#include "base/value.h"

namespace podplan::report {

// Nothing is shown as "-", true as "yes", and a list joined by commas.
class Cell {
 public:
  using Formatter = std::string (*)(double);

  Cell() = default;
  Cell(Value value, Formatter format);
  template <typename T>
  requires std::is_arithmetic_v<T> || std::convertible_to<T, std::string_view> Cell(const T& plain) : value_(plain) {}
  Cell(Seconds time);
  Cell(Bytes size);
  Cell(Bandwidth rate);
  Cell(FlopRate rate);
  Cell(Watts power);
  Cell(const std::vector<std::string>& texts);
  template <typename T>
  Cell(const std::optional<T>& maybe) : Cell(maybe ? Cell(*maybe) : Cell()) {}

  const Value& value() const { return value_; }
  std::string Shown() const;

 private:
  Value value_;
  Formatter format_ = nullptr;  // Null for a plain number.
};

Cell Percent(std::optional<double> share);  // 0.57 as 57%.
Cell Ratio(std::optional<double> ratio);    // 2 as 2:1.
Cell Times(std::optional<double> factor);   // 1.5 as 1.5×.
Cell Count(std::optional<double> count);    // 3.2e10 as 32 B.

struct Entry {
  std::string_view title;
  std::string_view key;  // The column's name in CSV, which users' programs rely on.
  Cell cell;
};

struct Column {
  std::string title;
  std::string key;
  std::vector<Cell> cells;

  // Such a column is aligned to the right.
  bool numeric() const;
};

struct Table {
  std::vector<Column> columns;
  std::vector<Column> bar;   // Parts of a stacked bar drawn after each row, all rows to one scale.
  std::vector<int> marked;   // Rows to pick out.
  bool main = false;         // What --csv writes, with every row. By default the first table.
  std::optional<int> shown;  // Text and HTML show only this many rows, and say how many more there are.

  // The first row names the columns, and every later one has the same.
  void AddRow(const std::vector<Entry>& entries, const std::vector<Entry>& bar_parts = {});

  void DropColumn(std::string_view key);
  void DropEmptyColumns();

  int rows() const { return columns.empty() ? 0 : static_cast<int>(columns.front().cells.size()); }
  int ShownRows(int most = std::numeric_limits<int>::max()) const;

  // For each of the first `count` rows, each part of its bar as a share of the longest bar among them.
  std::vector<std::vector<double>> BarShares(int count) const;
};

}  // namespace podplan::report
