// What the frameworks accept.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/model.h"
#include "training/job.h"

namespace podplan::training {

struct Candidate {
  const model::Model& model;
  const TrainingJob& job;
  const TrainingSplit& split;
};

// What a rule reads, so that a search can check it once for many candidates.
enum class Scope {
  kShape,     // The sizes: TP, CP, PP, DP, EP and expert TP.
  kSchedule,  // Those, the micro-batch and the virtual stages.
  kOptions,   // Those sizes and everything else but the schedule.
};

inline constexpr bool kRequired = true;
inline constexpr bool kAdvised = false;

struct Rule {
  Scope scope;
  // A split that breaks a required rule has no meaning. One that breaks another can still be priced.
  bool required;
  std::string_view flag;  // The option that most directly mends it.
  bool (*broken)(const Candidate&);
  std::string (*explain)(const Candidate&);
};

// Every rule of the framework. A later one is checked only once the earlier ones of its scope, and all of kShape, hold.
std::span<const Rule> Rules(Framework framework);

// The first rule of `scope` that the candidate breaks, or null. Those of `waived` are checked only if required.
const Rule* Violation(const Candidate& candidate, Scope scope, std::span<const Rule> waived = {});

// The same over every scope.
const Rule* Violation(const Candidate& candidate);

// For a rule that refuses the layout of the layers.
std::string NoSuchLayout(const Candidate& candidate);

// Megatron's default, which is TP, where that divides a stage's GPUs; otherwise 1.
int DefaultExpertTp(const model::Model& model, const TrainingSplit& split);

}  // namespace podplan::training
