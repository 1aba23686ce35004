#include "fit/record.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "base/statistics.h"

namespace podplan::fit {
namespace {

using evidence::Ranges;
using evidence::Spread;

constexpr int kNoFold = -1;
// A kind gets a range of its own, and the growth is measured, only from this many groups of runs.
constexpr std::size_t kFewestGroups = 4;
constexpr double kWideningStep = 0.02;
constexpr double kMostWidening = 3;
// Runs that lay outside by the chance of the deal are nearer than most of what users ask, so some growth always stays.
constexpr double kLeastGrowth = 0.3;
constexpr double kGrowthStep = 0.1;
constexpr double kMostGrowth = 3;

// One figure, as predicted without its fold.
struct Miss {
  const MeasuredRun* run = nullptr;
  int fold = 0;
  double ratio = 1;     // Measured over predicted.
  double distance = 0;  // From the envelope of the other folds.
};

evidence::Envelope EnvelopeWithout(int fold, const std::vector<MeasuredRun>& runs, const LeftOut& left_out) {
  evidence::Envelope envelope;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    if (left_out.fold[run] != fold && Counts(runs[run])) envelope.Add(runs[run].situation);
  }
  return envelope;
}

std::size_t GroupsIn(const std::vector<Miss>& misses) {
  std::set<std::string_view> groups;
  for (const Miss& miss : misses) groups.insert(miss.run->group);
  return groups.size();
}

// The 10th and 90th percentiles for each kind, stretched if need be to include the prediction itself.
Ranges PercentilesWithout(int fold, const std::vector<Miss>& misses) {
  std::map<std::string, std::vector<Miss>> by_kind;
  for (const Miss& miss : misses) {
    if (miss.fold == fold) continue;
    by_kind[""].push_back(miss);
    for (std::string kind = miss.run->situation.kind; !kind.empty(); kind = evidence::WiderKind(kind)) {
      by_kind[kind].push_back(miss);
    }
  }
  Ranges ranges{.by_kind = {{"", Spread()}}};
  for (const auto& [kind, own] : by_kind) {
    if (!kind.empty() && GroupsIn(own) < kFewestGroups) continue;
    std::vector<double> ratios;
    for (const Miss& miss : own) ratios.push_back(miss.ratio);
    ranges.by_kind[kind] = {std::min(1.0, Percentile(ratios, (1 - kCoverage) / 2)),
                            std::max(1.0, Percentile(ratios, (1 + kCoverage) / 2))};
  }
  return ranges;
}

// The ranges of one figure, with and without each fold.
class FigureRanges {
 public:
  explicit FigureRanges(const std::vector<Miss>& misses) {
    std::vector<Miss> inside, outside;
    for (const Miss& miss : misses) (miss.distance == 0 ? inside : outside).push_back(miss);
    if (GroupsIn(inside) < kFewestGroups) inside = misses;
    without_[kNoFold] = PercentilesWithout(kNoFold, inside);
    for (const Miss& miss : misses) {
      if (!without_.contains(miss.fold)) without_[miss.fold] = PercentilesWithout(miss.fold, inside);
    }
    while (widening_ < kMostWidening && !Covers(inside)) widening_ += kWideningStep;
    if (GroupsIn(outside) < kFewestGroups) return;
    for (SetGrowth(kLeastGrowth); growth() < kMostGrowth && !Covers(outside);) SetGrowth(growth() + kGrowthStep);
  }

  bool Holds(const Miss& miss) const {
    const Spread range = Widened(without_.at(miss.fold).At(miss.run->situation.kind, miss.distance), widening_);
    return range.low <= miss.ratio && miss.ratio <= range.high;
  }

  Ranges Stored() const {
    Ranges ranges{.growth = Rounded(growth())};
    for (const auto& [kind, percentiles] : without_.at(kNoFold).by_kind) {
      const Spread range = Widened(percentiles, widening_);
      ranges.by_kind[kind] = {Rounded(range.low), Rounded(range.high)};
    }
    return ranges;
  }

 private:
  double growth() const { return without_.at(kNoFold).growth; }
  void SetGrowth(double growth) {
    for (auto& [fold, ranges] : without_) ranges.growth = growth;
  }

  bool Covers(const std::vector<Miss>& misses) const {
    const auto held = std::ranges::count_if(misses, [&](const Miss& miss) { return Holds(miss); });
    return static_cast<double>(held) >= kCoverage * static_cast<double>(misses.size());
  }

  std::map<int, Ranges> without_;
  double widening_ = 1;
};

}  // namespace

CheckedRecord RecordOf(const std::vector<MeasuredRun>& runs, const LeftOut& left_out) {
  CheckedRecord checked{.record = {EnvelopeWithout(kNoFold, runs, left_out)}};
  std::map<int, evidence::Envelope> envelopes;
  std::vector<std::vector<Miss>> by_run;
  std::map<std::string, std::vector<Miss>> by_figure;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const MeasuredRun& run = runs[index];
    const int fold = left_out.fold[index];
    if (!envelopes.contains(fold)) envelopes[fold] = EnvelopeWithout(fold, runs, left_out);
    const double distance = Distance(GapsOf(run.situation, envelopes[fold]));
    checked.extrapolated.push_back(distance > 0);
    std::vector<Miss>& own = by_run.emplace_back();
    for (const Figure& figure : run.figures) {
      own.push_back({&run, fold, figure.measured / left_out.predicted[index][own.size()], distance});
      by_figure[figure.name].push_back(own.back());
    }
  }

  std::map<std::string, FigureRanges> ranges;
  for (const auto& [figure, misses] : by_figure) {
    checked.record.ranges[figure] = ranges.emplace(figure, misses).first->second.Stored();
  }
  for (const std::vector<Miss>& own : by_run) {
    std::vector<bool>& held = checked.held.emplace_back();
    for (const Miss& miss : own) held.push_back(ranges.at(miss.run->figures[held.size()].name).Holds(miss));
  }
  return checked;
}

}  // namespace podplan::fit
