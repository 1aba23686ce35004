// Judges a sweep and ranks hypotheses by repricing it, for serving and training alike.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "diagnose/explain/explanation.h"

namespace podplan::explain {

// A hypothesis at one setting, such as a cap of 64.
struct Setting {
  std::string finding;
  Flags flags;
  double weight = 1;  // How usual it is beside the hypothesis's other settings.
};

struct Suspicion {
  std::string code;
  std::string title;  // "a cap on sequences".
  std::string confirm;
  double prior = 0;  // How often it is what is wrong with a run, where 1 is how often nothing is.
  // It could reproduce almost any slow run, so fitting is no sign of a fault.
  bool catches_all = false;
};

// `Case` is a run with its job, and a trial changes the job.
template <typename Case>
struct Hypothesis : Suspicion {
  struct Trial : Setting {
    std::function<void(Case&)> apply;
  };
  std::vector<Trial> trials;
  std::string cure;  // What to do about it: "Turn CUDA graphs on".
};

struct PricedHypothesis : Suspicion {
  struct Trial : Setting {
    std::size_t index = 0;           // Among the hypothesis's trials.
    std::vector<Figures> predicted;  // For each run.
  };
  std::size_t index = 0;
  std::vector<Trial> trials;
};

// Indices of a hypothesis and of its trial.
struct Chosen {
  std::size_t hypothesis = 0;
  std::size_t trial = 0;
};

// Whether any run lies outside its range, so that hypotheses are worth pricing.
bool AnyOff(const std::vector<JudgedRun>& runs);

// From `explanation.runs`, sets the verdict, the causes and the runs' faults. Returns the likeliest cause, if any fits.
std::optional<Chosen> Conclude(const std::vector<PricedHypothesis>& hypotheses, Explanation& explanation);

// Keeps the changes that are worth a try, the largest gain first: they shorten a request or a step, or halve the wait
// for a first token.
void KeepWorthwhile(const Figures& before, std::vector<Change>& changes);

// `predict` gives nothing for a job that cannot run, and such a trial is dropped.
template <typename Case, typename Predict>
std::vector<PricedHypothesis> Priced(const std::vector<Hypothesis<Case>>& hypotheses, std::span<const Case> runs,
                                     Predict predict) {
  std::vector<PricedHypothesis> priced;
  for (const Hypothesis<Case>& hypothesis : hypotheses) {
    PricedHypothesis& own = priced.emplace_back(PricedHypothesis{hypothesis, priced.size()});
    for (std::size_t index = 0; index < hypothesis.trials.size(); ++index) {
      PricedHypothesis::Trial trial{hypothesis.trials[index], index};
      for (Case run : runs) {
        hypothesis.trials[index].apply(run);
        const std::optional<Prediction> prediction = predict(run);
        if (prediction) trial.predicted.push_back(prediction->figures);
      }
      if (trial.predicted.size() == runs.size()) own.trials.push_back(std::move(trial));
    }
  }
  return priced;
}

}  // namespace podplan::explain
