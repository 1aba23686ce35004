#include "commands/measured/row.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "base/error.h"
#include "base/quantity.h"
#include "base/text.h"
#include "commands/measured/predictors.h"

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

const std::vector<std::string> kServingColumns = {"tpot_s",     "tpot_p50_s", "tpot_p99_s",  "ttft_s",
                                                  "ttft_p50_s", "ttft_p99_s", "tokens_per_s"};
const std::vector<std::string> kTrainingColumns = {"step_s", "memory_bytes"};

std::optional<double> FigureNamed(const RowOfRun& row, std::string_view name) {
  const auto found = std::ranges::find(row.figures, name, &fit::Figure::name);
  return found == row.figures.end() ? std::nullopt : std::optional(found->measured);
}

template <typename T>
std::optional<T> QuantityNamed(const RowOfRun& row, const std::string& name) {
  const std::optional<double> value = FigureNamed(row, name);
  return value ? std::optional(T(*value)) : std::nullopt;
}

explain::ServingMeasurement ServingIn(const RowOfRun& row) {
  const auto latency = [&](const std::string& name) {
    return explain::Latency{QuantityNamed<Seconds>(row, name + "_s"), QuantityNamed<Seconds>(row, name + "_p50_s"),
                            QuantityNamed<Seconds>(row, name + "_p99_s")};
  };
  return {.ttft = latency("ttft"), .tpot = latency("tpot"), .tokens_per_s = FigureNamed(row, "tokens_per_s")};
}

void RefuseMisspelling(const std::string& column, const Command& command, const std::string& where) {
  std::vector<std::string> names;
  for (const Option& option : command.options) names.push_back(option.name);
  constexpr std::size_t kShortName = 5;  // Those as short as "date" are near some flag by chance.
  const std::string suggestion = Suggest(column, names);
  if (column.size() > kShortName && suggestion.starts_with("Did you mean")) {
    throw InputError(where, fmt::format("the column {} is not a flag of `{}`", Quoted(column), command.name),
                     suggestion);
  }
}

}  // namespace

io::Results RunsOfTable(const std::vector<io::TableRow>& rows, const std::string& file) {
  io::Results results;
  std::set<std::string> unused;
  for (const io::TableRow& row : rows) {
    RowOfRun split = SplitRow(row, TrainingPredictor().command, kTrainingColumns);
    const std::optional<Seconds> step = QuantityNamed<Seconds>(split, "step_s");
    io::RecordedRun run{.file = file, .line = row.line, .form = std::string(io::kTableForm)};
    if (step) {
      run.measured = explain::TrainingMeasurement{.step = step, .memory = QuantityNamed<Bytes>(split, "memory_bytes")};
    } else {
      split = SplitRow(row, ServingPredictor().command, kServingColumns);
      const explain::ServingMeasurement measured = ServingIn(split);
      if (!measured.tpot.mean && !measured.tpot.median && !measured.ttft.mean && !measured.tokens_per_s) {
        throw InputError(row.where, "has no measured figure", "Fill in tpot_ms, ttft_ms or step_s, or remove the row");
      }
      run.measured = measured;
    }
    run.job.stated = {split.flags.begin(), split.flags.end()};
    run.job.model = row["model"];
    run.job.stated.erase("model");
    for (const std::string& column : split.other_columns) {
      if (unused.insert(column).second)
        RefuseMisspelling(column, (step ? TrainingPredictor() : ServingPredictor()).command, row.where);
    }
    results.Add(std::move(run));
  }
  if (rows.empty()) throw InputError(file, "has a header and no runs");
  if (!unused.empty()) {
    results.warnings.push_back(fmt::format("In {}, these columns are neither flags nor figures, and are not used: {}.",
                                           file, Join({unused.begin(), unused.end()}, ", ")));
  }
  return results;
}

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
