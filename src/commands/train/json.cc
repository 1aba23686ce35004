#include "commands/train/json.h"

#include <algorithm>
#include <cstdint>

#include "base/text.h"
#include "commands/plan_json.h"
#include "commands/train/words.h"

namespace podplan::commands {
namespace {

using plan::TrainingPlan;
using plan::TrainingRow;

void AddRunJson(const plan::WholeRun& run, Value& json) {
  SetTime(json, "run", run.duration, run.spread);
  json.Add("days", run.duration / Days(1));
  json.Add("billed_gpus", run.billed_gpus);
  json.Add("gpu_hours", run.gpu_hours);
  if (run.cost) json.Add("cost", run.cost);
  json.Add("goodput", run.goodput ? run.goodput->share : 1.0);
  if (!run.goodput) return;
  json.Add("checkpoint_bytes", run.checkpoint);
  json.Add("checkpoint_s", run.goodput->checkpoint_time);
  json.Add("checkpoint_interval_s", run.goodput->interval);
  json.Add("job_mtbf_s", run.goodput->job_mtbf);
  json.Add("failures", run.goodput->failures);
  json.Add("spare_nodes", run.goodput->spare_nodes);
}

// A plan's split and headline figures, as in a row of a curve.
Value FiguresJson(const TrainingRow& row, const TrainingPlan& plan) {
  const training::TrainingSplit& split = plan.split;
  const training::TrainingJob& job = row.question.job;
  Value json = Value::Object({{"split", plan::SplitName(split)},
                              {"shape", plan::ShapeName(split)},
                              {"gpus", split.gpus()},
                              {"idle_gpus", IdleGpus(row, plan)},
                              {"nodes", plan.placement.nodes},
                              {"domains", plan.placement.domains},
                              {"segment_nodes", plan.placement.segment_nodes},
                              {"tp", split.tp},
                              {"cp", split.cp},
                              {"pp", split.pp},
                              {"dp", split.dp},
                              {"ep", split.ep},
                              {"expert_tp", split.expert_tp},
                              {"schedule", training::kSchedules[split.schedule]},
                              {"virtual_stages", split.virtual_stages},
                              {"micro_batch", split.micro_batch},
                              {"micro_batches", split.MicroBatches(job)},
                              {"zero", split.zero},
                              {"shard_copies", split.shard_copies},
                              {"recompute", training::kRecomputes[split.recompute]},
                              {"cp_method", training::kCpMethods[split.cp_method]},
                              {"dispatch", split.ep > 1 ? training::kDispatches[split.dispatch] : Value()},
                              {"sequence_parallel", split.sequence_parallel},
                              {"cuda_graphs", split.cuda_graphs},
                              {"moments", split.bf16_moments ? "bf16" : "fp32"},
                              {"fits", plan.estimate.fits},
                              {"basis", evidence::kBases[plan.evidence.basis]},
                              {"site_runs", plan.evidence.site_runs},
                              {"mfu", plan.mfu},
                              {"tokens_per_s", plan.tokens_per_s},
                              {"memory_bytes", plan.estimate.memory.allocated()},
                              {"pipeline_utilisation", Utilisation(split.PipelineFor(job))}});
  SetTime(json, "step", plan.step(), plan.evidence.spread);
  if (plan.run) AddRunJson(*plan.run, json);
  return json;
}

Value PlansJson(const plan::TrainingAnswer& answer) {
  const TrainingRow& row = answer.row();
  const training::Setting setting = SettingOf(row.question, row.system);
  training::StepModel model(setting);
  Value plans = Value::Array();
  for (std::size_t rank = 0; rank < row.outcome.plans.size(); ++rank) {
    const TrainingPlan& plan = row.outcome.plans[rank];
    Value json = FiguresJson(row, plan);
    json.Add("tie", answer.Ties(plan));
    json.Add("unmeasured", plan.evidence.unmeasured);
    json.Add("time", ToJson(plan::PartsOf(plan.estimate.time)));
    json.Add("memory", ToJson(plan::PartsOf(plan.estimate.memory)));
    json.Add("stages", Value::Array(model.Stages(plan.split), [](const training::StageEstimate& stage) {
               return Value::Object({{"layers", stage.layers},
                                     {"forward_s", stage.time.forward},
                                     {"backward_s", stage.time.backward},
                                     {"memory_bytes", stage.memory.allocated()}});
             }));
    json.Add("groups", Value::Array(GroupsOf(row.system, plan.split), [](const PlacedGroup& group) {
               return Value::Object({{"name", Lower(group.name)}, {"ranks", group.ranks}, {"level", group.level}});
             }));
    json.Add("refusal", plan.refusal.empty() ? Value() : plan.refusal);
    json.Add("launch", plan.refusal.empty() ? LaunchOf(plan, setting) : Value());
    json.Add("gates", ToJson(answer.gates[rank]));
    plans.Append(std::move(json));
  }
  return plans;
}

Value RowsJson(const plan::TrainingAnswer& answer) {
  return Value::Array(answer.rows, [&](const TrainingRow& row) {
    Value json = row.outcome.no_split ? Value::Object({{"fits", false}}) : FiguresJson(row, row.plan());
    json.Set("gpus", row.gpus);
    json.Add("used_gpus", row.outcome.summary.gpus);
    json.Add("reason", ReasonOf(row).empty() ? Value() : ReasonOf(row));
    if (answer.sweep == plan::Sweep::kSizes) {
      json.Add("efficiency", row.efficiency);
      json.Add("pays", row.efficiency >= plan::kPayingEfficiency);
      return json;
    }
    json.Add("system", row.system.name);
    json.Add("domain_gpus", row.system.ScaleUpGpus());
    json.Add(answer.sweep == plan::Sweep::kDomains ? "slowdown" : "loss", row.loss);
    json.Add("best", row.works() && &row == &answer.row());
    json.Add("tie", row.tie && &row != &answer.row());
    return json;
  });
}

}  // namespace

Value TrainJson(const plan::TrainingAnswer& answer) {
  const TrainingRow& row = answer.row();
  const plan::TrainingQuestion& question = row.question;
  const training::TrainingJob& job = question.job;
  std::int64_t evaluated = 0;
  for (const TrainingRow& each : answer.rows) evaluated += static_cast<std::int64_t>(each.outcome.splits);
  Value json = Value::Object({{"model", question.model.name},
                              {"system", row.system.name},
                              {"framework", training::kFrameworks[job.framework]},
                              {"precision", training::kPrecisions[job.precision]},
                              {"gradients", SumsInBf16(SettingOf(question, row.system)) ? "bf16" : "fp32"},
                              {"seq", job.seq},
                              {"global_batch", job.global_batch},
                              {"tokens", question.run.tokens},
                              {"expert_imbalance", question.model.has_experts() ? job.expert_imbalance : Value()},
                              {"lora_rank", job.frozen() ? job.lora_rank : Value()},
                              {"weights", job.frozen() ? model::kNumberFormats[job.frozen_format] : Value()},
                              {"evaluated", evaluated},
                              {"domain_gpus", row.system.ScaleUpGpus()}});
  if (answer.sweep != plan::Sweep::kNone) {
    json.Add(answer.sweep == plan::Sweep::kSizes     ? "scaling"
             : answer.sweep == plan::Sweep::kDomains ? "domains"
                                                     : "comparison",
             RowsJson(answer));
  }
  if (question.run.deadline) {
    json.Add("deadline", Value::Object({{"deadline_s", question.run.deadline},
                                        {"gpus", row.works() ? row.gpus : Value()},
                                        {"sure_gpus", answer.sure_gpus}}));
  }
  json.Add("plans", PlansJson(answer));
  json.Add("tie_margin", plan::SplitTieMargin(row.plan().evidence.spread));
  json.Add("rejected", ToJson(answer.rivals));
  json.Add("flips", answer.flips ? ToJson(*answer.flips) : Value());
  json.Add("remedy", answer.remedy ? ToJson(std::vector{*answer.remedy})[0] : Value());
  return json;
}

}  // namespace podplan::commands
