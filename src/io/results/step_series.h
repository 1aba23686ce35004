// The steps of one training run, summarised in bounded memory however long its log is.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "diagnose/explain/measurements.h"

namespace podplan::io {

class StepSeries {
 public:
  struct Step {
    double number = 0;
    // Its time or, where the log gives only a rate, the time of one token on one GPU.
    double seconds = 0;
    std::optional<double> clock;  // When it was logged, in seconds.
  };

  // Every rank may log a step, so one that is not past the last is ignored.
  bool IsNew(double number) const { return count_ == 0 || number > last_.number; }

  // Whether `step` is rather the first of another run: it goes back to the start, and is no copy of what stood there.
  bool Restarts(const Step& step) const;

  void Add(const Step& step);

  bool empty() const { return count_ == 0; }

  // Sets `step`, `mean_over_median`, `steps` and `series`. The first step is left out unless there is no other.
  explain::TrainingMeasurement Summary() const;

 private:
  double MeanOverMedian(double median) const;

  std::int64_t count_ = 0;
  double total_ = 0;
  std::vector<Step> opening_;  // The first few, among which the warm-up ends.
  Step last_;
  std::vector<Step> kept_;  // Every `stride_`th after the first.
  std::int64_t stride_ = 1;
};

}  // namespace podplan::io
