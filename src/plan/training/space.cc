#include "plan/training/space.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "base/arithmetic.h"
#include "base/format.h"
#include "training/exchange.h"
#include "training/frameworks/traits.h"
#include "training/layout.h"
#include "training/placement.h"

namespace podplan::plan {
namespace {

using training::Schedule;
using training::Scope;
using training::TrainingSplit;

// Bounds on what is searched. A pin may go past them.
constexpr int kMostMicroBatch = 64;
constexpr int kMostVirtualStages = 16;
constexpr int kFewestTokensPerCpRank = 512;
constexpr int kMostCp = 512;

template <typename T>
std::vector<T> Choices(const std::optional<T>& pin, std::vector<T> free) {
  return pin ? std::vector<T>{*pin} : std::move(free);
}

std::vector<int> DivisorsUpTo(int count, int most) {
  std::vector<int> divisors = Divisors(count);
  std::erase_if(divisors, [&](int divisor) { return divisor > std::max(1, most); });
  return divisors;
}

}  // namespace

int CopyGpus(const TrainingSplit& split) { return std::max(split.tp * split.cp, split.expert_gpus()) * split.pp; }

TrainingSpace::TrainingSpace(const training::Setting& setting, const TrainingPins& pins, int gpus,
                             std::vector<const training::Rule*> waived)
    : setting_(setting),
      pins_(pins),
      gpus_(gpus),
      waived_(std::move(waived)),
      batch_divisors_(DivisorsUpTo(setting.job.global_batch, gpus)),
      micro_batches_(Choices(pins.micro_batch, DivisorsUpTo(setting.job.global_batch, kMostMicroBatch))),
      schedules_(Choices(pins.schedule, TraitsOf(setting.job.framework).schedules)),
      moments_(
          Choices(pins.bf16_moments, training::LeanByCustom(setting) ? std::vector{false, true} : std::vector{false})) {
  std::ranges::reverse(batch_divisors_);
  std::ranges::reverse(micro_batches_);
  // Virtual stages pinned alone mean Megatron's: no other schedule has a choice of them.
  if (pins.virtual_stages && !pins.schedule) {
    schedules_ = {*pins.virtual_stages > 1 ? Schedule::kInterleaved : Schedule::k1F1B};
  }
  fills_bubbles_ =
      std::ranges::any_of(schedules_, [](Schedule schedule) { return TraitsOf(schedule).splits_backward; });
}

bool TrainingSpace::Allowed(const TrainingSplit& split, Scope scope) {
  const training::Rule* rule = Violation({setting_.model, setting_.system, setting_.job, split}, scope, waived_);
  if (rule == nullptr) return true;
  if (obstacle_ == nullptr || rule > obstacle_) {
    obstacle_ = rule;
    obstructed_ = split;
  }
  return false;
}

// Where TP and EP are both pinned, the split is the one that Megatron makes of those two options: its experts are
// split by TP too, if that divides.
void TrainingSpace::AddExpertSplits(TrainingSplit split, Splits& splits) const {
  const training::FrameworkTraits& framework = TraitsOf(setting_.job.framework);
  const int stage_gpus = gpus_ / pins_.pp.value_or(1);
  for (const int ep : Choices(pins_.ep, DivisorsUpTo(std::max(1, setting_.model.experts()), stage_gpus))) {
    split.ep = ep;
    std::vector<int> expert_tps = {1};
    if (split.tp > 1 && setting_.model.has_experts() && framework.splits_experts) expert_tps.push_back(split.tp);
    if (pins_.fix_shape() && pins_.ep && stage_gpus / split.tp % ep == 0) expert_tps = {expert_tps.back()};
    for (const int expert_tp : Choices(pins_.expert_tp, expert_tps)) {
      split.expert_tp = expert_tp;
      split.dispatch =
          ep == 1 ? training::Dispatch::kAllToAll : pins_.dispatch.value_or(UsualDispatch(setting_, split));
      splits.push_back(split);
    }
  }
}

TrainingSpace::Splits TrainingSpace::Layers() {
  using enum training::CpMethod;
  const training::TrainingJob& job = setting_.job;
  const std::vector<int> cps =
      DivisorsUpTo(std::max(1, job.seq / 2), std::min(kMostCp, job.seq / kFewestTokensPerCpRank));
  Splits shapes;
  TrainingSplit split{.micro_batch = micro_batches_.back(), .schedule = schedules_.front()};
  for (const int tp : Choices(pins_.tp, DivisorsUpTo(setting_.model.heads(), gpus_))) {
    split.tp = tp;
    for (const int cp : Choices(pins_.cp, cps)) {
      split.cp = cp;
      if (std::int64_t{tp} * cp > gpus_) continue;
      for (const bool sequences : tp > 1 ? Choices(pins_.sequence_parallel, {true, false}) : std::vector{false}) {
        split.sequence_parallel = sequences;
        for (const training::CpMethod method :
             cp > 1 ? Choices(pins_.cp_method, {kRing, kAllToAll}) : std::vector{kRing}) {
          split.cp_method = method;
          AddExpertSplits(split, shapes);
        }
      }
    }
  }
  std::erase_if(shapes, [&](const TrainingSplit& shape) { return !Allowed(shape, Scope::kLayer); });
  return shapes;
}

TrainingSpace::Splits TrainingSpace::Kernels(TrainingSplit split) {
  const training::FrameworkTraits& framework = TraitsOf(setting_.job.framework);
  Splits splits;
  for (const training::Recompute recompute : Choices(pins_.recompute, framework.recomputes)) {
    split.recompute = recompute;
    for (const bool graphs :
         Choices(pins_.cuda_graphs, framework.cuda_graphs ? std::vector{false, true} : std::vector{false})) {
      split.cuda_graphs = graphs;
      if (Allowed(split, Scope::kKernels)) splits.push_back(split);
    }
  }
  return splits;
}

// Each stage's share falls with the stages, and the bubble grows by at least a layer's time for each.
double TrainingSpace::LeastPasses(const TrainingSplit& split) const {
  const double micro_batches = split.MicroBatches(setting_.job);
  const double for_each_stage = fills_bubbles_ ? 0 : 1.0 / (setting_.model.layers() + 2);
  const double stages = fills_bubbles_ ? MostStages(split)
                                       : std::min<double>(MostStages(split), std::sqrt(micro_batches / for_each_stage));
  return micro_batches / stages + (stages - 1) * for_each_stage;
}

std::vector<int> TrainingSpace::Dps(const TrainingSplit& split) const {
  const int most = gpus_ / (split.tp * split.cp) / FewestStages();
  if (pins_.dp) return *pins_.dp <= most ? std::vector{*pins_.dp} : std::vector<int>();
  if (pins_.fix_shape())
    return most * split.tp * split.cp * *pins_.pp == gpus_ ? std::vector{most} : std::vector<int>();
  std::vector<int> dps;
  dps.reserve(batch_divisors_.size());
  for (const int dp : batch_divisors_) {
    const bool divides = dp <= most && setting_.job.global_batch / dp % split.micro_batch == 0;
    if (divides && dp * split.tp * split.cp % split.expert_gpus() == 0) dps.push_back(dp);
  }
  return dps;
}

int TrainingSpace::MostStages(const TrainingSplit& split) const {
  const int per_stage = std::max(split.tp * split.cp, split.expert_gpus());
  return std::min(pins_.pp.value_or(std::min(setting_.model.layers(), gpus_ / split.stage_gpus())),
                  pins_.most_copy_gpus ? *pins_.most_copy_gpus / per_stage : gpus_);
}

bool TrainingSpace::AllowsShape(const TrainingSplit& split) { return Allowed(split, Scope::kShape); }

// Whole-DP sharding, and the hybrids that keep each set of shards within one level of the system.
std::vector<int> TrainingSpace::ShardCopies(const TrainingSplit& split) const {
  if (pins_.shard_copies || pins_.zero || split.zero == 0) return {pins_.shard_copies.value_or(1)};
  const int ranks = split.dp * split.cp;
  std::vector<int> choices = {1};
  for (const hardware::Level& level : setting_.system.levels) {
    const int shards = std::gcd(ranks, level.gpus.value_or(0) / split.tp);
    if (shards > 1 && ranks / shards != choices.back() && shards < ranks) choices.push_back(ranks / shards);
  }
  return choices;
}

TrainingSpace::Splits TrainingSpace::Shardings(TrainingSplit split) {
  Splits splits;
  for (const int zero : Choices(pins_.zero, TraitsOf(setting_.job.framework).zero_stages)) {
    split.zero = zero;
    for (const int copies : ShardCopies(split)) {
      split.shard_copies = copies;
      for (const bool bf16_moments : moments_) {
        split.bf16_moments = bf16_moments;
        if (Allowed(split, Scope::kSharding)) splits.push_back(split);
      }
    }
  }
  return splits;
}

int TrainingSpace::MostVirtualStages(int stages) const {
  return pins_.virtual_stages.value_or(std::clamp((setting_.model.layers() + 2) / stages, 1, kMostVirtualStages));
}

TrainingSpace::Splits TrainingSpace::Schedules(TrainingSplit split) {
  Splits splits;
  for (const Schedule schedule : schedules_) {
    const training::ScheduleTraits& traits = TraitsOf(schedule);
    if (split.pp == 1 && schedule != schedules_.front()) break;
    split.schedule = schedule;
    const int fewest = pins_.virtual_stages.value_or(traits.fewest_virtual_stages);
    const int most = std::max(fewest, std::min(traits.most_virtual_stages, MostVirtualStages(split.pp)));
    for (split.virtual_stages = fewest; split.virtual_stages <= most; ++split.virtual_stages) {
      // A pipeline of ragged chunks stalls in ways that the bubble's formula leaves out.
      const bool pinned = schedules_.size() == 1 && fewest == most;
      if (split.virtual_stages > 1 && !pinned && !training::EndsCanGive(setting_.model.layers(), split.chunks()))
        continue;
      if (Allowed(split, Scope::kSchedule)) splits.push_back(split);
    }
  }
  return splits;
}

double TrainingSpace::LeastBubble(const TrainingSplit& shape) const {
  if (fills_bubbles_) return 0;
  const training::Pipeline deepest{Schedule::kInterleaved, shape.pp, MostVirtualStages(shape.pp),
                                   shape.MicroBatches(setting_.job)};
  const bool interleaves = !waived_.empty() || TraitsOf(deepest.schedule).lacks(deepest).empty();
  return (shape.pp - 1.0) / (interleaves ? deepest.virtual_stages : 1);
}

TrainingSplit TrainingSpace::MostSharded(TrainingSplit shape) const {
  shape.zero = pins_.zero.value_or(shape.pp > 1 && waived_.empty() ? 1 : 3);
  shape.bf16_moments = moments_.back();
  return shape;
}

std::vector<int> TrainingSpace::Segments(const TrainingSplit& split) const {
  const std::vector<int> all = training::Segments(setting_.system, split);
  const auto held = [&](int segment) {
    TrainingSplit placed = split;
    placed.segment = segment;
    return PlacementOf(setting_.system, placed).fewest_gpus <= gpus_;
  };
  const bool may_spread = pins_.fix_shape() && !pins_.keep_to_racks;
  std::vector<int> segments;
  int tightest = all.front();
  for (const int segment : all) {
    if (may_spread && segment < std::min(all.front(), split.layer_gpus())) break;
    tightest = segment;
    if (held(segment)) segments.push_back(segment);
  }
  return segments.empty() && may_spread ? std::vector{tightest} : segments;
}

NoSplit TrainingSpace::Obstacle() {
  const TrainingSplit pinned{
      .tp = pins_.tp.value_or(1), .cp = pins_.cp.value_or(1), .pp = FewestStages(), .dp = pins_.dp.value_or(1)};
  const double needed = 1.0 * pinned.tp * pinned.cp * pinned.pp * pinned.dp;
  if (needed > gpus_ || (pins_.fix_shape() && !pins_.dp && gpus_ % pinned.gpus() != 0)) {
    return {"--gpus", fmt::format("TP{} × CP{} × PP{}{} must {} the {}", pinned.tp, pinned.cp, pinned.pp,
                                  pins_.dp ? fmt::format(" × DP{}", pinned.dp) : "", pins_.dp ? "not exceed" : "divide",
                                  Counted(gpus_, "GPU"))};
  }
  // Dps() drops what does not divide without asking the rules.
  if (obstacle_ == nullptr || obstacle_->scope < Scope::kShape) {
    for (TrainingSplit split : Layers()) {
      split.pp = pinned.pp;
      if (Kernels(split).empty()) continue;
      const int most = std::max(1, gpus_ / split.gpus());
      split.dp = pins_.dp.value_or(*std::ranges::find_if(batch_divisors_, [&](int dp) { return dp <= most; }));
      if (!AllowsShape(split)) break;
    }
  }
  if (obstacle_ == nullptr)
    return {"--gpus", fmt::format("no split with these pins lies evenly on {}", Counted(gpus_, "GPU"))};
  return {std::string(obstacle_->flag),
          obstacle_->Explain({setting_.model, setting_.system, setting_.job, obstructed_}), obstacle_};
}

}  // namespace podplan::plan
