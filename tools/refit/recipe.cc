#include "refit/recipe.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <istream>

#include "base/text.h"
#include "io/calibration.h"
#include "io/files.h"
#include "io/yaml.h"
#include "refit/readers.h"

namespace podplan::refit {
namespace {

enum class Reader { kServe, kTrain, kDispatches, kCurves, kLogs };
constexpr EnumNames<Reader, 5> kReaders{"reader", {"serve", "train", "dispatches", "curves", "logs"}};
constexpr std::array kReadTable = {ServeRuns, TrainRuns, DispatchRuns, CurveRuns, LogRuns};

// Whether each column of `wanted` holds its value, or one of its list.
bool Matches(const io::TableRow& row, const io::Field& wanted) {
  return std::ranges::all_of(KeysIfAny(wanted), [&](const std::string& column) {
    const io::Field values = wanted[column];
    const auto items = values.value().kind() == Value::Kind::kArray ? values.Items() : std::vector{values};
    return std::ranges::any_of(items, [&](const io::Field& value) { return value.Text() == row[column]; });
  });
}

std::vector<io::TableRow> RowsOf(const io::Field& entry, const std::string& path) {
  const std::unique_ptr<std::istream> in = io::DiskFiles().Open(path);
  io::LineReader lines(*in, path);
  std::vector<io::TableRow> rows = ReadRunTable(lines, path);
  std::erase_if(rows, [&](const io::TableRow& row) {
    return !Matches(row, entry["only"]) || (entry["except"] && Matches(row, entry["except"]));
  });
  for (io::TableRow& row : rows) {
    for (const std::string& column : KeysIfAny(entry["blank"])) {
      if (row[column] == entry["blank"][column].Text()) row.cells.erase(column);
    }
    for (const std::string& column : KeysIfAny(entry["fallback"])) {
      const std::string other = row[entry["fallback"][column].Text()];
      if (!other.empty()) row.cells.emplace(column, other);
    }
    for (const std::string& column : KeysIfAny(entry["flags"]))
      row.cells.emplace(column, entry["flags"][column].Text());
    for (const std::string& column : KeysIfAny(entry["override"])) row.cells[column] = entry["override"][column].Text();
  }
  return rows;
}

void WeighAndLabel(fit::MeasuredRun& run, const io::Field& entry, const io::Field& recipe) {
  for (fit::Figure& figure : run.figures) {
    const io::Field weight = entry["weights"][figure.name];
    figure.weight *= weight ? weight.Number(0, 1000) : 0;
  }
  run.labels["table"] = entry["name"].Text();
  if (const io::Field pace = entry["pace"]) {
    run.pace = {"pace of " + run.labels[pace["of"].Text()], pace["spread"].Number(0, 10)};
  }
  for (const io::Field& label : recipe["group"].Items()) run.group += run.labels[label.Text()] + " ";
  std::map<std::string, std::string> reported;
  for (const io::Field& label : recipe["labels"].Items()) reported[label.Text()] = run.labels[label.Text()];
  run.labels = std::move(reported);
}

}  // namespace

std::vector<fit::MeasuredRun> RunsOfRecipe(const std::string& path, const std::string& folder,
                                           std::vector<std::string>& notes) {
  const Value tree = io::ParseYaml(io::DiskFiles().Read(path, MiB(1)), path);
  const io::Field recipe(tree, path);
  recipe.AllowOnly({"group", "labels", "tables"});
  Runs runs;
  for (const io::Field& entry : recipe["tables"].Items()) {
    entry.AllowOnly({"name", "file", "own_file", "reader", "only", "except", "blank", "fallback", "flags", "override",
                     "weights", "pace"});
    const std::string file =
        entry["own_file"] ? io::Beside(path, entry["own_file"].Text()) : folder + "/" + entry["file"].Text();
    Table table{folder, RowsOf(entry, file)};
    if (table.rows.empty()) entry.Fail("selects no row");
    for (fit::MeasuredRun& run : kReadTable[static_cast<std::size_t>(entry["reader"].Choice(kReaders))](table)) {
      WeighAndLabel(run, entry, recipe);
      runs.push_back(std::move(run));
    }
    if (table.unused_columns.empty()) continue;
    const std::vector<std::string> unused(table.unused_columns.begin(), table.unused_columns.end());
    notes.push_back(fmt::format("{}: neither flags nor figures: {}", entry["name"].Text(), Join(unused, ", ")));
  }
  return runs;
}

}  // namespace podplan::refit
