// What the frameworks accept.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "hardware/system.h"
#include "model/model.h"
#include "training/job.h"

namespace podplan::training {

struct Candidate {
  const model::Model& model;
  const hardware::System& system;
  const TrainingJob& job;
  const TrainingSplit& split;
};

// What a rule reads, so that a search can check it once for many candidates. Each scope includes those above it.
enum class Scope {
  kLayer,     // TP, CP, EP, how each exchanges, and a pinned schedule.
  kKernels,   // Recomputation and CUDA graphs.
  kShape,     // PP, DP and the micro-batch.
  kSchedule,  // The schedule and its virtual stages.
  kSharding,  // Everything: ZeRO, hybrid sharding and Adam's moments too.
};

inline constexpr bool kRequired = true;
inline constexpr bool kAdvised = false;

struct Rule {
  Scope scope;
  // A split that breaks a required rule has no meaning. One that breaks another can still be priced.
  bool required;
  std::string_view flag;  // The option that most directly mends it.
  bool (*broken)(const Candidate&);
  // Why. These may stand in it: {framework} {tp} {cp} {pp} {dp} {ep} {etp} {virtual} {chunks} {zero} {copies} {micro}
  // {micro_batches} {batch} {seq} {layers} {heads} {kv_heads} {experts} {schedule} {launched_by} {lacks}.
  std::string_view reason;

  std::string Explain(const Candidate& candidate) const;
};

// The first rule of `scope` that the candidate breaks, but for those `waived`, or null. Earlier scopes must hold. Of
// two rules, the one that is checked later has the higher address.
const Rule* Violation(const Candidate& candidate, Scope scope, std::span<const Rule* const> waived = {});

// The same over every scope.
const Rule* Violation(const Candidate& candidate);

// For frameworks that have only data parallelism.
bool SplitsTheModel(const Candidate& candidate);

}  // namespace podplan::training
