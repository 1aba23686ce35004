#include "commands/train/charts.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/arithmetic.h"
#include "training/schedules/timeline.h"

namespace podplan::commands {
namespace {

using plan::TrainingRow;

constexpr int kMicroBatchesDrawn = 8;
constexpr int kMostSpans = 2048;

// The rows that work, with the chosen one marked.
template <typename Point>
LineChart Curve(const plan::TrainingAnswer& answer, Point point_of) {
  LineChart chart{.series = {{.name = "Best split"}}};
  for (const TrainingRow& row : answer.rows) {
    if (!row.works()) continue;
    const auto [x, y] = point_of(row);
    chart.series.front().points.push_back({1.0 * x, y, plan::ShapeName(row.plan().split)});
    if (&row == &answer.row()) chart.marks.push_back(chart.series.front().points.back());
  }
  return chart;
}

Chart ScalingChart(const plan::TrainingAnswer& answer) {
  const double tokens = answer.row().question.job.tokens();
  LineChart chart =
      Curve(answer, [&](const TrainingRow& row) { return std::pair(row.gpus, tokens / row.plan().pace.value()); });
  chart.x = {.title = "GPUs", .log = true};
  chart.y = {.title = "Tokens a second", .log = true};
  LineChart::Series perfect{.name = "Perfect scaling", .dashed = true};
  LineChart::Series unfailing{.name = "If nothing failed", .dashed = true};
  for (const TrainingRow& row : answer.rows) {
    if (!row.works()) continue;
    perfect.points.push_back({1.0 * row.gpus, tokens / row.plan().pace.value() / *row.efficiency});
    unfailing.points.push_back({1.0 * row.gpus, row.plan().tokens_per_s});
  }
  chart.series.push_back(perfect);
  if (answer.row().question.run.reliability) chart.series.push_back(unfailing);
  return {"Throughput by GPU count", chart};
}

Chart DomainChart(const plan::TrainingAnswer& answer) {
  LineChart chart = Curve(
      answer, [](const TrainingRow& row) { return std::pair(row.system.ScaleUpGpus(), row.plan().step().value()); });
  chart.x = {.title = "GPUs in the scale-up domain", .log = true};
  chart.y = {.title = "Step", .unit = Unit::kSeconds};
  return {"Step time by scale-up domain", chart};
}

// Of the figure that the systems are compared by.
Chart SystemChart(const plan::TrainingAnswer& answer) {
  const plan::RunLength& run = answer.row().question.run;
  const std::string figure = run.price ? "Cost of the run" : run.deadline ? "GPUs" : "Step";
  BarChart chart{.y = {.title = figure, .unit = run.price || run.deadline ? Unit::kPlain : Unit::kSeconds},
                 .series = {{.name = figure}}};
  for (const TrainingRow& row : answer.rows) {
    if (!row.works()) continue;
    chart.categories.push_back(row.system.name);
    chart.series.front().values.push_back(run.price      ? *row.plan().run->cost
                                          : run.deadline ? row.gpus
                                                         : row.plan().step().value());
  }
  return {figure + " by system", chart};
}

}  // namespace

Chart SweepChart(const plan::TrainingAnswer& answer) {
  if (answer.sweep == plan::Sweep::kSizes) return ScalingChart(answer);
  return answer.sweep == plan::Sweep::kDomains ? DomainChart(answer) : SystemChart(answer);
}

Chart PipelineChart(training::Pipeline pipeline, const std::vector<training::StageEstimate>& stages) {
  const training::ScheduleTraits& schedule = TraitsOf(pipeline.schedule);
  const int all = pipeline.micro_batches;
  const int round = pipeline.stages * (schedule.splits_backward ? 2 : 1);
  pipeline.micro_batches = std::min(all, CeilDiv(kMicroBatchesDrawn, round) * round);
  if (!schedule.lacks(pipeline).empty())
    pipeline = {training::Schedule::k1F1B, pipeline.stages, 1, pipeline.micro_batches};
  std::vector<training::RankTime> ranks;
  ranks.reserve(stages.size());
  for (const training::StageEstimate& stage : stages) ranks.push_back(stage.time);
  const std::vector<training::Slot> slots = Play(pipeline, ranks);
  const int stride = CeilDiv(static_cast<int>(slots.size()), kMostSpans);

  Timeline timeline{.kinds = {"Forward", "Backward"}};  // In the order of PassKind.
  if (schedule.splits_backward)
    timeline.kinds.insert(timeline.kinds.end(), {"Inputs' gradients", "Weights' gradients"});
  for (int rank = 0; rank < pipeline.stages; rank += stride) timeline.lanes.push_back(fmt::format("Stage {}", rank));
  for (const training::Slot& slot : slots) {
    if (slot.rank % stride != 0) continue;
    timeline.spans.push_back({slot.rank / stride, static_cast<int>(slot.kind), slot.start.value(), slot.end.value(),
                              std::to_string(slot.micro_batch + 1)});
  }
  if (pipeline.micro_batches == all) return {"The pipeline", timeline};
  return {fmt::format("The pipeline, cut down to {} of its {} micro-batches", pipeline.micro_batches, all), timeline};
}

Chart StageMemoryChart(const std::vector<training::StageEstimate>& stages, Bytes capacity) {
  BarChart chart{.y = {.title = "Peak allocated", .unit = Unit::kBytes},
                 .series = {{.name = "Memory"}},
                 .limit = std::pair{"Capacity", capacity.value()}};
  for (const training::StageEstimate& stage : stages) {
    chart.categories.push_back(fmt::format("Stage {}", chart.categories.size()));
    chart.series.front().values.push_back(stage.memory.allocated().value());
  }
  return {"Memory by stage", chart};
}

}  // namespace podplan::commands
