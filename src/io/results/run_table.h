// A table with one run to a row, whose columns are flags and measured figures.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/csv.h"

namespace podplan::io {

struct TableRow {
  std::string where;  // "runs.csv:12"
  // Those that are not empty. Names are in snake_case, so the columns "--max-seqs" and "Max seqs" are both max_seqs.
  std::map<std::string, std::string> cells;

  // Empty where the row has no such cell.
  std::string operator[](const std::string& column) const;
};

// Throws InputError for a column that is named twice, and for too many rows.
std::vector<TableRow> ReadRunTable(CsvReader& csv);

}  // namespace podplan::io
