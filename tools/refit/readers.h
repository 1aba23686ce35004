// From the rows of a table to runs, for each `reader` that a recipe may name. The recipe then weighs their figures.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "fit/measured_run.h"
#include "io/results/run_table.h"

namespace podplan::refit {

struct Table {
  std::string folder;  // Of all the measurements.
  std::vector<io::TableRow> rows;
  std::set<std::string> unused_columns;  // A reader may fill this in.
};

using Runs = std::vector<fit::MeasuredRun>;

// Columns are flags of that command, or figures that it predicts. Every cell also becomes a label.
Runs ServeRuns(Table& table);
Runs TrainRuns(Table& table);

// One size of the experts' dispatch and combine to a row.
Runs DispatchRuns(Table& table);

// One size of one collective to a row.
Runs CurveRuns(Table& table);

// One nccl-tests run to a row, with the preset that it ran on.
Runs LogRuns(Table& table);

}  // namespace podplan::refit
