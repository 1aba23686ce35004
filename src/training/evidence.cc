#include "training/evidence.h"

#include <algorithm>
#include <span>

#include "base/format.h"

namespace podplan::training {
namespace {

// Past this share of a step, waiting for the host makes a run as hard to predict as the small measured ones.
constexpr double kLaunchBound = 0.05;

std::vector<std::string> Unmeasured(const Setting& setting, const TrainingSplit& split, const StepTime& time) {
  const TrainingJob& job = setting.job;
  const hardware::System& system = setting.system;
  const bool fsdp = job.framework == Framework::kFsdp;
  const double most_gpus = setting.constants->Get("most_gpus_measured");
  const auto leaves_domain = [&](collective::Group group) {
    return group.ranks > 1 && Reach(system, job.gpus, group) > system.ScaleUpGpus();
  };
  const auto spanned = std::span(system.levels).first(system.LevelSpanning(job.gpus) + 1);
  const auto tapered = [](const hardware::Level& level) { return level.oversubscription > 1; };
  std::vector<std::string> found;
  const auto note = [&](bool applies, const std::string& what) {
    if (applies) found.push_back(what);
  };
  const bool known = system.basis == evidence::Basis::kCalibrated && system.levels.front().calibrated_up_to != 0;
  note(!known, "this system");
  note(known && !Measured(system.gpu(), job.framework, *setting.constants), "this framework on this generation of GPU");
  note(job.gpus > most_gpus, "more than " + Counted(most_gpus, "GPU"));
  note(std::ranges::any_of(spanned, tapered), "an oversubscribed network");
  const Seconds traffic = time.work.tensor + time.work.context + time.work.expert + time.pipeline + time.data;
  note(traffic > time.total() / 2, "traffic that takes most of the step");
  note(leaves_domain(TensorGroup(split)), "TP beyond the scale-up domain");
  note(leaves_domain(ContextGroup(split)), "CP beyond the scale-up domain");
  note(split.virtual_stages > 1 && !EndsCanGive(setting.model.layers(), split.pp * split.virtual_stages),
       "interleaved chunks of ragged sizes");
  note(split.shard_copies > 1, "hybrid sharding");
  note(!fsdp && split.zero > 1, "ZeRO 2 or 3 in Megatron");
  note(fsdp && (split.dp < job.gpus || setting.model.has_experts()), "FSDP with TP, CP, PP or experts");
  note(fsdp && job.precision != Precision::kBf16, "FSDP at this precision");
  note(fsdp && job.seq > setting.constants->Get("fsdp.longest_seq_measured"), "FSDP with sequences this long");
  note(split.expert_tp > 1, "experts split by TP");
  note(job.expert_imbalance > 1, "uneven routing");
  note(setting.model.has_sparse_attention() || setting.model.has_state(), "sparse or linear attention");
  return found;
}

}  // namespace

Evidence EvidenceFor(const Setting& setting, const TrainingSplit& split, const StepTime& time) {
  if (setting.constants == nullptr) return {};
  const bool launch_bound = time.work.launch / time.total() > kLaunchBound;
  // Where even the compute rates are borrowed, the widest range is the least misleading.
  const bool doubtful =
      setting.model.has_experts() || !Measured(setting.system.gpu(), setting.job.framework, *setting.constants);
  const std::string runs = doubtful ? "expert_step" : launch_bound ? "small_step" : "step";
  Evidence evidence{.spread = {setting.constants->Get(runs, "range_low"), setting.constants->Get(runs, "range_high")},
                    .unmeasured = Unmeasured(setting, split, time)};
  evidence.basis = evidence.unmeasured.empty() ? evidence::Basis::kCalibrated : evidence::Basis::kExtrapolated;
  // As in serving, an extrapolation is allowed the measured error twice over.
  const auto [low, high] = evidence.spread;
  if (!doubtful && !evidence.unmeasured.empty()) evidence.spread = {low * low, high * high};
  return evidence;
}

}  // namespace podplan::training
