#include "plan/training/best_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/arithmetic.h"
#include "plan/training/search.h"
#include "training/layer_shape.h"

namespace podplan::plan {
namespace {

using training::Rule;
using training::StepModel;

// How many things there are to set up and to go wrong.
int Burden(const training::TrainingSplit& split) {
  return (split.tp > 1) + (split.cp > 1) + (split.pp > 1) + (split.virtual_stages > 1) + (split.expert_tp > 1) +
         (split.shard_copies > 1) + split.cuda_graphs + split.bf16_moments;
}

// Of `plans`, which are in order of pace: one with room to start, then one with better evidence if it ties, then the
// simplest.
const TrainingPlan* Preferred(std::vector<const TrainingPlan*> plans) {
  if (std::ranges::any_of(plans, &TrainingPlan::roomy)) {
    std::erase_if(plans, [](const TrainingPlan* plan) { return !plan->roomy; });
  }
  std::vector<Contender> contenders;
  contenders.reserve(plans.size());
  for (const TrainingPlan* plan : plans) {
    contenders.push_back({1 / plan->pace.value(), plan->evidence.spread, plan->evidence.basis});
  }
  const std::size_t backed = *Compare(contenders, SplitTieMargin(plans.front()->evidence.spread)).choice;
  for (std::size_t index = 0; index < plans.size(); ++index) {
    if (index < backed) contenders[index].score = 0;
    contenders[index].burden = Burden(plans[index]->split);
  }
  return plans[*Compare(contenders, kIndifference).choice];
}

// The preferred plan of each budget of GPUs in turn, from those that are no slower than the last budget's. So no
// preference can make more GPUs slower.
const TrainingPlan& Choice(const std::vector<TrainingPlan>& plans) {
  std::set<int> budgets;
  for (const TrainingPlan& plan : plans) budgets.insert(plan.placement.fewest_gpus);
  const TrainingPlan* choice = nullptr;
  for (const int budget : budgets) {
    std::vector<const TrainingPlan*> open;
    for (const TrainingPlan& plan : plans) {
      const bool near = open.empty() || plan.pace <= (1 + kMostPaidForRoom) * open.front()->pace;
      if (plan.placement.fewest_gpus <= budget && near && (choice == nullptr || plan.pace <= choice->pace))
        open.push_back(&plan);
    }
    choice = Preferred(open);
  }
  return *choice;
}

// From what a search kept.
TrainingOutcome Ranked(const std::vector<PricedSplit>& kept, const training::Setting& setting, const RunLength& run,
                       int shapes) {
  std::vector<TrainingPlan> near;
  for (const PricedSplit& priced : kept) {
    if (priced.pace <= (1 + kMostPaidForRoom) * kept.front().pace) near.push_back(Completed(priced, setting, run));
  }
  TrainingOutcome outcome{.plans = {Choice(near)}};
  if (outcome.plans.front().pace > (1 + kIndifference) * near.front().pace) outcome.quickest = near.front();
  for (const PricedSplit& priced : kept) {
    if (std::ssize(outcome.plans) >= shapes) break;
    const auto same = [&](const TrainingPlan& listed) { return SameShape(listed.split, priced.split); };
    if (std::ranges::none_of(outcome.plans, same)) outcome.plans.push_back(Completed(priced, setting, run));
  }
  return outcome;
}

std::optional<NoSplit> LacksArithmetic(const training::TrainingJob& job, const hardware::Gpu& gpu) {
  if (!job.narrow() || gpu.MultipliesIn(FormatOf(job.precision))) return std::nullopt;
  return NoSplit{"--precision",
                 fmt::format("the {} has no {} arithmetic", gpu.name, training::kPrecisions[job.precision])};
}

TrainingOutcome Search(const TrainingQuestion& question, StepModel& model, int gpus, int shapes,
                       const std::vector<const Rule*>& waived) {
  TrainingSpace space(model.setting(), question.pins, gpus, waived);
  TrainingSearch search(space, model, question.run);
  std::vector<PricedSplit> kept = search.Quickest(shapes);
  if (kept.empty()) {
    const std::optional<PricedSplit> leanest = search.Leanest();
    if (!leanest) return {.no_split = space.Obstacle()};
    kept = {*leanest};
  }
  TrainingOutcome outcome = Ranked(kept, model.setting(), question.run, shapes);
  outcome.splits = search.priced();
  outcome.kept = std::move(kept);
  return outcome;
}

// Where the pins leave only splits that the framework refuses, it waives one rule after another until one is left. A
// pinned shape that fits only by sharding gradients in its pipeline, as Llama 3's did, is priced so.
TrainingOutcome SearchLeniently(const TrainingQuestion& question, StepModel& model, int gpus, int shapes) {
  std::vector<const Rule*> waived;
  TrainingOutcome outcome = Search(question, model, gpus, shapes, waived);
  while (outcome.no_split && outcome.no_split->rule != nullptr && !outcome.no_split->rule->required) {
    waived.push_back(outcome.no_split->rule);
    outcome = Search(question, model, gpus, shapes, waived);
  }
  const TrainingPins& pins = question.pins;
  if (outcome.no_split || outcome.plans.front().estimate.fits || !pins.fix_shape() || pins.zero || pins.pp == 1)
    return outcome;
  TrainingQuestion sharded = question;
  sharded.pins.zero = 2;
  TrainingOutcome other = SearchLeniently(sharded, model, gpus, shapes);
  return !other.no_split && other.plans.front().estimate.fits ? other : outcome;
}

}  // namespace

PlanSummary SummaryOf(const TrainingPlan& plan) {
  const double kept = plan.run && plan.run->goodput ? plan.run->goodput->share : 1;
  return {.obstacle = plan.estimate.fits ? plan.refusal : "no training split fits in memory",
          .split = SplitName(plan.split),
          .gpus = plan.split.gpus(),
          .score = plan.works() ? plan.tokens_per_s * kept : 0,
          .tokens_per_s = plan.tokens_per_s,
          .basis = plan.evidence.basis,
          .spread = plan.evidence.spread};
}

TrainingOutcome BestPlan(const TrainingQuestion& question, const hardware::System& system, int gpus, int shapes) {
  StepModel model(SettingOf(question, system));
  return BestPlan(question, model, gpus, shapes);
}

TrainingOutcome BestPlan(const TrainingQuestion& question, StepModel& model, int gpus, int shapes) {
  const hardware::System& system = model.setting().system;
  system.LevelSpanning(gpus);
  TrainingOutcome outcome{.no_split = LacksArithmetic(question.job, system.gpu())};
  if (!outcome.no_split) outcome = SearchLeniently(question, model, gpus, shapes);
  outcome.summary =
      outcome.no_split ? PlanSummary{.obstacle = outcome.no_split->reason} : SummaryOf(outcome.plans.front());
  return outcome;
}

std::optional<TrainingPlan> WorkingPlan(const TrainingQuestion& question, StepModel& model, int gpus,
                                        std::optional<Seconds> pace) {
  if (LacksArithmetic(question.job, model.setting().system.gpu())) return std::nullopt;
  TrainingSpace space(model.setting(), question.pins, gpus);
  TrainingSearch search(space, model, question.run);
  const std::vector<PricedSplit> kept = pace ? search.Quickest(1, (1 + kMostPaidForRoom) * *pace) : search.Quickest(1);
  if (kept.empty()) return std::nullopt;
  return Ranked(kept, model.setting(), question.run, 1).plans.front();
}

std::optional<int> FewestGpus(const TrainingQuestion& question, const hardware::System& system, int most,
                              Seconds deadline, bool surely) {
  // DP is what more GPUs can grow where the other sizes are pinned, and then only some counts have a plan.
  if (question.pins.fix_shape() && !question.pins.dp) {
    const int copy = *question.pins.tp * *question.pins.cp * *question.pins.pp;
    TrainingQuestion fixed = question;
    for (const int dp : Divisors(question.job.global_batch)) {
      fixed.pins.dp = dp;
      if (dp <= most / copy && FewestGpus(fixed, system, dp * copy, deadline, surely)) return dp * copy;
    }
    return std::nullopt;
  }
  StepModel model(SettingOf(question, system));
  const double steps = *question.run.tokens / question.job.tokens();
  // The GPUs that the plan for `gpus` needs, if it is in time.
  const auto needed = [&](int gpus) -> std::optional<int> {
    const std::optional<TrainingPlan> plan = WorkingPlan(question, model, gpus, deadline / steps);
    if (!plan || plan->run->duration * (surely ? plan->run->spread.high : 1) > deadline) return std::nullopt;
    return std::min(gpus, plan->placement.fewest_gpus);
  };
  // No GPU beats its peak, which rules out the small jobs. More GPUs are never slower, so the rest can be halved.
  const Flops work = ModelFlops(question.model, question.job) * steps;
  int too_few = static_cast<int>(
      std::min<double>(most - 1, work / deadline / system.gpu().Peak(FormatOf(question.job.precision))));
  std::optional<int> enough;
  for (int gpus = too_few; !enough && gpus < most;) {
    too_few = gpus;
    gpus = std::min(most, 2 * gpus + 1);
    enough = needed(gpus);
  }
  if (!enough) return std::nullopt;
  const int domain = system.ScaleUpGpus();
  const auto whole = [&](int gpus) { return gpus > domain ? std::min(most, CeilDiv(gpus, domain) * domain) : gpus; };
  while (whole(*enough) > whole(too_few + 1)) {
    const int middle = too_few + (*enough - too_few) / 2;
    if (const std::optional<int> fewer = needed(middle)) {
      enough = fewer;
    } else {
      too_few = middle;
    }
  }
  return whole(*enough);
}

}  // namespace podplan::plan
