#include "plan/training/best_plan.h"

#include <fmt/core.h>

#include "training/evidence.h"
#include "training/layer_shape.h"

namespace podplan::plan {
namespace {

constexpr double kMostPaidForRoom = 0.1;  // Of a step.

// Where the quickest plan fits by less than the memory model's error and one with room is a little slower, ranks only
// those with room.
void PreferRoom(const training::Setting& setting, const TrainingSpace& space, TrainingOutcome& outcome) {
  if (setting.constants == nullptr || space.size <= 1) return;
  const TrainingPlan quickest = outcome.plans.front();
  if (!quickest.estimate.fits || Roomy(setting, quickest)) return;
  hardware::System smaller = setting.system;
  smaller.gpu_spec->memory *= 1 - kMemoryMargin;
  std::vector<TrainingPlan> roomy =
      Rank({setting.model, smaller, setting.job, setting.constants, setting.collective_constants}, space);
  if (!roomy.front().estimate.fits || roomy.front().step() / quickest.step() - 1 > kMostPaidForRoom) return;
  outcome.passed_over = quickest;
  outcome.plans = std::move(roomy);
}

PlanSummary SummaryOf(const training::Setting& setting, const TrainingPlan& plan) {
  const training::Evidence evidence = EvidenceFor(setting, plan.split, plan.estimate.time);
  PlanSummary summary{
      .obstacle = plan.estimate.fits ? Refusal(setting, plan.split).value_or("") : "no training split fits in memory",
      .split = SplitName(plan.split),
      .gpus = plan.split.gpus(),
      .tokens_per_s = setting.job.tokens() / plan.step().value(),
      .basis = evidence.basis,
      .spread = evidence.spread};
  if (summary.works()) summary.score = summary.tokens_per_s;
  return summary;
}

TrainingOutcome Without(NoSplit why) { return {.summary = {.obstacle = why.reason}, .no_split = why}; }

}  // namespace

TrainingOutcome BestPlan(const TrainingQuestion& question, const hardware::System& system, int gpus) {
  const training::Setting setting = SettingOf(question, system, gpus);
  if (setting.job.narrow() && !system.gpu().MultipliesIn(FormatOf(setting.job.precision))) {
    return Without({"--precision", fmt::format("the {} has no {} arithmetic", system.gpu().name,
                                               training::kPrecisions[setting.job.precision])});
  }
  const TrainingSpace space = EnumerateLeniently(setting, question.pins);
  if (space.families.empty()) {
    const auto& [rule, split] = space.obstacle;
    return Without({std::string(rule->flag), rule->explain({setting.model, setting.job, split})});
  }
  TrainingOutcome outcome{.plans = Rank(setting, space), .splits = space.size};
  PreferRoom(setting, space, outcome);
  outcome.summary = SummaryOf(setting, outcome.plans.front());
  outcome.mfu = Mfu(setting, outcome.plans.front());
  return outcome;
}

bool Roomy(const training::Setting& setting, const TrainingPlan& plan) {
  return plan.estimate.memory.needed() < (1 - kMemoryMargin) * setting.system.gpu().memory;
}

double Mfu(const training::Setting& setting, const TrainingPlan& plan) {
  const FlopRate peak = plan.split.gpus() * setting.system.gpu().Peak(FormatOf(setting.job.precision));
  return ModelFlops(setting.model, setting.job) / plan.step() / peak;
}

std::optional<std::string> Refusal(const training::Setting& setting, const training::TrainingSplit& split) {
  const training::Candidate candidate{setting.model, setting.job, split};
  const training::Rule* rule = Violation(candidate);
  return rule != nullptr ? std::optional(rule->explain(candidate)) : std::nullopt;
}

}  // namespace podplan::plan
