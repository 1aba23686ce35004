// The six questions that explain a split, for serving and training alike. Only `capacity` rejects a plan.
#pragma once

#include <optional>
#include <string>

#include "base/names.h"
#include "base/units.h"
#include "base/value.h"
#include "evidence/constants.h"
#include "hardware/system.h"

namespace podplan::plan {

// In the order that answers list them.
enum class GateName { kCapacity, kKvHeads, kCrossNode, kOversubscription, kPipeline, kPool };
inline constexpr EnumNames<GateName, 6> kGateNames{
    "gate", {"capacity", "kv_heads", "cross_node", "oversubscription", "pipeline", "pool"}};

// kUnneeded: the plan does not raise the question, as one stage does not raise that of the pipeline.
enum class Outcome { kPass, kFail, kUnneeded };
inline constexpr EnumNames<Outcome, 3> kOutcomes{"outcome", {"pass", "fail", "unneeded"}};

struct Gate {
  GateName name = GateName::kCapacity;
  Outcome outcome = Outcome::kUnneeded;
  std::string finding;  // The numbers in words and, on failure, the remedy.
  Value figures;        // The same numbers as an object. A gate's keys are the same whatever its outcome.
};

// For the fullest GPU.
Gate CapacityGate(Bytes needed, Bytes available);

// `context_shards` ranks that would hold copies of a head divide its cache by token instead.
Gate KvHeadsGate(int tp, int kv_heads, int context_shards = 1);

// What one step gains and pays for leaving the scale-up domain, against the same work kept inside it.
struct Crossing {
  Seconds local_saved;
  Seconds sync_added;
};

// `gpus` hold one copy of the model. `crossing` is empty where no split inside the domain fits.
Gate CrossNodeGate(int gpus, int domain_gpus, std::optional<Crossing> crossing);

// `untapered_step` is the same plan priced on WithoutTaper(system).
Gate OversubscriptionGate(double oversubscription, Seconds step, Seconds untapered_step);

Gate PipelineGate(int stages, int micro_batches, double utilisation);

// What the fullest GPU lacks, which it would have to read from a lender once in every step.
struct Shortfall {
  Bytes bytes;          // Zero or less where the plan fits.
  Bytes idle_on_peers;  // What the plan's other GPUs could lend to each one that is short.
  int gpus = 1;         // That the lenders are spread over.
  Seconds step;
};

// Tries the peers' idle memory, then the host's. `constants` are those of data/calibration/pool.json, or null.
Gate PoolGate(const Shortfall& shortfall, const hardware::System& system, const evidence::Constants* constants);

}  // namespace podplan::plan
