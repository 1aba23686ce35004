// The deployment that carries a trace on the fewest GPUs. The formulas shortlist, and replays decide.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "plan/reasons.h"
#include "plan/replay/question.h"
#include "plan/replay/sizing.h"

namespace podplan::plan {

struct ReplayAnswer {
  std::shared_ptr<const serving::ServingSetup> setup;

  // Best first, and one for each split. A later one that misses the targets was tried only on as many GPUs as the best.
  std::vector<ReplayTrial> finalists;
  std::string refusal;         // The engine's rule that pins have forced the first to break, if any.
  std::optional<Rival> limit;  // Where there is nothing to replay.
  int replays = 0;

  bool works() const { return !finalists.empty() && finalists.front().score.meets_targets() && refusal.empty(); }
};

ReplayAnswer Answer(const ReplayQuestion& question, const ReplayProgress& progress);

// The fewest GPUs that carry the trace with the question's offload tier, and without; empty where none were found to.
// Pinned splits hold, but pinned numbers of replicas do not.
struct OffloadWorth {
  std::optional<ReplayTrial> with, without;

  std::optional<int> gpus_saved() const {
    return with && without ? std::optional(without->plan.gpus() - with->plan.gpus()) : std::nullopt;
  }
};
OffloadWorth WorthOfOffload(const ReplayQuestion& question, const ReplayAnswer& answer, const ReplayProgress& progress);

// Among the answers for several systems, the one that works and costs least. `prices` are of a GPU-hour on each, or
// empty to count GPUs.
std::size_t Cheapest(const std::vector<ReplayAnswer>& answers, const std::vector<double>& prices);

}  // namespace podplan::plan
