#include "diagnose/nccl/samples.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "base/arithmetic.h"
#include "base/error.h"
#include "diagnose/nccl/log_findings.h"

namespace podplan::diagnose {
namespace {

using collective::Op;

// A row this much slower than a larger message was disturbed, paid for connecting, or ran a poor choice of algorithm.
constexpr double kOutlier = 1.1;
// Repeats on good hardware agree within a few percent.
constexpr double kStray = 1.2;

// The GPUs between a strided group's ranks run its sibling groups.
std::optional<int> PerNode(const Run& run) {
  if (!run.nodes) return std::nullopt;
  const int here = CeilDiv(*run.ranks, *run.nodes);
  return here > 1 ? here * run.stride : 1;
}

collective::Group GroupOf(const Run& run, int gpus_per_node) {
  const int used = PerNode(run).value_or(gpus_per_node);
  if (used > gpus_per_node) {
    throw InputError(run.Where(), fmt::format("this run has {} GPUs on a node, and the system {}", used, gpus_per_node),
                     "Check --system or --gpus-per-node");
  }
  if (used == 1) return {.ranks = *run.ranks, .per_node = gpus_per_node == 1 ? 0 : 1};
  return {*run.ranks, run.stride, used == gpus_per_node || run.nodes == 1 ? 0 : used};
}

void SetCurve(std::vector<Point> rows, Sample& sample) {
  std::ranges::reverse(rows);
  Seconds fastest_larger = rows.front().time;
  for (const Point& row : rows) {
    (row.time > fastest_larger * kOutlier ? sample.outliers : sample.curve).push_back(row);
    fastest_larger = std::min(fastest_larger, row.time);
  }
  std::ranges::reverse(sample.curve);
  std::ranges::reverse(sample.outliers);
}

Sample Pooled(const std::vector<const Run*>& runs, int gpus_per_node) {
  const Run& first = *runs.front();
  const collective::Group group = GroupOf(first, gpus_per_node);
  Sample sample{first.candidates.front(), group,
                first.nodes.value_or(CeilDiv(group.ranks, CeilDiv(gpus_per_node, group.stride)))};
  Run all;
  for (const Run* run : runs) all.points.insert(all.points.end(), run->points.begin(), run->points.end());
  const std::vector<Point> rows = Curve(all);
  SetCurve(rows, sample);
  for (const Run* run : runs) {
    sample.runs.push_back(run->Where());
    const Point last = Curve(*run).back();
    const double ratio = last.time / TimeAt(rows, last.size).value_or(last.time);
    if (std::max(ratio, 1 / ratio) > kStray) sample.strays.push_back(run->Where());
  }
  return sample;
}

}  // namespace

std::optional<std::string> WhyUnfit(const Run& run) {
  if (auto why = WhyVoid(run)) return why;
  for (const Finding& finding : Failures(run)) {
    if (finding.verdict == Verdict::kFailed) return fmt::format("it failed ({})", finding.code);
  }
  if (std::ranges::any_of(Curve(run), [](const Point& point) { return point.time <= Seconds(0); })) {
    return "it has a row that took no time";
  }
  if (!run.ranks) return "the log does not show how many ranks it had";
  if (run.candidates.empty() && !run.test.empty()) return "podplan does not model " + run.test;
  if (run.candidates.empty() ||
      std::ranges::any_of(run.candidates, [&](Op op) { return fit::Twin(op) != fit::Twin(run.candidates.front()); })) {
    return "the log does not show which collective it ran; add its command line to the top of the file";
  }
  return std::nullopt;
}

std::optional<int> MostPerNode(const std::vector<Run>& runs) {
  std::optional<int> most;
  for (const Run& run : runs) most = std::max(most, PerNode(run));
  return most;
}

std::vector<Sample> SamplesOf(const std::vector<Run>& runs, int gpus_per_node) {
  std::map<std::tuple<Op, int, int, int>, std::vector<const Run*>> by_shape;
  for (const Run& run : runs) {
    const collective::Group group = GroupOf(run, gpus_per_node);
    by_shape[{run.candidates.front(), group.ranks, group.stride, group.per_node}].push_back(&run);
  }
  std::vector<Sample> samples;
  samples.reserve(by_shape.size());
  for (const auto& [shape, alike] : by_shape) samples.push_back(Pooled(alike, gpus_per_node));
  return samples;
}

std::vector<fit::Sweep> SweepsOf(const std::vector<Sample>& samples) {
  std::vector<fit::Sweep> sweeps;
  for (const Sample& sample : samples) {
    fit::Sweep& sweep = sweeps.emplace_back(fit::Sweep{sample.op, sample.group});
    for (const Point& point : sample.curve) sweep.rows.push_back({point.size, point.time});
  }
  return sweeps;
}

}  // namespace podplan::diagnose
