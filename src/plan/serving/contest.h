// The layouts of one replica compete for a place in a ranking.
#pragma once

#include <cstdint>
#include <optional>

#include "plan/serving/layout.h"
#include "plan/serving/plan.h"

namespace podplan::plan {

// Whether `score` is at least `bar`, but for rounding.
inline bool Reaches(double score, double bar) { return score >= bar * (1 - 1e-9); }

// Between equal scores the quicker plan wins, and then the smaller.
bool BetterPlan(const ServingPlan& a, const ServingPlan& b);

// Keeps the best of the layouts that are entered and meet the aim. The bar only rises, to that one's score.
class Contest {
 public:
  Contest(const LayoutPricer& pricer, const Aim& aim, double bar) : pricer_(pricer), aim_(aim), bar_(bar) {}

  const LayoutPricer& pricer() const { return pricer_; }
  const ServingJob& job() const { return pricer_.job(); }
  const Aim& aim() const { return aim_; }

  // Whether a plan with these figures would score at least the bar.
  bool CouldWin(double requests_per_s, double gpus, Seconds latency = {}) const;

  // Whether one could, if each of its GPUs carried `requests_per_s` and none were left over.
  bool CouldWinAtRateOfGpu(double requests_per_s) const;

  struct Outcome {
    Miss miss = Miss::kPrompts;
    serving::Service service;
    double score = 0;  // 0 with a miss.
  };
  Outcome Enter(const Layout& layout);
  void Enter(const Layout& layout, const serving::Service& service);  // One that is known to meet the aim.

  // Empty if none has reached the bar.
  std::optional<ServingPlan> Winner() const;
  std::int64_t entered() const { return entered_; }

 private:
  struct Entry {
    Layout layout;
    serving::Service service;
    int gpus = 0;
    double score = 0;
  };

  double Score(double requests_per_s, double gpus, Seconds latency) const;

  const LayoutPricer& pricer_;
  const Aim& aim_;
  double bar_;
  std::optional<Entry> best_;
  std::int64_t entered_ = 0;
};

}  // namespace podplan::plan
