#include "io/results/step_series.h"

#include <algorithm>
#include <cmath>

#include "base/statistics.h"

namespace podplan::io {
namespace {

constexpr std::size_t kOpeningSteps = 20;
constexpr std::size_t kMostKeptSteps = 1 << 15;
constexpr std::size_t kMostChartedSteps = 400;
constexpr double kStillWarming = 1.1;  // Times the median.
constexpr std::int64_t kFewestForAMean = 5;
constexpr double kRanksAgreeWithin = 0.02;

}  // namespace

bool StepSeries::Restarts(const Step& step) const {
  return count_ >= kFewestForAMean && step.number <= opening_[0].number &&
         std::abs(step.seconds / opening_[0].seconds - 1) > kRanksAgreeWithin;
}

void StepSeries::Add(const Step& step) {
  if (!IsNew(step.number)) return;
  if (opening_.size() < kOpeningSteps) opening_.push_back(step);
  if (count_ > 0 && count_ % stride_ == 0) kept_.push_back(step);
  if (kept_.size() == kMostKeptSteps) {
    for (std::size_t index = 0; index < kMostKeptSteps / 2; ++index) kept_[index] = kept_[2 * index + 1];
    kept_.resize(kMostKeptSteps / 2);
    stride_ *= 2;
  }
  ++count_;
  total_ += step.seconds;
  last_ = step;
}

double StepSeries::MeanOverMedian(double median) const {
  std::size_t warming = 1;
  while (warming < opening_.size() && opening_[warming].seconds > kStillWarming * median) ++warming;
  const auto steady = count_ - static_cast<std::int64_t>(warming);
  if (steady < kFewestForAMean) return 1;
  double total = total_;
  for (std::size_t index = 0; index < warming; ++index) total -= opening_[index].seconds;
  const double logged = total / static_cast<double>(steady) / median;
  const Step& before = opening_[warming - 1];
  if (!before.clock || !last_.clock) return logged;
  return std::max(logged, (*last_.clock - *before.clock) / (last_.number - before.number) / median);
}

explain::TrainingMeasurement StepSeries::Summary() const {
  const std::vector<Step>& steps = kept_.empty() ? opening_ : kept_;
  explain::TrainingMeasurement summary{.steps = static_cast<double>(std::max<std::int64_t>(1, count_ - 1))};
  std::vector<double> times;
  const std::size_t every = 1 + steps.size() / kMostChartedSteps;
  for (const Step& step : steps) {
    if (times.size() % every == 0) summary.series.push_back({step.number, step.seconds});
    times.push_back(step.seconds);
  }
  summary.step = Seconds(Median(times));
  summary.mean_over_median = MeanOverMedian(summary.step->value());
  return summary;
}

}  // namespace podplan::io
