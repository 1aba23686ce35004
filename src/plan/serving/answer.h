// A serving question and its whole answer: the plans, the reasons for them, or what stands in the way of any.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "evidence/confidence.h"
#include "plan/best_plan.h"
#include "plan/gates.h"
#include "plan/reasons.h"
#include "plan/serving/plan.h"
#include "serving/replica.h"

namespace podplan::plan {

struct ServingQuestion {
  ServingJob job;
  Aim aim;
  std::optional<double> price;  // Of a GPU-hour.
};

// What a plan's figures rest on, and the factors within which they should fall.
struct Confidence : evidence::Confidence {
  evidence::Spread tpot, ttft;
};

// A plan with what it yields and how far to trust that.
struct RatedPlan : ServingPlan {
  Confidence confidence;
  double tokens_per_s = 0;  // Output tokens.
  std::optional<double> cost_per_million_tokens;

  double gpu_tokens_per_s() const { return tokens_per_s / gpus(); }
  double user_tokens_per_s() const { return 1 / rates.tpot.value(); }
};

// One of the plans that an answer lists.
struct ListedPlan : RatedPlan {
  serving::ServingMemory memory;
  std::int64_t kv_room = 0;  // The users whose longest requests fit; 0 if a prefill replica cannot hold a prompt.
  std::string refusal;       // The engine's rule that pins have forced it to break, if any.
  bool meets_targets = false;
  bool tie = false;  // With the first, which is not marked.
  std::vector<Gate> gates;

  bool fits() const { return memory.fits() && kv_room > 0; }
  bool works() const { return fits() && meets_targets && refusal.empty(); }
};

struct ServingAnswer {
  std::shared_ptr<const serving::ServingSetup> setup;
  std::int64_t evaluated = 0;
  double tie_margin = 0;
  std::vector<ListedPlan> plans;  // The choice first. Where none works, the one that the pins leave, if they do.
  std::vector<Rival> rivals;
  std::optional<std::vector<Flip>> flips;  // Empty where there was no choice to make.
  std::optional<Rival> limit;              // Where there is no plan.
  std::vector<Flip> remedies;              // Where none works.
  std::vector<RatedPlan> front;

  bool works() const { return !plans.empty() && plans.front().works(); }
};

ServingAnswer Answer(const ServingQuestion& question);

struct ServingOutcome {
  PlanSummary summary;            // Its score allows for the question's price.
  std::optional<RatedPlan> plan;  // As ServingAnswer::plans.front().
  std::optional<Rival> limit;     // Where no plan works.
};

// The plan that Answer would lead with, on at most `gpus` of `system`, at a small part of the cost.
ServingOutcome BestPlan(const ServingQuestion& question, const hardware::System& system, int gpus);

// The one plan that the pins leave, whatever rule, limit or target it breaks; empty if they leave none or several.
std::optional<RatedPlan> Price(const ServingQuestion& question);

// One job on several systems or domain sizes.
struct ServingComparison {
  std::vector<ServingOutcome> outcomes;
  Comparison ranks;
};
ServingComparison CompareHardware(std::span<const ServingQuestion> questions);

}  // namespace podplan::plan
