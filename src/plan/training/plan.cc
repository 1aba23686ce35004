#include "plan/training/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/text.h"
#include "training/frameworks/launch.h"
#include "training/layer_shape.h"

namespace podplan::plan {
namespace {

// Of two independent errors.
evidence::Spread BothSpreads(evidence::Spread a, evidence::Spread b) {
  return {std::exp(-std::hypot(std::log(a.low), std::log(b.low))),
          std::exp(std::hypot(std::log(a.high), std::log(b.high)))};
}

WholeRun WholeRunOf(const TrainingPlan& plan, const training::Setting& setting, const RunLength& length) {
  const int node = setting.system.gpus_per_node;
  const training::Placement& placement = plan.placement;
  const double steps = std::ceil(*length.tokens / setting.job.tokens());
  WholeRun run{.steps = steps,
               .duration = steps * plan.step(),
               .spread = plan.evidence.spread,
               .checkpoint = CheckpointSize(setting),
               .billed_gpus = placement.billed_gpus};
  if (length.reliability) {
    const int idle_nodes = std::max(0, placement.billed_gpus / node - placement.nodes);
    run.goodput =
        GoodputOf(*length.reliability, {plan.split.gpus(), placement.nodes, idle_nodes, run.checkpoint}, run.duration);
    run.duration /= run.goodput->share;
    run.spread = BothSpreads(run.spread, run.goodput->spread);
    run.billed_gpus += std::max(0, run.goodput->spare_nodes - idle_nodes) * std::min(node, placement.billed_gpus);
  }
  run.gpu_hours = run.duration / Hours(1) * run.billed_gpus;
  if (length.price) run.cost = run.gpu_hours * *length.price;
  return run;
}

}  // namespace

TrainingPlan Completed(const PricedSplit& priced, const training::Setting& setting, const RunLength& run) {
  const training::TrainingSplit& split = priced.split;
  const training::Candidate candidate{setting.model, setting.system, setting.job, split};
  const FlopRate peak = split.gpus() * setting.system.gpu().Peak(FormatOf(setting.job.precision));
  TrainingPlan plan{priced, PlacementOf(setting.system, split), EvidenceFor(setting, split, priced.estimate.time)};
  if (const training::Rule* rule = Violation(candidate)) plan.refusal = rule->Explain(candidate);
  plan.mfu = ModelFlops(setting.model, setting.job) / plan.step() / peak;
  plan.tokens_per_s = setting.job.tokens() / plan.step().value();
  if (run.tokens) plan.run = WholeRunOf(plan, setting, run);
  return plan;
}

std::string LaunchOf(const TrainingPlan& plan, const training::Setting& setting) {
  training::Launch launch{setting, plan.split, plan.placement};
  if (plan.run) launch.steps = plan.run->steps;
  if (plan.run && plan.run->goodput)
    launch.checkpoint_steps = std::max(1.0, std::round(plan.run->goodput->interval / plan.step()));
  return LaunchScript(launch);
}

bool SameShape(const training::TrainingSplit& a, const training::TrainingSplit& b) {
  return std::tie(a.tp, a.cp, a.pp, a.dp, a.ep, a.expert_tp) == std::tie(b.tp, b.cp, b.pp, b.dp, b.ep, b.expert_tp);
}

std::string ShapeName(const training::TrainingSplit& split) {
  std::vector<std::string> words;
  for (const auto& [name, size] : {std::pair{"TP", split.tp},
                                   {"CP", split.cp},
                                   {"PP", split.pp},
                                   {"DP", split.dp},
                                   {"EP", split.ep},
                                   {"ETP", split.expert_tp}}) {
    if (size > 1) words.push_back(fmt::format("{}{}", name, size));
  }
  return words.empty() ? "DP1" : Join(words, " ");
}

std::string SplitName(const training::TrainingSplit& split) {
  std::string name = ShapeName(split);
  if (const training::ScheduleTraits& schedule = TraitsOf(split.schedule); schedule.splits_backward) {
    name += fmt::format(", {}", schedule.title);
  } else if (split.virtual_stages > 1) {
    name += fmt::format(", {} virtual stages", split.virtual_stages);
  }
  name += fmt::format(", micro-batch {}, ZeRO {}", split.micro_batch, split.zero);
  if (split.shard_copies > 1) name += fmt::format(" over {} ranks", split.dp * split.cp / split.shard_copies);
  if (split.recompute != training::Recompute::kNone) {
    name += fmt::format(", {} recomputation", training::kRecomputes[split.recompute]);
  }
  if (split.cuda_graphs) name += ", CUDA graphs";
  if (split.bf16_moments) name += ", BF16 moments";
  return name;
}

std::vector<Part<Seconds>> PartsOf(const training::StepTime& time) {
  const training::Work& work = time.work;
  return {
      {"forward_compute", work.forward},   {"backward_compute", work.backward}, {"recomputation", work.recompute},
      {"host_overhead", work.launch},      {"tensor_traffic", work.tensor},     {"context_traffic", work.context},
      {"expert_traffic", work.expert},     {"pipeline_traffic", time.pipeline}, {"data_parallel_traffic", time.data},
      {"stage_imbalance", time.imbalance}, {"pipeline_bubble", time.bubble},    {"optimiser", time.optimizer},
      {"stragglers", time.jitter}};
}

std::vector<Part<Bytes>> PartsOf(const training::Memory& memory) {
  return {{"weights", memory.weights},         {"gradients", memory.gradients}, {"optimiser_state", memory.optimizer},
          {"activations", memory.activations}, {"logits", memory.logits},       {"buffers", memory.buffers},
          {"reserve", memory.reserve}};
}

std::vector<Part<Seconds>> PartsOfPace(const PricedSplit& priced) {
  std::vector<Part<Seconds>> parts = PartsOf(priced.estimate.time);
  parts.push_back({"checkpoints_and_failures", priced.pace - priced.step()});
  return parts;
}

}  // namespace podplan::plan
