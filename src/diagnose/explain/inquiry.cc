#include "diagnose/explain/inquiry.h"

#include <fmt/core.h>

#include <cmath>

#include "base/format.h"

namespace podplan::explain {
namespace {

using Checks = std::vector<std::vector<Check>>;

// A cause must bring this share of the figures within kNearlyInRange of their ranges, and each figure's mean inside.
constexpr double kMostFigures = 0.75;
constexpr double kNearlyInRange = 1.5;
constexpr double kDecisiveOdds = 10;  // Of a cause against nothing being wrong.
constexpr double kWorthListing = 0.03;
// With no cause found, a run is still at fault if it is this far out: twice its range, and half as slow again.
constexpr double kFarOutside = 2;
constexpr double kFarSlower = 1.5;
constexpr double kWorthTrying = 0.03;
constexpr std::size_t kMostChanges = 4;

Checks ChecksOf(const std::vector<JudgedRun>& runs) {
  Checks checks;
  for (const JudgedRun& run : runs) checks.push_back(run.checks);
  return checks;
}

Checks Against(Checks checks, const std::vector<Figures>& predicted) {
  for (std::size_t run = 0; run < checks.size(); ++run) {
    for (Check& check : checks[run]) check.predicted = predicted[run][check.metric].value_or(check.predicted);
  }
  return checks;
}

bool Reproduces(const Checks& checks) {
  double near = 0;
  double all = 0;
  for (const std::vector<Check>& run : checks) {
    for (const Check& check : run) near += !check.decides() || std::abs(check.Excess()) <= kNearlyInRange ? 1 : 0;
    all += static_cast<double>(run.size());
  }
  const auto pooled_near = [](const Check& check) {
    return !check.decides() || std::abs(check.Excess()) <= kNearlyInRange;
  };
  return near >= kMostFigures * all && std::ranges::all_of(Pooled(checks), pooled_near);
}

struct Weighed {
  const PricedHypothesis* hypothesis = nullptr;
  const PricedHypothesis::Trial* best = nullptr;
  double log_odds = 0;  // Against nothing being wrong.
};

// The likelihood is averaged over the settings, so a hypothesis that could have explained anything gains little from
// explaining this.
Weighed Weigh(const PricedHypothesis& hypothesis, const Checks& checks) {
  std::vector<double> scores;
  double weights = 0;
  for (const PricedHypothesis::Trial& trial : hypothesis.trials) {
    scores.push_back(std::log(trial.weight) + LogLikelihood(Against(checks, trial.predicted)));
    weights += trial.weight;
  }
  const auto best = std::ranges::max_element(scores);
  double sum = 0;
  for (const double score : scores) sum += std::exp(score - *best);
  return {&hypothesis, &hypothesis.trials[static_cast<std::size_t>(best - scores.begin())],
          *best + std::log(hypothesis.prior * sum / weights) - LogLikelihood(checks)};
}

// It must also bring back inside its range something that was outside.
bool Fits(const Weighed& weighed, const Checks& checks) {
  const Checks repriced = Against(checks, weighed.best->predicted);
  bool mends = false;
  for (std::size_t run = 0; run < checks.size(); ++run) {
    for (std::size_t index = 0; index < checks[run].size(); ++index) {
      const double before = std::abs(checks[run][index].Excess());
      mends = mends || (before > 1 && std::abs(repriced[run][index].Excess()) < std::max(1.0, before / 2));
    }
  }
  return mends && Reproduces(repriced) && LogLikelihood(repriced) > LogLikelihood(checks) + 1;
}

bool FarOutside(const Check& check) {
  return check.decides() && check.Excess() > kFarOutside && check.slowdown() > kFarSlower;
}

void MarkFaults(const Weighed* decisive, const Checks& checks, std::vector<JudgedRun>& runs) {
  for (std::size_t index = 0; index < runs.size(); ++index) {
    JudgedRun& run = runs[index];
    if (run.pace != Pace::kSlower || !run.fault.empty()) continue;
    const Check& telling = Telling(run.checks);
    const bool explained =
        decisive != nullptr && !decisive->hypothesis->catches_all &&
        LogLikelihood({Against(checks, decisive->best->predicted)[index]}) > LogLikelihood({run.checks}) + 1;
    if (explained) {
      run.fault = "its figures point to " + decisive->best->finding;
    } else if (std::ranges::any_of(run.checks, FarOutside)) {
      run.fault = fmt::format("it is {} times as slow as predicted", FormatNumber(telling.slowdown()));
    }
  }
}

// One run in five falls outside an 80% range by chance. So a sweep is off only if it is so on average, or a run that is
// off has a clear cause or lies far outside.
void JudgeSweep(bool clear_cause, const Checks& checks, Explanation& explanation) {
  const std::vector<Check> pooled = Pooled(checks);
  explanation.pace = PaceOf(pooled);
  explanation.headline = Telling(pooled);
  const auto worst = std::ranges::max_element(explanation.runs, {}, [](const JudgedRun& run) {
    return run.pace == Pace::kSlower ? Telling(run.checks).Excess() : 0;
  });
  const bool one_shows_it =
      worst->pace == Pace::kSlower && (clear_cause || std::ranges::any_of(worst->checks, FarOutside));
  if (!one_shows_it && checks.size() > 1) return;
  explanation.pace = worst->pace;
  explanation.headline = Telling(worst->checks);
  explanation.telling = static_cast<std::size_t>(worst - explanation.runs.begin());
}

}  // namespace

bool AnyOff(const std::vector<JudgedRun>& runs) {
  return std::ranges::any_of(runs, [](const JudgedRun& run) { return run.pace != Pace::kExpected; });
}

std::optional<Chosen> Conclude(const std::vector<PricedHypothesis>& hypotheses, Explanation& explanation) {
  const Checks checks = ChecksOf(explanation.runs);
  std::vector<Weighed> fitting;
  for (const PricedHypothesis& hypothesis : hypotheses) {
    if (hypothesis.trials.empty()) continue;
    const Weighed weighed = Weigh(hypothesis, checks);
    Fits(weighed, checks) ? fitting.push_back(weighed) : explanation.ruled_out.push_back(hypothesis.title);
  }
  std::ranges::stable_sort(fitting, std::greater(), &Weighed::log_odds);
  const bool decisive = !fitting.empty() && fitting.front().log_odds >= std::log(kDecisiveOdds);
  JudgeSweep(decisive, checks, explanation);
  MarkFaults(decisive ? &fitting.front() : nullptr, checks, explanation.runs);
  if (explanation.pace == Pace::kExpected) explanation.ruled_out.clear();
  if (explanation.pace == Pace::kExpected || fitting.empty()) return std::nullopt;

  double total = 0;
  for (const Weighed& weighed : fitting) total += std::exp(weighed.log_odds - fitting.front().log_odds);
  for (const auto& [hypothesis, best, log_odds] : fitting) {
    const double likelihood = std::exp(log_odds - fitting.front().log_odds) / total;
    if (likelihood < kWorthListing) break;
    explanation.causes.push_back({hypothesis->code, best->finding, best->flags, hypothesis->confirm, likelihood,
                                  best->predicted, hypothesis->catches_all});
  }
  return Chosen{fitting.front().hypothesis->index, fitting.front().best->index};
}

void KeepWorthwhile(const Figures& before, std::vector<Change>& changes) {
  std::ranges::stable_sort(changes, std::greater(), &Change::gain);
  std::erase_if(changes, [&](const Change& change) {
    const bool answers_sooner = change.predicted[Metric::kTtft].value_or(0) < before[Metric::kTtft].value_or(0) / 2;
    return change.gain < (answers_sooner ? -kWorthTrying : kWorthTrying);
  });
  if (changes.size() > kMostChanges) changes.resize(kMostChanges);
}

}  // namespace podplan::explain
