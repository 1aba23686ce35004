#include "commands/train/workload.h"

#include <fmt/core.h>

#include "base/error.h"
#include "commands/inputs.h"
#include "training/evidence.h"
#include "training/layer_shape.h"

namespace podplan::commands {
namespace {

using training::Framework;
using training::Precision;
using training::Setting;

constexpr int kMostSequences = 10'000'000;

void CheckPrecision(const training::TrainingJob& job, const hardware::Gpu& gpu) {
  const std::string_view name = training::kPrecisions[job.precision];
  const bool fp8 = job.precision == Precision::kFp8;
  const bool fp4 = job.precision == Precision::kFp4;
  if ((fp8 && !gpu.fp8) || (fp4 && !gpu.fp4)) {
    throw InputError("--precision", fmt::format("the {} has no {} arithmetic", gpu.name, name), "Use bf16");
  }
  const bool lacking = job.framework == Framework::kFsdp ? fp4 || job.precision == Precision::kFp16
                                                         : job.framework == Framework::kMegatron2022 && (fp8 || fp4);
  if (lacking) {
    throw InputError("--precision", fmt::format("{} does not train in {}", training::kFrameworks[job.framework], name),
                     "Use bf16, or --framework megatron");
  }
}

}  // namespace

std::vector<Option> TrainingOptions(bool required) {
  return {{.name = "seq",
           .type = Type::kInteger,
           .help = "Tokens in a training sequence",
           .fallback = "4096",
           .most = kMostTokens},
          {.name = "global-batch",
           .type = Type::kInteger,
           .help = "Sequences in a training step",
           .most = kMostSequences,
           .required = required},
          {.name = "framework",
           .type = Type::kChoice,
           .help = "Training framework; fsdp is torchtitan",
           .fallback = "megatron",
           .choices = training::kFrameworks.All()},
          {.name = "precision",
           .type = Type::kChoice,
           .help = "Precision of the layers' matrix products in training",
           .fallback = "bf16",
           .choices = training::kPrecisions.All()},
          {.name = "expert-imbalance",
           .type = Type::kNumber,
           .help = "Tokens routed to the busiest expert rank in training, over the mean",
           .fallback = "1",
           .most = 1000}};
}

Setting ReadTrainingSetting(const Args& args, const model::Model& model, const hardware::System& system, int gpus) {
  const training::TrainingJob job{.framework = args.Get("framework", training::kFrameworks),
                                  .precision = args.Get("precision", training::kPrecisions),
                                  .gpus = gpus,
                                  .seq = args.Get<int>("seq"),
                                  .global_batch = args.Get<int>("global-batch"),
                                  .expert_imbalance = args.Get<double>("expert-imbalance")};
  system.LevelSpanning(gpus);
  CheckPrecision(job, system.gpu());
  if (job.expert_imbalance > 1 && !model.has_experts()) {
    throw InputError("--expert-imbalance", "the model has no experts", "Leave it out");
  }
  if (job.framework == Framework::kMegatron2022 && model.has_experts()) {
    throw InputError("--framework", "megatron-2022 cannot train a model with experts", "Use megatron or fsdp");
  }
  if (job.precision == Precision::kFp16 && model.has_experts()) {
    throw InputError("--precision", "Megatron does not train experts in fp16", "Use bf16");
  }
  return {model, system, job, ConstantsUnlessIdeal(args, "training"), ConstantsUnlessIdeal(args, "collective")};
}

void RequireCandidates(const Setting& setting, const plan::TrainingSpace& space) {
  if (!space.families.empty()) return;
  const auto& [rule, split] = space.obstacle;
  throw InputError(rule->flag, rule->explain({setting.model, setting.job, split}),
                   "Change that or the number of GPUs, or pin less");
}

void LimitCandidates(double candidates, const Context& context) {
  context.LimitWork(candidates, kMostBoundedCandidates, "candidate splits", "--gpus");
}

TrainingFigures FiguresOf(const Setting& setting, const plan::TrainingPlan& plan) {
  const training::TrainingJob& job = setting.job;
  const training::Evidence evidence = EvidenceFor(setting, plan.split, plan.estimate.time);
  const FlopRate peak = job.gpus * setting.system.gpu().Peak(training::FormatOf(job.precision));
  return {.split = plan::SplitName(plan.split),
          .fits = plan.estimate.fits,
          .step = plan.step(),
          .spread = evidence.spread,
          .basis = evidence.basis,
          .mfu = training::ModelFlops(setting.model, job) / plan.step() / peak,
          .tokens_per_s = job.tokens() / plan.step().value()};
}

TrainingFigures BestTraining(const Args& args, const Context& context, const model::Model& model,
                             const hardware::System& system, int gpus) {
  const Setting setting = ReadTrainingSetting(args, model, system, gpus);
  const plan::TrainingSpace space = plan::Enumerate(setting, {});
  RequireCandidates(setting, space);
  LimitCandidates(space.size, context);
  return FiguresOf(setting, plan::Rank(setting, space).front());
}

}  // namespace podplan::commands
