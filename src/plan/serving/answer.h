// A serving question and its whole answer: the plans, the reasons for them, or what stands in the way of any.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plan/best_plan.h"
#include "plan/gates.h"
#include "plan/reasons.h"
#include "plan/serving/confidence.h"
#include "plan/serving/drafts.h"
#include "plan/serving/plan.h"
#include "serving/replica.h"

namespace podplan::plan {

struct ServingQuestion {
  ServingJob job;
  Aim aim;
  std::optional<double> price;  // Of a GPU-hour.
};

// A plan with what it yields and how far to trust that.
struct RatedPlan : ServingPlan {
  Confidence confidence;
  double tokens_per_s = 0;         // Output tokens; for a prefill pool, those of the requests that it feeds.
  double prompt_tokens_per_s = 0;  // Cached ones included.
  std::optional<double> cost_per_million_tokens;

  double gpu_tokens_per_s() const { return tokens_per_s / gpus(); }
  double user_tokens_per_s() const { return 1 / tpot.value(); }
};

// One of the plans that an answer lists.
struct ListedPlan : RatedPlan {
  std::vector<Part<Seconds>> time;  // Of an output token or, in a prefill pool, of a full pass.
  serving::ServingMemory memory;
  serving::Kernels kernels;
  double chunk_tokens = 0;
  double kv_tokens = 0;      // That one attention-DP group has room for, in requests of this length.
  std::int64_t kv_room = 0;  // The requests that the pool has room for; 0 if a prefill replica cannot hold a prompt.
  std::string refusal;       // The engine's rule that pins have forced it to break, if any.
  bool meets_targets = false;
  bool tie = false;  // With the first, which is not marked.
  std::vector<Gate> gates;

  bool fits() const { return memory.fits() && kv_room > 0; }
  // Users beyond a --max-seqs only queue, but a stream of requests needs headroom.
  bool works() const {
    return fits() && meets_targets && refusal.empty() && (has_headroom || loop == serving::Loop::kClosed);
  }
};

struct ServingAnswer {
  std::shared_ptr<const serving::ServingSetup> setup;
  Aim aim;  // As asked, unless its assumed TPOT was out of reach.
  std::int64_t evaluated = 0;
  double tie_margin = 0;
  std::vector<ListedPlan> plans;  // The choice first. Where none works, the one that the pins leave, if they do.
  std::vector<Rival> rivals;
  std::optional<std::vector<Flip>> flips;  // Empty where there was no choice to make.
  std::optional<Rival> limit;              // Where there is no plan.
  std::vector<Flip> remedies;              // Where none works.
  std::vector<RatedPlan> front;
  std::vector<DraftLength> drafts;  // These two are for a job that speculates.
  std::optional<DraftPayoff> payoff;

  bool works() const { return !plans.empty() && plans.front().works(); }
};

ServingAnswer Answer(const ServingQuestion& question);

struct ServingOutcome {
  PlanSummary summary;            // Its score allows for the question's price.
  std::optional<RatedPlan> plan;  // As ServingAnswer::plans.front().
  std::optional<Rival> limit;     // Where no plan works.
  std::vector<ServingPlan> runners_up;
};

// The plan that Answer would lead with, on at most `gpus` of `system`, at a small part of the cost. It lists up to
// `runners_up` further ones, each of another split or mode.
ServingOutcome BestPlan(const ServingQuestion& question, const hardware::System& system, int gpus,
                        std::size_t runners_up = 0);

// The one plan that the pins leave, whatever rule, limit or target it breaks; empty if they leave none or several.
std::optional<RatedPlan> Price(const ServingQuestion& question);

// One job on several systems or domain sizes.
struct ServingComparison {
  std::vector<ServingOutcome> outcomes;
  Comparison ranks;
};
// `progress` hears the share done.
ServingComparison CompareHardware(std::span<const ServingQuestion> questions,
                                  const std::function<void(double)>& progress);

}  // namespace podplan::plan
