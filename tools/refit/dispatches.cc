// DispatchRuns of refit/readers.h.
#include <array>
#include <map>

#include "base/quantity.h"
#include "io/system/system_file.h"
#include "refit/readers.h"
#include "serving/dispatch.h"

namespace podplan::refit {

Runs DispatchRuns(Table& table) {
  using serving::ExpertKernel;
  constexpr EnumNames<int, 3> kNames{"kernel", {"deepep_low_latency", "deepep_normal", "trtllm_one_sided"}};
  constexpr std::array kKernels = {ExpertKernel::kDeepEpLowLatency, ExpertKernel::kDeepEpHighThroughput,
                                   ExpertKernel::kNvlinkOneSided};
  std::map<std::vector<std::string>, std::vector<io::TableRow>> by_setting;
  for (const io::TableRow& row : table.rows) by_setting[{row["system"], row["kernel"], row["ranks"]}].push_back(row);

  Runs runs;
  for (const auto& [setting, rows] : by_setting) {
    fit::MeasuredRun& run =
        runs.emplace_back(fit::MeasuredRun{.where = rows.front().where, .labels = rows.front().cells});
    std::vector<serving::Dispatch> dispatches;
    for (const io::TableRow& row : rows) {
      const auto number = [&](const std::string& column) { return ParseNumber(row[column], row.where, 1e-3, 1e9); };
      const Bytes sent = model::BytesPerValue(model::kNumberFormats.Parse(row["format"], row.where));
      for (const auto& [column, value] : {std::pair{"dispatch_us", sent}, {"combine_us", model::kSixteenBits}}) {
        dispatches.push_back({kKernels[kNames.Parse(row["kernel"], row.where)], static_cast<int>(number("ranks")),
                              static_cast<int>(number("experts_per_token")),
                              value * number("hidden") * number("tokens")});
        run.figures.push_back({.name = "exchange_s", .measured = Microseconds(number(column)).value()});
      }
    }
    run.predict = [system = io::PresetSystem(setting.front()), dispatches](const evidence::Constants& named) {
      // The kernels are timed alone, so no engine's constants enter.
      const serving::ServingConstants constants = serving::ReadServingConstants(named, {}, system.gpu());
      std::vector<double> times;
      for (const serving::Dispatch& dispatch : dispatches)
        times.push_back(DispatchCost(system, constants, dispatch).time().value());
      return times;
    };
  }
  return runs;
}

}  // namespace podplan::refit
