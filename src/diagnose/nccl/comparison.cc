#include "diagnose/nccl/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/format.h"
#include "diagnose/nccl/profile.h"
#include "diagnose/nccl/shortfall.h"

namespace podplan::diagnose {
namespace {

using evidence::Basis;

constexpr Bytes kSmall = KiB(256);
constexpr Bytes kMedium = MiB(64);
constexpr Bytes kLarge = MiB(256);
constexpr Bytes kLeastTelling = MiB(4);

// Slowdowns that count as a fault. Repeats on good hardware agree within a few percent at the plateau, and one NIC of
// eight costs 1.14. Healthy public logs are at most 1.15 times slower there than their calibrated presets. Latency
// depends far more on software.
struct Margins {
  double plateau;
  double ramp;  // On the part of a time that is not spent streaming at the full rate.
  double notable_latency;
  double latency;
};
constexpr Margins kAgainstRuns{1.12, 1.5, 1.5, 2};
constexpr Margins kAgainstModel{1.25, 2, 3, 20};
// Where no measurement backs the model, a run between the usual margin and this one gets no verdict.
constexpr double kExtrapolatedPlateau = 1.6;
// A sweep that ends early has a wide margin, within which it gets no verdict from this slowdown on.
constexpr double kTooSlowToPass = 1.5;
// No healthy public log is this much slower than its calibrated preset.
constexpr double kWorthANote = 1.18;
// A run counts as a ring if its time is within this factor of a ring's.
constexpr double kRingLike = 1.12;

const Margins& MarginsFor(const Expectation& expectation) {
  return expectation.system == nullptr ? kAgainstRuns : kAgainstModel;
}

// The slowdown from which a row of this size is slow, given the margin for its streaming part.
double MarginAt(Bytes size, const Expectation& expectation, double plateau) {
  if (expectation.system == nullptr) return MarginAgainstRuns(size);
  if (size < kLeastTelling) return kAgainstModel.latency;
  constexpr Bytes kEndless = GiB(1024);
  const double streaming = std::min(1.0, *expectation.time(kEndless) * (size / kEndless) / *expectation.time(size));
  return plateau * streaming + kAgainstModel.ramp * (1 - streaming);
}

// Whether most of the largest rows are slow, each by its own margin. `delay` is what a high latency floor adds to every
// row, which is no lack of bandwidth.
bool MostlySlow(const Comparison& comparison, Seconds delay, double plateau) {
  const auto slow = std::ranges::count_if(comparison.top_rows, [&](const Point& row) {
    const Expectation& expectation = comparison.expectation;
    return row.time - delay >= *expectation.time(row.size) * MarginAt(row.size, expectation, plateau);
  });
  return 2 * slow > std::ssize(comparison.top_rows);
}

double FirmPlateauMargin(const Expectation& expectation) {
  return expectation.basis == Basis::kExtrapolated ? kExtrapolatedPlateau : kAgainstModel.plateau;
}

// Whether the run has the speed of a ring, where the model expects something faster.
bool RingLike(const Comparison& comparison) {
  if (comparison.expectation.system == nullptr) return false;
  const Range& top = comparison.top;
  const Seconds ring = comparison.expectation.ring_time(top.measured.size);
  return ring > top.expected * kRingLike && top.measured.time < ring * kRingLike &&
         top.measured.time > ring / kRingLike;
}

// Whether the log says that NCCL could not reduce in the switches, which came to jobs of several nodes in 2.18.
bool LacksNvls(const Run& run) {
  return run.clues[Clue::kNvlsOff] || run.clues.IsSet("NCCL_NVLS_ENABLE=0") || run.clues.IsSet("NCCL_ALGO") ||
         run.NcclBefore(VersionCode("2.18"));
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
      .size = range.measured.size,
      .symptom = "latency"};
}

std::optional<Finding> Throughput(const Run& run, const Comparison& comparison) {
  constexpr double kImplausible = 0.5;
  const Expectation& expectation = comparison.expectation;
  const Range& top = comparison.top;
  if (top.to <= kSmall) return std::nullopt;
  const Range& first = comparison.ranges.front();
  const Seconds delay = first.to <= kSmall ? std::max(Seconds(0), first.measured.time - first.expected) : Seconds(0);
  const std::string gap =
      fmt::format("{} at {}, {} of the {} expected from {}", Format(run.Busbw(top.measured.size, top.measured.time)),
                  Format(top.measured.size), FormatPercent(1 / top.slowdown()),
                  Format(run.Busbw(top.measured.size, top.expected)), expectation.name);
  Finding finding{.evidence = {GapEvidence(run, top)}, .size = top.measured.size};
  const bool lagging = top.to > kMedium && top.measured.time - delay >= top.expected * kAgainstRuns.plateau;
  const bool slow = MostlySlow(comparison, delay, kAgainstModel.plateau);
  const bool may_be_rings = RingLike(comparison) && (LacksNvls(run) || !run.clues[Clue::kNvlsOn]);
  // Where the switches never reduce, NCCL still has its tree, and so a ring's speed needs another reason.
  const bool lost_nvls = may_be_rings && LacksNvls(run) && expectation.system->levels.front().switch_reduction;
  // A gap too small to judge by is a fault all the same when the log shows its cause.
  if ((MostlySlow(comparison, delay, FirmPlateauMargin(expectation)) && !may_be_rings) ||
      (lagging && LacksNics(run, expectation))) {
    finding.code = "low_bandwidth";
    finding.verdict = Verdict::kDegraded;
    finding.summary = fmt::format("Bandwidth is low: busbw is {}.", gap);
    ExplainShortfall(run, comparison, finding);
  } else if (slow && may_be_rings && !lost_nvls && CrossesNetwork(run, expectation.system)) {
    finding.code = "ambiguous_algorithm";
    finding.verdict = Verdict::kUnknown;
    finding.summary = fmt::format("busbw is {}. That is right if NCCL ran a ring, and a fault if not.", gap);
    finding.advice = "On a ring, any shortfall is the links' own. Give podplan what this command prints.";
    finding.command = RerunCommand(run, "NCCL_ALGO=Ring");
  } else if (slow && !may_be_rings) {
    finding.code = "below_expected";
    finding.verdict = Verdict::kUnknown;
    finding.summary = fmt::format("busbw is {}. That suggests a fault, but no measurement backs the model here.", gap);
    ExplainShortfall(run, comparison, finding);
  } else if (!slow && top.to >= kLeastTelling && top.slowdown() >= kTooSlowToPass) {
    finding.code = "below_expected";
    finding.verdict = Verdict::kUnknown;
    finding.summary = fmt::format("busbw is {}. At so small a size, software or a fault could do that.", gap);
    finding.advice = "Run larger sizes.";
    finding.command = RerunCommand(run);
  } else if (lagging && top.slowdown() > std::min(expectation.spreads.large.high, kWorthANote)) {
    finding.code = "below_expected";
    finding.summary = fmt::format("busbw is {}. Healthy systems differ by that much, but so would a mild fault.", gap);
    ExplainLag(run, comparison, RingLike(comparison), finding);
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
  if (!RingLike(comparison) && !(run.clues[Clue::kNvlsOff] && run.ranks > 4)) return std::nullopt;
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
  Comparison comparison{.expectation = expectation, .top_rows = TopOf(covered)};
  comparison.top = RangeOf("top", comparison.top_rows, expectation);
  comparison.margin = MarginAt(comparison.top.measured.size, expectation, FirmPlateauMargin(expectation));
  auto first = covered.begin();
  for (const auto& [name, limit] : {std::pair("small", kSmall), {"medium", kMedium}, {"large", covered.back().size}}) {
    const auto end = std::ranges::upper_bound(first, covered.end(), limit, {}, &Point::size);
    if (end != first) comparison.ranges.push_back(RangeOf(name, {first, end}, expectation));
    first = end;
  }
  return comparison;
}

double MarginAgainstRuns(Bytes size) {
  // It narrows steadily over the sizes at which bandwidth takes over from latency.
  const double across = std::clamp(std::log(size / kLeastTelling) / std::log(kLarge / kLeastTelling), 0.0, 1.0);
  return size <= kSmall ? kAgainstRuns.latency : std::lerp(kAgainstRuns.ramp, kAgainstRuns.plateau, across);
}

bool IsAboutSpeed(const Finding& finding) {
  constexpr std::string_view kCodes[] = {"low_bandwidth",       "below_expected", "above_expected",
                                         "ambiguous_algorithm", "ambiguous_test", "latency_only"};
  return std::ranges::count(kCodes, finding.code) > 0;
}

std::vector<Finding> ComparisonFindings(const Run& run, const Comparison& comparison) {
  std::vector<Finding> findings;
  auto reduction = SwitchReduction(run, comparison);
  auto throughput = Throughput(run, comparison);
  const bool starved = throughput && throughput->fault();
  if (throughput && (!throughput->note() || !reduction)) findings.push_back(std::move(*throughput));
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
