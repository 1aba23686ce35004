#include "commands/train/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/format.h"
#include "commands/plan_json.h"
#include "plan/training/reasons.h"
#include "training/evidence.h"
#include "training/frameworks/traits.h"

namespace podplan::commands {
namespace {

using plan::TrainingPlan;
using training::Setting;

constexpr std::size_t kMostPlans = 10;
constexpr double kMostBoundedCandidates = 8e6;
constexpr double kSearchesForFlips = 7;  // At worst, one for each change of hardware.

Value Stages(const Setting& setting, const training::TrainingSplit& split) {
  return Value::Array(training::StepModel(setting).Stages(split), [](const training::StageEstimate& stage) {
    return Value::Object({{"layers", stage.layers},
                          {"forward_s", stage.time.forward},
                          {"backward_s", stage.time.backward},
                          {"memory_bytes", stage.memory.allocated()}});
  });
}

// The level of the system that each kind of traffic crosses.
Value Groups(const hardware::System& system, const training::TrainingSplit& split) {
  using namespace training;
  Value groups = Value::Array();
  for (const auto& [name, group] : {std::pair{"tp", TensorGroup(split)},
                                    {"cp", ContextGroup(split)},
                                    {"ep", ExpertGroup(split)},
                                    {"dp", DataGroup(split)},
                                    {"pp", PipelineGroup(split)}}) {
    if (group.ranks == 1) continue;
    const hardware::Level& level = system.levels[system.LevelSpanning(Reach(system, split.gpus(), group))];
    groups.Append(Value::Object({{"name", name}, {"ranks", group.ranks}, {"level", level.name}}));
  }
  return groups;
}

void AddDetails(const Setting& setting, const TrainingPlan& plan, Value& json) {
  const training::TrainingSplit& split = plan.split;
  const std::optional<std::string> refusal = plan::Refusal(setting, split);
  json.Add("unmeasured", EvidenceFor(setting, split, plan.estimate.time).unmeasured);
  json.Add("time", ToJson(plan::PartsOf(plan.estimate.time)));
  json.Add("memory", ToJson(plan::PartsOf(plan.estimate.memory)));
  json.Add("stages", Stages(setting, split));
  json.Add("groups", Groups(setting.system, split));
  json.Add("refusal", refusal);
  json.Add("launch", refusal ? Value() : TraitsOf(setting.job.framework).launch(setting, split));
}

Bytes Spare(const Setting& setting, const TrainingPlan& plan) {
  return setting.system.gpu().memory - plan.estimate.memory.needed();
}

void WarnOfTightFit(const SearchedJob& job, std::vector<std::string>& warnings) {
  const TrainingPlan& best = job.outcome.plans.front();
  const auto roomy = [&](const TrainingPlan& plan) { return Roomy(job.setting, plan); };
  if (const std::optional<TrainingPlan>& tight = job.outcome.passed_over) {
    warnings.push_back(fmt::format("One plan is {} quicker, but has only {} to spare and might not start: {}.",
                                   FormatPercent(1 - tight->step() / best.step()), Format(Spare(job.setting, *tight)),
                                   plan::SplitName(tight->split)));
  }
  if (!best.estimate.fits || roomy(best)) return;
  std::string warning = fmt::format(
      "The plan fits with only {} to spare, which is within the memory model's error. Try a few steps first.",
      Format(Spare(job.setting, best)));
  if (const auto safer = std::ranges::find_if(job.outcome.plans, roomy); safer != job.outcome.plans.end()) {
    warning += fmt::format(" A roomier plan is {} slower and has {} to spare: {}.",
                           FormatPercent(safer->step() / best.step() - 1), Format(Spare(job.setting, *safer)),
                           plan::SplitName(safer->split));
  }
  warnings.push_back(warning);
}

void Warn(const SearchedJob& job, std::vector<std::string>& warnings) {
  const Setting& setting = job.setting;
  const hardware::System& system = setting.system;
  WarnOfTightFit(job, warnings);
  if (setting.constants != nullptr && training::SixteenBitSpeed(system.gpu(), setting.job, *setting.constants) < 1) {
    warnings.push_back(fmt::format(
        "The 16-bit rate of the {} rests on one machine's runs, which were slow. A tuned job may be quicker, and gain "
        "less from FP8.",
        system.gpu().name));
  }
  if (job.pins.sequence_parallel == true && job.pins.tp == 1) {
    warnings.emplace_back("Sequence parallelism needs TP above 1. Megatron turns it off, and so does this estimate.");
  }
  const int gpus = job.setting.job.gpus;
  if (gpus > system.gpus_per_node && gpus % system.gpus_per_node != 0) {
    warnings.push_back(fmt::format(
        "{} GPUs do not fill whole nodes of {}. The estimate packs them; the launch command spreads them evenly.", gpus,
        system.gpus_per_node));
  }
}

}  // namespace

Value PlanRow(const Setting& setting, const TrainingPlan& plan, const plan::RunLength& run) {
  const training::TrainingSplit& split = plan.split;
  const training::TrainingJob& job = setting.job;
  const training::Evidence figures = EvidenceFor(setting, split, plan.estimate.time);
  Value json = Value::Object({{"split", plan::SplitName(split)},
                              {"shape", plan::ShapeName(split)},
                              {"gpus", job.gpus},
                              {"tp", split.tp},
                              {"cp", split.cp},
                              {"pp", split.pp},
                              {"dp", split.dp},
                              {"ep", split.ep},
                              {"expert_tp", split.expert_tp},
                              {"virtual_stages", split.virtual_stages},
                              {"micro_batch", split.micro_batch},
                              {"micro_batches", split.MicroBatches(job)},
                              {"zero", split.zero},
                              {"shard_copies", split.shard_copies},
                              {"recompute", training::kRecomputes[split.recompute]},
                              {"cp_method", training::kCpMethods[split.cp_method]},
                              {"sequence_parallel", split.sequence_parallel},
                              {"fits", plan.estimate.fits},
                              {"basis", evidence::kBases[figures.basis]},
                              {"mfu", Mfu(setting, plan)},
                              {"tokens_per_s", job.tokens() / plan.step().value()},
                              {"memory_bytes", plan.estimate.memory.allocated()},
                              {"pipeline_utilisation", Utilisation(training::PipelineOf(job, split))}});
  SetTime(json, "step", plan.step(), figures.spread);
  if (!run.tokens) return json;
  const Seconds duration = std::ceil(*run.tokens / job.tokens()) * plan.step();
  const double gpu_hours = duration / Seconds(3600) * job.gpus;
  SetTime(json, "run", duration, figures.spread);
  json.Add("days", duration / Seconds(86400));
  json.Add("gpu_hours", gpu_hours);
  if (run.price) json.Add("cost", gpu_hours * *run.price);
  return json;
}

void AddPlans(const SearchedJob& job, const plan::RunLength& run, const evidence::Constants* pool_constants,
              const Context& context, Answer& answer) {
  const Setting& setting = job.setting;
  const TrainingPlan& best = job.outcome.plans.front();
  const evidence::Spread spread = job.outcome.summary.spread;
  const bool crosses = setting.job.gpus > setting.system.ScaleUpGpus();
  const std::optional<TrainingPlan> inside = crosses ? plan::BestInsideDomain(setting) : std::nullopt;

  Value plans = Value::Array();
  for (const TrainingPlan& plan : job.outcome.plans) {
    const bool first = &plan == &best;
    if (!first && (!plan.estimate.fits || plans.items().size() == kMostPlans)) break;
    Value json = PlanRow(setting, plan, run);
    json.Add("tie", !first && plan::Tied(best.step().value(), plan.step().value(), spread));
    AddDetails(setting, plan, json);
    json.Add("gates", ToJson(plan::GatesOf(setting, plan, inside, pool_constants)));
    plans.Append(std::move(json));
  }
  answer.negative = !best.estimate.fits || plan::Refusal(setting, best.split);
  const bool too_long = context.bounded && kSearchesForFlips * job.outcome.splits > kMostBoundedCandidates;
  if (too_long)
    answer.warnings.emplace_back("The command line also says which changes of hardware would change the choice.");
  const bool chosen = !answer.negative && job.outcome.plans.size() > 1 && !too_long;
  const auto remedy = best.estimate.fits ? std::nullopt : plan::Remedy(setting, job.pins);
  Value& result = answer.result;
  result.Set("plans", std::move(plans));
  result.Set("tie_margin", plan::TieMargin(spread));
  result.Set("rejected",
             answer.negative ? Value::Array() : ToJson(plan::RivalsOf(setting, job.pins, job.outcome.plans)));
  result.Set("flips", chosen ? ToJson(plan::FlipsOf(setting, job.pins, best, spread)) : Value());
  result.Set("remedy", remedy ? ToJson(std::vector{*remedy})[0] : Value());
  Warn(job, answer.warnings);
}

}  // namespace podplan::commands
