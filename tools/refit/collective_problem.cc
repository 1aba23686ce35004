#include <istream>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "collective/communicator.h"
#include "io/data.h"
#include "io/files.h"
#include "io/nccl/log.h"
#include "io/system/system_file.h"
#include "refit/problem.h"
#include "refit/table.h"

namespace podplan::refit {
namespace {

using collective::Library;
using collective::Op;

// Says which preset each healthy public log was run on. It holds no measurement.
constexpr std::string_view kLogList = "tools/refit/collective_logs.csv";

// Neighbouring rows err together, so each counts as less than one measurement. Far fewer cross nodes.
constexpr double kInNodeWeight = 0.2;
constexpr double kAcrossNodesWeight = 0.3;

// Where one process launches for every GPU, its small sizes time the host. They are left out.
constexpr Bytes kHostBoundBelow = MiB(8);

struct Curve {
  hardware::System system;
  collective::Group group;
  Library library;
  Op op;
  std::vector<diagnose::Point> points;
  bool fitted = true;  // Otherwise it only counts towards the errors and the ranges.
};

std::vector<Curve> NodeCurves(const std::string& folder) {
  std::map<std::string, Curve> by_setting;
  for (const Row& row : ReadTable(folder + "/measured/collectives.csv")) {
    const std::string setting = row.Text("system") + row.Text("library") + row.Text("collective") + row.Text("ranks");
    if (!by_setting.contains(setting)) {
      by_setting[setting] = {io::PresetSystem(row.Text("system")),
                             {row.Int("ranks")},
                             collective::kLibraries.Parse(row.Text("library"), "library"),
                             collective::kOps.Parse(row.Text("collective"), "collective")};
    }
    by_setting[setting].points.push_back({Bytes(row.Number("size_bytes")), Microseconds(row.Number("time_us"))});
  }
  std::vector<Curve> curves;
  curves.reserve(by_setting.size());
  for (auto& [setting, curve] : by_setting) curves.push_back(std::move(curve));
  return curves;
}

Curve LogCurve(const std::string& folder, const Row& row) {
  const io::DiskFiles files;
  const std::string path = folder + "/logs/" + row.Text("file");
  const std::vector<diagnose::Run> runs = io::ReadNcclLog(*files.Open(path), path);
  const auto index = static_cast<std::size_t>(row.Int("run"));
  if (index >= runs.size()) throw InputError(path, "has too few runs");
  std::vector<diagnose::Point> points = diagnose::Curve(runs[index]);
  if (row.Text("host_bound") == "yes") {
    std::erase_if(points, [](const diagnose::Point& point) { return point.size < kHostBoundBelow; });
  }
  const std::string settings = row.Text("set");
  std::vector<std::string> overrides;
  for (const std::string_view setting : Split(settings, ' ')) {
    if (!setting.empty()) overrides.emplace_back(setting);
  }
  return {io::LoadSystem(row.Text("system"), overrides, files),
          {.ranks = row.Int("ranks"), .per_node = row.Int("per_node")},
          Library::kNccl,
          collective::kOps.Parse(row.Text("collective"), "collective"),
          points,
          row.Text("fitted") == "yes"};
}

void AddCases(const Curve& curve, std::vector<Case>& cases) {
  const collective::Communicator ranks(curve.system, curve.group, curve.library, &io::Calibration("collective"));
  const bool one_node = curve.group.per_node == 0 && curve.group.ranks <= curve.system.gpus_per_node;
  const std::string metric = ranks.basis(curve.op) == evidence::Basis::kExtrapolated ? "extrapolated"
                             : one_node                                              ? "node"
                                                                                     : "network";
  const double weight = !curve.fitted ? 0 : one_node ? kInNodeWeight : kAcrossNodesWeight;
  for (const diagnose::Point& point : curve.points) {
    const char* size = point.size <= KiB(64) ? "1: to 64 KiB" : point.size <= MiB(32) ? "2: to 32 MiB" : "3: larger";
    cases.push_back({metric,
                     point.time.value(),
                     weight,
                     curve.system.name,
                     {{"system", curve.system.name},
                      {"collective", std::string(collective::kOps[curve.op])},
                      {"library", std::string(collective::kLibraries[curve.library])},
                      {"size", size},
                      {"fitted", curve.fitted ? "yes" : "no"}}});
  }
}

}  // namespace

Problem CollectiveProblem(const std::string& folder) {
  std::vector<Curve> curves = NodeCurves(folder);
  for (const Row& row : ReadTable(std::string(kLogList))) curves.push_back(LogCurve(folder, row));
  Problem problem;
  for (const Curve& curve : curves) AddCases(curve, problem.cases);
  problem.predict = [curves = std::move(curves)](const evidence::Constants& constants) {
    std::vector<double> times;
    for (const Curve& curve : curves) {
      const collective::Communicator ranks(curve.system, curve.group, curve.library, &constants);
      for (const diagnose::Point& point : curve.points) {
        times.push_back(ranks.Price(curve.op, point.size).time().value());
      }
    }
    return times;
  };
  return problem;
}

}  // namespace podplan::refit
