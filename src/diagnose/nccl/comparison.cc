#include "diagnose/nccl/comparison.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/format.h"
#include "diagnose/nccl/profile.h"
#include "diagnose/nccl/shortfall.h"

namespace podplan::diagnose {
namespace {

using evidence::Basis;

constexpr Bytes kSmall = KiB(256);
constexpr Bytes kMedium = MiB(64);
constexpr Bytes kLeastTelling = MiB(4);

// Slowdowns that count as a fault. Repeats on good hardware agree within a few percent at the plateau. A model must
// also allow for NCCL's version and settings, which move the plateau by up to 1.3 (ring against NVLS), while the
// mildest faults on record cost 1.55 (a routing collision) and 1.8 (PCIe ACS). Latency depends far more on software.
struct Margins {
  double plateau;
  double ramp;  // For a sweep that ends before bandwidth dominates.
  double notable_latency;
  double latency;
};
constexpr Margins kAgainstRuns{1.2, 1.5, 1.5, 2};
constexpr Margins kAgainstModel{1.45, 2, 3, 20};
constexpr double kWidestPlateauMargin = 1.75;

const Margins& MarginsFor(const Expectation& expectation) {
  return expectation.system == nullptr ? kAgainstRuns : kAgainstModel;
}

double MarginAt(const Range& top, const Expectation& expectation) {
  if (expectation.system == nullptr) return MarginAgainstRuns(top.to);
  if (top.to < kLeastTelling) return kAgainstModel.latency;
  if (top.to <= kMedium * 4) return std::max(kAgainstModel.ramp, expectation.spread.high);
  // A site may run only rings, and be healthy at their speed.
  const double as_ring = expectation.ring_time(top.measured.size) / top.expected * kAgainstRuns.plateau;
  return std::clamp(std::max(expectation.spread.high, as_ring), kAgainstModel.plateau, kWidestPlateauMargin);
}

// `points` is not empty, and the expectation covers it.
Range RangeOf(std::string_view name, const std::vector<Point>& points, const Expectation& expectation) {
  std::vector<Range> rows;
  rows.reserve(points.size());
  for (const Point& point : points) {
    rows.push_back({name, points.front().size, points.back().size, point, *expectation.time(point.size)});
  }
  std::ranges::stable_sort(rows, {}, &Range::slowdown);
  return rows[(rows.size() - 1) / 2];
}

Evidence GapEvidence(const Run& run, const Range& range) {
  Evidence evidence = RowEvidence(run, range.measured);
  evidence.text += ", against " + Format(range.expected) + " expected";
  return evidence;
}

std::optional<Finding> Latency(const Run& run, const Comparison& comparison, const Range& range) {
  const Margins& margins = MarginsFor(comparison.expectation);
  if (range.slowdown() < margins.notable_latency) return std::nullopt;
  return Finding{
      .code = "high_latency",
      .verdict = range.slowdown() >= margins.latency ? Verdict::kDegraded : Verdict::kHealthy,
      .summary = fmt::format("Messages from {} to {} take {:.1f} times as long as expected from {}.",
                             Format(range.from), Format(range.to), range.slowdown(), comparison.expectation.name),
      .evidence = {GapEvidence(run, range)},
      .causes = {"NCCL_PROTO, NCCL_ALGO or the network plugin rules out the low-latency choices.",
                 "Ranks are not bound to CPU cores near their GPUs, or share cores with other work.",
                 "The nodes are far apart in the network, or it is congested."},
      .advice = "See what NCCL picks at each size.",
      .command = RerunCommand(run, "NCCL_DEBUG_SUBSYS=INIT,ENV,TUNING"),
      .size = range.measured.size};
}

std::optional<Finding> Throughput(const Run& run, const Comparison& comparison) {
  constexpr double kImplausible = 0.5;
  const Expectation& expectation = comparison.expectation;
  const Range& top = comparison.top;
  if (top.to <= kSmall) return std::nullopt;
  // What a high latency floor adds to every row is no lack of bandwidth.
  const Range& first = comparison.ranges.front();
  const Seconds delay = first.to <= kSmall ? std::max(Seconds(0), first.measured.time - first.expected) : Seconds(0);
  const double slowdown = (top.measured.time - delay) / top.expected;
  const std::string gap =
      fmt::format("{} at {}, {} of the {} expected from {}", Format(run.Busbw(top.measured.size, top.measured.time)),
                  Format(top.measured.size), FormatPercent(1 / top.slowdown()),
                  Format(run.Busbw(top.measured.size, top.expected)), expectation.name);
  Finding finding{.evidence = {GapEvidence(run, top)}, .size = top.measured.size};
  const bool lagging = top.to > kMedium && slowdown >= std::clamp(expectation.spread.high, 1.15, 1.25);
  // A gap too small to judge by is a fault all the same when the log shows its cause.
  if (slowdown >= comparison.margin || (lagging && LacksNics(run, expectation.system))) {
    finding.code = "low_bandwidth";
    finding.verdict = Verdict::kDegraded;
    finding.summary = fmt::format("Bandwidth is low: busbw is {}.", gap);
    ExplainShortfall(run, comparison, finding);
  } else if (lagging) {
    finding.code = "below_expected";
    finding.summary = fmt::format("busbw is {}. Healthy systems differ by that much, but so would a mild fault.", gap);
    ExplainLag(run, comparison, finding);
  } else if (top.to > kMedium && top.slowdown() < kImplausible) {
    finding.code = "above_expected";
    const bool firm = expectation.system != nullptr && expectation.basis <= Basis::kCalibrated;
    finding.verdict = firm ? Verdict::kUnknown : Verdict::kHealthy;
    finding.summary = fmt::format("busbw is {}. A reference so far below the run says little about it.", gap);
  } else {
    return std::nullopt;
  }
  return finding;
}

// What reduction in the NVLink switches does to an all-reduce that stays among them, by its presence or its absence.
std::optional<Finding> SwitchReduction(const Run& run, const Comparison& comparison) {
  const hardware::System* system = comparison.expectation.system;
  if (system == nullptr || !system->levels.front().switch_reduction || run.op() != collective::Op::kAllReduce ||
      run.ranks > system->ScaleUpGpus() || comparison.top.to <= kMedium) {
    return std::nullopt;
  }
  const Range& top = comparison.top;
  const Bandwidth link = system->levels.front().bandwidth;
  const Bandwidth busbw = run.Busbw(top.measured.size, top.measured.time);
  if (busbw > link) {
    return Finding{.code = "switch_reduction",
                   .summary = fmt::format("busbw is above the links' {} because the switches do the sums (NVLS): a GPU "
                                          "sends about half of what busbw credits.",
                                          Format(link))};
  }
  // A ring gets about 80% of the links' rate.
  const bool ring_like = busbw > link * 0.7 && busbw < link * 0.87 && top.slowdown() > 1.15;
  if (!ring_like && !(run.clues[Clue::kNvlsOff] && run.ranks > 4)) return std::nullopt;
  return Finding{
      .code = "nvls_off",
      .summary =
          "Reduction in the NVLink switches (NVLS) seems to be off, which costs large all-reduces about "
          "a quarter of their speed.",
      .evidence = run.clues[Clue::kNvlsOff] ? Seen(run, {Clue::kNvlsOff}) : std::vector{GapEvidence(run, top)},
      .causes = {"NCCL_NVLS_ENABLE=0, or NCCL_ALGO leaves it out.",
                 "NCCL is older than 2.17, or the driver or a virtual machine offers no multicast."},
      .advice = "Look for \"nvls channels\" in the output.",
      .command = RerunCommand(run)};
}

}  // namespace

Comparison Compare(const std::vector<Point>& curve, const Expectation& expectation) {
  std::vector<Point> covered = curve;
  std::erase_if(covered, [&](const Point& point) { return !expectation.time(point.size); });
  Comparison comparison{expectation, {}, RangeOf("top", TopOf(covered), expectation)};
  comparison.margin = MarginAt(comparison.top, expectation);
  auto first = covered.begin();
  for (const auto& [name, limit] : {std::pair("small", kSmall), {"medium", kMedium}, {"large", covered.back().size}}) {
    const auto end = std::ranges::upper_bound(first, covered.end(), limit, {}, &Point::size);
    if (end != first) comparison.ranges.push_back(RangeOf(name, {first, end}, expectation));
    first = end;
  }
  return comparison;
}

double MarginAgainstRuns(Bytes size) {
  return size <= kSmall ? kAgainstRuns.latency : size <= kMedium ? kAgainstRuns.ramp : kAgainstRuns.plateau;
}

std::vector<Finding> ComparisonFindings(const Run& run, const Comparison& comparison) {
  std::vector<Finding> findings;
  auto reduction = SwitchReduction(run, comparison);
  auto throughput = Throughput(run, comparison);
  const bool starved = throughput && throughput->fault();
  if (throughput && (starved || !reduction)) findings.push_back(std::move(*throughput));
  if (reduction) findings.push_back(std::move(*reduction));
  if (comparison.expectation.system != nullptr && comparison.top.to < kLeastTelling) {
    findings.push_back(
        {.code = "latency_only",
         .verdict = Verdict::kUnknown,
         .summary =
             fmt::format("The sizes end at {}, where software sets the time: that cannot show the links to be healthy.",
                         Format(comparison.top.to)),
         .advice = "Sweep further, or compare with a --baseline.",
         .command = RerunCommand(run)});
  }
  // Low bandwidth explains slow medium sizes, and its cause is the likeliest one of slow small ones.
  const Range* slowest = nullptr;
  for (const Range& range : comparison.ranges) {
    if (range.to > (starved ? kSmall : kMedium)) break;
    if (slowest == nullptr || range.slowdown() > slowest->slowdown()) slowest = &range;
  }
  if (auto latency = slowest == nullptr ? std::nullopt : Latency(run, comparison, *slowest)) {
    if (starved) latency = Finding{.code = latency->code, .summary = latency->summary, .evidence = latency->evidence};
    findings.push_back(std::move(*latency));
  }
  return findings;
}

}  // namespace podplan::diagnose
