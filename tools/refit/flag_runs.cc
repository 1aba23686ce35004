#include "base/error.h"
#include "base/quantity.h"
#include "commands/measured/predictors.h"
#include "commands/measured/row.h"
#include "io/results/shape.h"
#include "refit/readers.h"

namespace podplan::refit {
namespace {

// A Hugging Face config for a row that gives a shape in place of a model.
std::string ConfigOfShape(const io::TableRow& row) {
  const auto size = [&](const std::string& column) {
    return static_cast<int>(ParseInteger(row[column], row.where + ": " + column, 1, 1'000'000'000));
  };
  return io::ConfigOf({.layers = size("layers"),
                       .hidden = size("hidden"),
                       .heads = size("heads"),
                       .kv_heads = size("kv_heads"),
                       .ffn = size("ffn"),
                       .vocab = size("vocab"),
                       .seq = size("seq"),
                       .gated = row["mlp"] != "gelu"});
}

// "deepseek-ai--DeepSeek-R1.json" as "DeepSeek-R1".
std::string ShortName(const std::string& file) {
  const std::size_t owner = file.find("--");
  const std::size_t start = owner == std::string::npos ? 0 : owner + 2;
  return file.substr(start, file.rfind(".json") - start);
}

Runs FlagRuns(const commands::Predictor& predictor, Table& table) {
  Runs runs;
  for (io::TableRow row : table.rows) {
    const std::string config = row["model"];
    io::MemoryFiles files;
    files.Write("config.json", config.empty() ? ConfigOfShape(row)
                                              : io::DiskFiles().Read(table.folder + "/models/" + config, MiB(16)));
    row.cells["model"] = "config.json";
    const commands::RowOfRun split = SplitRow(row, predictor.command, predictor.figures);
    table.unused_columns.insert(split.other_columns.begin(), split.other_columns.end());
    try {
      runs.push_back(predictor.run({predictor.command, split.flags}, {files}, split.figures));
    } catch (const InputError& error) {
      throw InputError(row.where, error.what());
    }
    runs.back().where = row.where;
    row.cells["model"] = ShortName(config);
    runs.back().labels.merge(row.cells);
  }
  return runs;
}

}  // namespace

Runs ServeRuns(Table& table) { return FlagRuns(commands::ServingPredictor(), table); }
Runs TrainRuns(Table& table) { return FlagRuns(commands::TrainingPredictor(), table); }

}  // namespace podplan::refit
