#include <istream>
#include <map>

#include "base/error.h"
#include "base/quantity.h"
#include "base/text.h"
#include "collective/situation.h"
#include "fit/sweep.h"
#include "io/files.h"
#include "io/nccl/log.h"
#include "io/system/system_file.h"
#include "refit/readers.h"

namespace podplan::refit {
namespace {

using collective::Library;

// Where one process launches for every GPU, its small sizes time the host. They are left out.
constexpr Bytes kHostBoundBelow = MiB(8);

int CountIn(const io::TableRow& row, const std::string& column) {
  return static_cast<int>(ParseInteger(row[column], row.where + ": " + column, 0, kMostGpus));
}

fit::MeasuredRun RunOfSweep(const io::TableRow& row, const hardware::System& system, Library library,
                            const fit::Sweep& sweep) {
  fit::MeasuredRun run{.where = row.where,
                       .situation = collective::SituationOf(system, sweep.group, library, sweep.op),
                       .labels = row.cells};
  run.labels["library"] = collective::kLibraries[library];
  for (const auto& [size, time] : sweep.rows) {
    const char* part = size <= KiB(64) ? "size 1: to 64 KiB" : size <= MiB(32) ? "size 2: to 32 MiB" : "size 3: larger";
    run.figures.push_back({.name = collective::FigureAt(size), .measured = time.value(), .part = part});
  }
  run.predict = [=](const evidence::Constants& constants) {
    return sweep.TimesOn({system, sweep.group, library, &constants});
  };
  return run;
}

fit::Sweep EmptySweep(const io::TableRow& row) {
  return {collective::kOps.Parse(row["collective"], row.where), {CountIn(row, "ranks")}};
}

}  // namespace

Runs CurveRuns(Table& table) {
  std::map<std::vector<std::string>, std::vector<io::TableRow>> by_setting;
  for (const io::TableRow& row : table.rows) {
    by_setting[{row["system"], row["library"], row["collective"], row["ranks"]}].push_back(row);
  }
  Runs runs;
  for (const auto& [setting, rows] : by_setting) {
    const io::TableRow& first = rows.front();
    fit::Sweep sweep = EmptySweep(first);
    for (const io::TableRow& row : rows) {
      sweep.rows.push_back({Bytes(ParseNumber(row["size_bytes"], row.where, 1, 1e15)),
                            Microseconds(ParseNumber(row["time_us"], row.where, 1e-3, 1e12))});
    }
    const Library library = collective::kLibraries.Parse(first["library"], first.where);
    runs.push_back(RunOfSweep(first, io::PresetSystem(first["system"]), library, sweep));
  }
  return runs;
}

Runs LogRuns(Table& table) {
  const io::DiskFiles files;
  Runs runs;
  for (const io::TableRow& row : table.rows) {
    const std::string path = table.folder + "/logs/" + row["file"];
    const std::vector<diagnose::Run> logged = io::ReadNcclLog(*files.Open(path), path);
    const auto index = static_cast<std::size_t>(CountIn(row, "run"));
    if (index >= logged.size()) throw InputError(path, "has too few runs");
    fit::Sweep sweep = EmptySweep(row);
    sweep.group.per_node = CountIn(row, "per_node");
    for (const diagnose::Point& point : diagnose::Curve(logged[index])) {
      if (row["host_bound"] != "yes" || point.size >= kHostBoundBelow) sweep.rows.push_back({point.size, point.time});
    }
    const std::string settings = row["set"];
    std::vector<std::string> overrides;
    for (const std::string_view setting : Split(settings, ' ')) {
      if (!setting.empty()) overrides.emplace_back(setting);
    }
    runs.push_back(RunOfSweep(row, io::LoadSystem(row["system"], overrides, files), Library::kNccl, sweep));
  }
  return runs;
}

}  // namespace podplan::refit
