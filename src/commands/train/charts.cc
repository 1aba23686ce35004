#include "commands/train/charts.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/arithmetic.h"
#include "training/schedule.h"

namespace podplan::commands {
namespace {

constexpr int kMicroBatchesDrawn = 8;
constexpr int kMostSpans = 2048;

int Int(const Value& value) { return static_cast<int>(value.integer()); }

// The rows that fit, with the one whose `x` is `chosen` marked.
LineChart Curve(const Value& rows, std::string_view x, std::string_view y, const Value& chosen) {
  LineChart chart{.series = {{.name = "Best split"}}};
  for (const Value& row : rows.items()) {
    if (!row["fits"].flag()) continue;
    const LineChart::Point point{row[x].number(), row[y].number(), row["shape"].text()};
    chart.series.front().points.push_back(point);
    if (row[x] == chosen) chart.marks.push_back(point);
  }
  return chart;
}

}  // namespace

Chart ScalingChart(const Value& result) {
  LineChart chart = Curve(result["scaling"], "gpus", "tokens_per_s", result["plans"][0]["gpus"]);
  chart.x = {.title = "GPUs", .log = true};
  chart.y = {.title = "Tokens a second", .log = true};
  LineChart::Series perfect{.name = "Perfect scaling", .dashed = true};
  for (const Value& row : result["scaling"].items()) {
    if (!row["fits"].flag()) continue;
    perfect.points.push_back({row["gpus"].number(), row["tokens_per_s"].number() / row["efficiency"].number()});
  }
  chart.series.push_back(perfect);
  return {"Throughput by GPU count", chart};
}

Chart DomainChart(const Value& result) {
  LineChart chart = Curve(result["domains"], "domain_gpus", "step_s", result["domain_gpus"]);
  chart.x = {.title = "GPUs in the scale-up domain", .log = true};
  chart.y = {.title = "Step", .unit = Unit::kSeconds};
  return {"Step time by scale-up domain", chart};
}

Chart PipelineChart(const Value& plan) {
  const int stages = Int(plan["pp"]);
  const int all = Int(plan["micro_batches"]);
  training::Pipeline pipeline{stages, Int(plan["virtual_stages"]),
                              std::min(all, CeilDiv(kMicroBatchesDrawn, stages) * stages)};
  if (pipeline.micro_batches % stages != 0) pipeline.virtual_stages = 1;  // Such a schedule cannot interleave.
  std::vector<training::RankTime> ranks;
  for (const Value& stage : plan["stages"].items()) {
    ranks.push_back({stage["forward_s"].seconds(), stage["backward_s"].seconds()});
  }
  const std::vector<training::Slot> slots = Play(pipeline, ranks);
  const int stride = CeilDiv(static_cast<int>(slots.size()), kMostSpans);

  Timeline timeline{.kinds = {"Forward", "Backward"}};
  for (int rank = 0; rank < stages; rank += stride) timeline.lanes.push_back(fmt::format("Stage {}", rank));
  for (const training::Slot& slot : slots) {
    if (slot.rank % stride != 0) continue;
    timeline.spans.push_back({slot.rank / stride, slot.backward ? 1 : 0, slot.start.value(), slot.end.value(),
                              std::to_string(slot.micro_batch + 1)});
  }
  if (pipeline.micro_batches == all) return {"The pipeline", timeline};
  return {fmt::format("The pipeline, cut down to {} of its {} micro-batches", pipeline.micro_batches, all), timeline};
}

Chart StageMemoryChart(const Value& plan) {
  BarChart chart{.y = {.title = "Peak allocated", .unit = Unit::kBytes},
                 .series = {{.name = "Memory"}},
                 .limit = std::pair{"Capacity", plan["gates"][0]["available_bytes"].number()}};
  for (const Value& stage : plan["stages"].items()) {
    chart.categories.push_back(fmt::format("Stage {}", chart.categories.size()));
    chart.series.front().values.push_back(stage["memory_bytes"].number());
  }
  return {"Memory by stage", chart};
}

}  // namespace podplan::commands
