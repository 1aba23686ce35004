// A table with one run to a row, whose columns are flags and measured figures.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "io/csv.h"

namespace podplan::io {

struct TableRow {
  std::string where;  // "runs.csv:12"
  // Those that are not empty. Names are in snake_case, so the columns "--max-seqs" and "Max seqs" are both max_seqs.
  std::map<std::string, std::string> cells;

  std::int64_t line = 0;

  // Empty where the row has no such cell.
  std::string operator[](const std::string& column) const;
};

// Whether `is_header` accepts one of the first rows of `text`.
bool StartsAsTable(std::string_view text, const CsvReader::IsHeader& is_header);

// A header that names a measured figure, such as tpot_ms or step_s.
bool IsRunTable(const CsvReader& csv);

// Skips a row of totals. Throws InputError for a column that is named twice, and for too many rows.
std::vector<TableRow> ReadRunTable(LineReader& lines, const std::string& file,
                                   const CsvReader::IsHeader& is_header = {});

}  // namespace podplan::io
