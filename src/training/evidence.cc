#include "training/evidence.h"

#include <string>

#include "hardware/situation.h"
#include "model/size.h"

namespace podplan::training {
namespace {

// Past this share of a step, waiting for the host makes a run as hard to predict as the small measured ones.
constexpr double kLaunchBound = 0.05;

}  // namespace

evidence::Situation SituationOf(const Setting& setting, const TrainingSplit& split, const StepTime& time) {
  const TrainingJob& job = setting.job;
  const hardware::System& system = setting.system;
  const std::string framework(kFrameworks[job.framework]);
  const auto leaves_domain = [&](Ranks group) { return group.count > 1 && !LevelOf(system, group).scale_up(); };
  const bool launch_bound = time.work.launch / time.total() > kLaunchBound;
  const Seconds traffic = time.work.tensor + time.work.context + time.work.expert + time.pipeline + time.data;

  evidence::Situation situation{.kind = setting.model.has_experts() ? "expert"
                                        : launch_bound              ? "launch_bound"
                                                                    : "dense"};
  hardware::Describe(system, split.gpus(), situation);
  situation.Has(framework + " on " + GenerationTrait(system.gpu()));
  situation.Has(framework + " in " + std::string(kPrecisions[job.precision]));
  situation.Has(traffic > time.total() / 2, "traffic that takes most of the step");
  situation.Has(leaves_domain(TensorGroup(split)), "TP beyond the scale-up domain");
  situation.Has(leaves_domain(ContextGroup(split)), "CP beyond the scale-up domain");
  situation.Has(split.virtual_stages > 1 && !EndsCanGive(setting.model.layers(), split.chunks()),
                "interleaved chunks of ragged sizes");
  situation.Has(split.shard_copies > 1, "hybrid sharding");
  situation.Has(split.zero > 1, "ZeRO 2 or 3 in " + framework);
  situation.Has(split.dp < split.gpus(), "TP, CP or PP in " + framework);
  situation.Has(setting.model.has_experts(), "experts in " + framework);
  situation.Has(TraitsOf(split.schedule).splits_backward, std::string(TraitsOf(split.schedule).title));
  situation.Has(split.dispatch == Dispatch::kDeepEpFp8, "FP8 dispatch");
  situation.Has(job.frozen(), "LoRA");
  situation.Has(split.expert_tp > 1, "experts split by TP");
  situation.Has(job.expert_imbalance > 1, "uneven routing");
  situation.Has(setting.model.has_sparse_attention() || setting.model.has_state(), "sparse or linear attention");
  situation.Measure("a parameter count", model::TotalParams(setting.model), FormatCount);
  situation.MeasureUpTo("a GPU count", split.gpus());
  situation.MeasureUpTo("a sequence length", job.seq, framework);
  return situation;
}

Evidence EvidenceFor(const Setting& setting, const TrainingSplit& split, const StepTime& time) {
  const evidence::Confidence confidence = Judge(setting.constants, SituationOf(setting, split, time),
                                                setting.system.SiteOf(kFrameworks[setting.job.framework]));
  return {confidence, confidence.Of("step_s")};
}

}  // namespace podplan::training
