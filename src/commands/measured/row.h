// A row of a table of runs, as the flags of a command and the figures that were measured with them.
#pragma once

#include <string>
#include <vector>

#include "commands/args.h"
#include "fit/measured_run.h"
#include "io/results/recorded_run.h"
#include "io/results/run_table.h"

namespace podplan::commands {

struct RowOfRun {
  TypedOptions flags;
  std::vector<fit::Figure> figures;  // In SI base units.
  std::vector<std::string> other_columns;
};

// `figures` are those that can be predicted, named as in JSON. A column may give one in another unit: tpot_ms is
// tpot_s, and memory_gb is memory_bytes. Throws InputError for a figure that is not a positive number.
RowOfRun SplitRow(const io::TableRow& row, const Command& command, const std::vector<std::string>& figures);

// A user's own table. A row with step_s is a training run, and one with tpot_ms or ttft_ms a benchmark. Columns that
// are neither flags nor figures get a warning, or an InputError if they look like a misspelt one.
io::Results RunsOfTable(const std::vector<io::TableRow>& rows, const std::string& file);

}  // namespace podplan::commands
