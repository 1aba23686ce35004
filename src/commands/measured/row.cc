#include "commands/measured/row.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/quantity.h"

namespace podplan::commands {
namespace {

struct ColumnUnit {
  std::string_view suffix;
  std::string_view base_suffix;
  double in_base_units = 1;
};
constexpr std::array<ColumnUnit, 5> kColumnUnits = {{{"", "", 1},
                                                     {"_ms", "_s", 1e-3},
                                                     {"_us", "_s", 1e-6},
                                                     {"_gb", "_bytes", GB(1).value()},
                                                     {"_gib", "_bytes", GiB(1).value()}}};

std::optional<fit::Figure> FigureIn(const io::TableRow& row, const std::string& column,
                                    const std::vector<std::string>& figures) {
  for (const ColumnUnit& unit : kColumnUnits) {
    if (!column.ends_with(unit.suffix)) continue;
    const std::string name = column.substr(0, column.size() - unit.suffix.size()).append(unit.base_suffix);
    if (std::ranges::find(figures, name) == figures.end()) continue;
    return fit::Figure{name, ParseNumber(row[column], row.where + ": " + column, 1e-9, 1e15) * unit.in_base_units};
  }
  return std::nullopt;
}

}  // namespace

RowOfRun SplitRow(const io::TableRow& row, const Command& command, const std::vector<std::string>& figures) {
  RowOfRun run;
  for (const auto& [column, text] : row.cells) {
    std::string flag = column;
    std::ranges::replace(flag, '_', '-');
    if (std::ranges::find(command.options, flag, &Option::name) != command.options.end()) {
      run.flags.emplace_back(flag, text);
    } else if (const std::optional<fit::Figure> figure = FigureIn(row, column, figures)) {
      run.figures.push_back(*figure);
    } else {
      run.other_columns.push_back(column);
    }
  }
  return run;
}

}  // namespace podplan::commands
