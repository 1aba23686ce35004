#include "diagnose/nccl/log_findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <tuple>

#include "base/format.h"

namespace podplan::diagnose {
namespace {

using collective::Op;

constexpr double kDipShare = 0.75;
constexpr double kCollapseShare = 1.0 / 3;
constexpr std::size_t kMostRowsCited = 3;

// A row's rate by its faster half, so that only what both halves show counts as slow; and by its slower half.
Bandwidth AtBest(const Point& point) {
  return point.size / std::min(point.time, point.in_place_time.value_or(point.time));
}
Bandwidth AtWorst(const Point& point) {
  return point.size / std::max(point.time, point.in_place_time.value_or(point.time));
}

// The deepest fall of busbw from what a smaller size reached. Small rows are left out: their steps are protocols.
std::optional<Finding> Dip(const Run& run, const std::vector<Point>& curve) {
  const Point* peak = nullptr;
  const Point* before = nullptr;
  const Point* bottom = nullptr;
  double depth = kDipShare;
  for (const Point& point : curve) {
    if (point.size < KiB(256)) continue;
    if (peak == nullptr || AtWorst(point) > AtWorst(*peak)) peak = &point;
    if (const double share = AtBest(point) / AtWorst(*peak); share < depth) {
      std::tie(depth, before, bottom) = std::tuple(share, peak, &point);
    }
  }
  if (bottom == nullptr) return std::nullopt;
  const auto* end = curve.data() + curve.size();
  const auto* after =
      std::find_if(bottom, end, [&](const Point& point) { return AtBest(point) >= AtWorst(*before) * 0.9; });
  Finding finding{
      .code = after != end ? "dip" : "late_drop",
      .summary = fmt::format("busbw falls by {} between {} and {}{}", FormatPercent(1 - depth), Format(before->size),
                             Format(bottom->size),
                             after != end ? ", then recovers. Many healthy runs do that." : ", and does not recover."),
      .evidence = {RowEvidence(run, *before), RowEvidence(run, *bottom)},
      .size = bottom->size,
      .symptom = "dip"};
  if (after != end) finding.evidence.push_back(RowEvidence(run, *after));
  // One bad row at the end may be a dip that had no room to recover.
  const auto collapsed = [&](const Point& point) { return AtBest(point) < AtWorst(*before) * kCollapseShare; };
  if (end - before > 3 && std::all_of(end - 3, end, collapsed)) {
    finding.verdict = Verdict::kDegraded;
    finding.symptom = "collapse";
  }
  return finding;
}

std::optional<Finding> Spikes(const Run& run) {
  Finding finding{.code = "spike"};
  double count = 0;
  for (const Point& point : SpikesOf(run)) {
    if (++count > kMostRowsCited) continue;
    finding.evidence.push_back({point.line, fmt::format("{} took {} out of place and {} in place", Format(point.size),
                                                        Format(point.time), Format(*point.in_place_time))});
    if (!finding.size) finding.size = point.size;
  }
  if (count == 0) return std::nullopt;
  finding.summary = fmt::format("{} slow in one half only. That is noise, so the other half was used.",
                                Counted(count, "row is", "rows are"));
  return finding;
}

// Dips, spikes, and a sweep that ends too soon.
std::vector<Finding> CurveFindings(const Run& run) {
  const std::vector<Point> curve = SteadyCurve(run);
  const Profile profile = ProfileOf(run, curve);
  std::vector<Finding> findings;
  if (auto dip = Dip(run, curve)) findings.push_back(std::move(*dip));
  if (auto spikes = Spikes(run)) findings.push_back(std::move(*spikes));
  if (!profile.levelled && curve.back().size < GiB(4)) {
    findings.push_back(
        {.code = "short_sweep",
         .summary = fmt::format("The sweep ends at {}, before busbw is seen to level off, so it does not "
                                "show what the links can do. Sweep further, with -e 8G -f 2.",
                                Format(curve.back().size)),
         .evidence = {RowEvidence(run, curve.back())},
         .command = RerunCommand(run)});
  }
  return findings;
}

}  // namespace

std::vector<Finding> LogFindings(const Run& run) {
  std::vector<Finding> findings = Failures(run);
  const auto add = [&](std::vector<Finding> more) { std::ranges::move(more, std::back_inserter(findings)); };
  if (run.clues[Clue::kBelowMinimum]) {
    findings.push_back({.code = "below_minimum",
                        .verdict = Verdict::kDegraded,
                        .summary = "The average busbw is below the minimum that NCCL_TESTS_MIN_BW set for this run.",
                        .evidence = Seen(run, {Clue::kBelowMinimum}),
                        .advice = "The average depends on the sizes swept: check that the minimum was set for these."});
  }
  if (const Sighting& unread = run.clues[Clue::kUnreadRow]; unread && !run.clues[Clue::kSecondCopy]) {
    findings.push_back({.code = "unread_rows",
                        .summary = fmt::format("{} left out: the time is missing, or disagrees with size and algbw.",
                                               Counted(static_cast<double>(unread.count), "row was", "rows were")),
                        .evidence = {unread}});
  }
  if (run.clues[Clue::kRowsDisagree] && !run.clues[Clue::kSecondCopy]) {
    findings.push_back({.code = "rows_disagree",
                        .verdict = Verdict::kUnknown,
                        .summary = "The rows contradict each other: they are not all from one run, or were edited.",
                        .evidence = Seen(run, {Clue::kRowsDisagree}),
                        .advice = "Give the log as the test printed it."});
  }
  add(TransportFindings(run));
  if (!WhyVoid(run)) add(CurveFindings(run));
  SortWorstFirst(findings);
  return findings;
}

std::vector<Finding> Surprises(const Run& run, const Profile& profile, const hardware::System* system) {
  std::vector<Finding> findings;
  const bool nvlink_between_nodes = system != nullptr ? system->ScaleUpGpus() > system->gpus_per_node
                                                      : run.clues[Clue::kViaMultiNodeNvlink] || run.family.linked_hosts;
  const bool shared_nodes = run.ranks > run.nodes && run.groups == 1 && !nvlink_between_nodes;
  if (run.op() == Op::kAllReduce && shared_nodes && !run.OnlyRings() &&
      (run.nodes ? run.nodes == 2 : run.ranks == 16)) {
    findings.push_back(
        {.code = "two_nodes",
         .summary = fmt::format("{}, tree algorithms put half as much on the network as busbw credits. It "
                                "can exceed the NICs' total, and will be lower on more nodes.",
                                run.nodes ? "On exactly two nodes" : "If this is two nodes of 8 GPUs")});
  }
  if (run.op() == Op::kAllToAll && shared_nodes && profile.node_rate) {
    findings.push_back({.code = "nic_bound",
                        .summary = fmt::format(
                            "Between nodes, all_to_all is bound by each GPU's share of the NICs, not by their total: "
                            "each GPU sent {} off its node. busbw is higher, since it credits what stays inside.",
                            Format(*profile.node_rate * *run.nodes / *run.ranks))});
  }
  if (run.average_busbw && *run.average_busbw < profile.plateau * 0.6) {
    findings.push_back(
        {.code = "low_average",
         .summary = fmt::format("The footer's average of {} counts the tiny sizes too; judge by the plateau.",
                                Format(*run.average_busbw))});
  }
  return findings;
}

}  // namespace podplan::diagnose
