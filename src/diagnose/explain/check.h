// A measured figure beside its prediction.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "base/names.h"
#include "evidence/basis.h"

namespace podplan::explain {

enum class Metric { kTpot, kTtft, kThroughput, kStep, kMeanStep, kMemory };
inline constexpr EnumNames<Metric, 6> kMetrics{
    "figure", {"tpot_s", "ttft_s", "tokens_per_s", "step_s", "mean_step_s", "memory_bytes"}};

// In SI base units; empty where a figure does not apply, or was not measured.
class Figures {
 public:
  std::optional<double>& operator[](Metric metric) { return values_[static_cast<std::size_t>(metric)]; }
  const std::optional<double>& operator[](Metric metric) const { return values_[static_cast<std::size_t>(metric)]; }

 private:
  std::array<std::optional<double>, kMetrics.names.size()> values_;
};

enum class Pace { kFaster, kExpected, kSlower };
inline constexpr EnumNames<Pace, 3> kPaces{"verdict", {"faster", "as_expected", "slower"}};

struct Check {
  Metric metric = Metric::kTpot;
  double measured = 0;
  double predicted = 0;
  evidence::Spread spread;  // Of measured over predicted.

  // Memory helps to tell causes apart, but makes no run slow.
  bool decides() const { return metric != Metric::kMemory; }

  // Above 1 is slower than predicted, for a rate as for a time.
  double slowdown() const;
  evidence::Spread slowdown_range() const;

  // The slowdown in units of its range, on a logarithmic scale: 1 at the slow end, and -1 at the fast end.
  double Excess() const;

  Pace pace() const;
};

// Slower if any figure is, and otherwise faster if any is.
Pace PaceOf(const std::vector<Check>& checks);

// The check that shows that pace best. There is at least one.
const Check& Telling(const std::vector<Check>& checks);

// For each metric, the geometric means over the runs that have it.
std::vector<Check> Pooled(const std::vector<std::vector<Check>>& runs);

// The logarithm of how likely the measurements are under their predictions, up to a constant.
double LogLikelihood(const std::vector<std::vector<Check>>& runs);

}  // namespace podplan::explain
