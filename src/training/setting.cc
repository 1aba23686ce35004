#include "training/setting.h"

#include "base/arithmetic.h"
#include "base/quantity.h"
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

hardware::System InOneDomain(hardware::System system) {
  system.levels.resize(1);
  system.levels.front().gpus = kMostGpus;
  return system;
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

const collective::Communicator& Machine::CommunicatorOf(Ranks group, int together) {
  const std::array key{group.count, group.stride, together};
  if (const auto known = communicators_.find(key); known != communicators_.end()) return known->second;
  if (!regrouped_.contains(together))
    regrouped_.emplace(together, together == kMostGpus ? InOneDomain(system()) : InSegments(system(), together));
  return communicators_
      .try_emplace(key, regrouped_.at(together), collective::Group{group.count, group.stride},
                   collective::Library::kNccl, setting_.collective_constants)
      .first->second;
}

Seconds Machine::Time(collective::Op op, Ranks group, Bytes size) {
  if (group.count == 1) return {};
  const int together = Together(system(), group);
  Seconds time = CommunicatorOf(group, together).Price(op, size).time();
  // In a benchmark, a ring gains a little by leaving its domain, as the NICs take a hop off the scale-up links. A
  // step's NICs have other traffic, and a smaller domain must never look the quicker.
  const bool ring = op == collective::Op::kAllGather || op == collective::Op::kReduceScatter;
  if (ring && group.stride < together && group.span() > together &&
      system().levels.front().link == hardware::Link::kSwitch)
    time = std::max(time, CommunicatorOf({group.count}, kMostGpus).Price(op, size).time());
  return tuning_.collective_wait + tuning_.collective_cost * time;
}

}  // namespace podplan::training
