#pragma once

#include <algorithm>
#include <vector>

#include "commands/json_views.h"

namespace podplan::commands {

// A table without the columns that no row has a figure for, which shows at most `shown` rows.
inline JsonTable SparseTable(std::vector<JsonColumn> columns, const Value& rows, int shown) {
  std::erase_if(columns, [&](const JsonColumn& column) {
    return std::ranges::all_of(rows.items(), [&](const Value& row) { return ShowAt(row, column.key) == "-"; });
  });
  return {.columns = std::move(columns), .rows = rows, .shown = shown};
}

}  // namespace podplan::commands
