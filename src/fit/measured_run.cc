#include "fit/measured_run.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>

#include <algorithm>

namespace podplan::fit {

Predictions Predict(const std::vector<MeasuredRun>& runs, const evidence::Constants& constants) {
  constexpr std::size_t kWorthAThread = 64;
  Predictions predictions(runs.size());
  const auto predict = [&](const tbb::blocked_range<std::size_t>& some) {
    for (std::size_t run = some.begin(); run < some.end(); ++run) predictions[run] = runs[run].predict(constants);
  };
  const tbb::blocked_range<std::size_t> all(0, runs.size(), kWorthAThread);
  all.is_divisible() ? tbb::parallel_for(all, predict) : predict(all);
  return predictions;
}

bool Counts(const MeasuredRun& run) {
  return std::ranges::any_of(run.figures, [](const Figure& figure) { return figure.weight > 0; });
}

}  // namespace podplan::fit
