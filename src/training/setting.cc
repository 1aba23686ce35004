#include "training/setting.h"

#include "base/arithmetic.h"
#include "evidence/site.h"
#include "training/placement.h"

namespace podplan::training {
namespace {

Tuning TuningAtSite(const Setting& setting) {
  const evidence::Site* site = setting.system.SiteOf(kFrameworks[setting.job.framework]);
  if (site == nullptr || setting.constants == nullptr)
    return TuningFor(setting.system.gpu(), setting.job, setting.constants);
  const evidence::Constants adjusted = Adjusted(*setting.constants, site->factors);
  return TuningFor(setting.system.gpu(), setting.job, &adjusted);
}

}  // namespace

int Together(const hardware::System& system, Ranks group) {
  const int domain = system.ScaleUpGpus();
  if (group.segment == 0 || group.segment % group.span() == 0) return domain;
  return std::min(domain, group.span() < group.segment ? CeilDiv(group.count, 2) * group.stride : group.segment);
}

const hardware::Level& LevelOf(const hardware::System& system, Ranks group) {
  const bool leaves = group.span() > Together(system, group);
  return system.levels[system.LevelSpanning(leaves ? std::max(group.span(), system.ScaleUpGpus() + 1) : group.span())];
}

bool OverlapsTensor(const Setting& setting, const TrainingSplit& split) {
  return setting.job.overlap && TraitsOf(setting.job.framework).transformer_engine &&
         split.tp <= Together(setting.system, TensorGroup(split)) &&
         setting.system.levels.front().link != hardware::Link::kPcie;
}

bool NeedsOwnCode(const TrainingJob& job, const TrainingSplit& split) {
  return TraitsOf(split.schedule).pairs_passes && !TraitsOf(job.framework).Launches(split.schedule);
}

bool MayOverlapExperts(const TrainingJob& job, const TrainingSplit& split) {
  const FrameworkTraits& framework = TraitsOf(job.framework);
  return job.overlap && split.ep > 1 &&
         (NeedsOwnCode(job, split) || (framework.overlaps_experts && split.recompute != Recompute::kFull));
}

bool OverlapsExperts(const TrainingJob& job, const TrainingSplit& split) {
  return (split.schedule == Schedule::kInterleaved || TraitsOf(split.schedule).pairs_passes) &&
         MayOverlapExperts(job, split);
}

bool LeanByCustom(const Setting& setting) {
  return TraitsOf(setting.job.framework).bf16_state && (setting.job.narrow() || setting.model.has_experts());
}

Machine::Machine(const Setting& setting)
    : setting_(setting),
      gpu_(setting.system.gpu()),
      framework_(TraitsOf(setting.job.framework)),
      tuning_(TuningAtSite(setting)),
      sums_in_bf16_(SumsInBf16(setting)) {}

Seconds Machine::Time(collective::Op op, Ranks group, Bytes size) {
  if (group.count == 1) return {};
  const int together = Together(system(), group);
  auto entry = communicators_.find({group.count, group.stride, together});
  if (entry == communicators_.end()) {
    if (!segmented_.contains(together)) segmented_.emplace(together, InSegments(system(), together));
    entry = communicators_
                .try_emplace({group.count, group.stride, together}, segmented_.at(together),
                             collective::Group{group.count, group.stride}, collective::Library::kNccl,
                             setting_.collective_constants)
                .first;
  }
  return tuning_.collective_wait + tuning_.collective_cost * entry->second.Price(op, size).time();
}

}  // namespace podplan::training
