// What `podplan explain` concludes about runs of one deployment. docs/model/explain.md gives the method.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "diagnose/explain/check.h"
#include "diagnose/explain/measurements.h"
#include "evidence/confidence.h"
#include "plan/reasons.h"

namespace podplan::explain {

struct Prediction {
  Figures figures;
  evidence::Confidence confidence;
  std::string split;
  std::vector<plan::Part<Seconds>> time;  // Of an output token, or of a training step.
};

struct JudgedRun {
  Prediction predicted;
  std::vector<Check> checks;  // Never empty.
  Pace pace = Pace::kExpected;
  std::string fault;  // Why nothing should be learned from it, as a clause; empty for a sound run.
};

// A hypothesis that reproduces the figures, at its best setting.
struct Cause {
  std::string code;                // "sequence_cap".
  std::string finding;             // A noun phrase: "a cap of 64 sequences".
  Flags flags;                     // That make podplan assume it; may be empty.
  std::string confirm;             // A sentence.
  double likelihood = 0;           // Its share among the causes that fit.
  std::vector<Figures> predicted;  // For each run.
  bool catches_all = false;        // It would fit almost any slow run.
};

// Another way to run the typical run's job, and what is predicted for it.
struct Change {
  std::string action;  // "Raise --max-num-seqs to 128", or a split.
  Flags flags;         // Of `serve` or `train`; empty where the change is to the hardware or the client.
  Figures predicted;
  double gain = 0;  // The share by which a request or a step gets shorter.
};

struct Explanation {
  std::vector<JudgedRun> runs;
  Pace pace = Pace::kExpected;         // Of the sweep as a whole.
  std::optional<std::size_t> telling;  // The run that shows it best; empty where they are pooled.
  Check headline;                      // That run's, or the pooled, most telling check.

  std::vector<Cause> causes;           // The likeliest first.
  std::vector<std::string> ruled_out;  // Noun phrases for the hypotheses that were tried and do not fit.

  std::size_t typical = 0;      // The run that the rest is about: the most loaded.
  Figures as_run;               // Its prediction, with the likeliest cause.
  std::vector<Change> changes;  // The largest gain first.
  std::optional<Change> best;   // The best plan for its job on its GPUs.
};

// A search takes longer than everything else, and `calibrate` needs only the faults.
enum class Advice { kNone, kChanges };

}  // namespace podplan::explain
