#include "training/setting.h"

#include "base/arithmetic.h"

namespace podplan::training {

int Reach(const hardware::System& system, int gpus, collective::Group group) {
  const int span = group.ranks * group.stride;
  const int domain = system.ScaleUpGpus();
  const bool straddles = domain <= system.gpus_per_node && span < domain && domain < gpus && domain % span != 0;
  return straddles ? domain + 1 : span;
}

bool OverlapsTensor(const hardware::System& system, const TrainingSplit& split) {
  return Reach(system, split.gpus(), TensorGroup(split)) <= system.ScaleUpGpus() &&
         system.levels.front().link != hardware::Link::kPcie;
}

Machine::Machine(const Setting& setting)
    : setting_(setting), gpu_(setting.system.gpu()), tuning_(TuningFor(gpu_, setting.job, setting.constants)) {}

Seconds Machine::Time(collective::Op op, collective::Group group, Bytes size) {
  if (group.ranks == 1) return {};
  if (Reach(system(), job().gpus, group) > group.ranks * group.stride)
    group.per_node = CeilDiv(group.ranks, 2) * group.stride;
  const auto entry = communicators_.try_emplace({group.ranks, group.stride}, setting_.system, group,
                                                collective::Library::kNccl, setting_.collective_constants);
  return tuning_.collective_wait + tuning_.collective_cost * entry.first->second.Price(op, size).time();
}

}  // namespace podplan::training
