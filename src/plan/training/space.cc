#include "plan/training/space.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/format.h"
#include "training/frameworks/traits.h"
#include "training/layout.h"

namespace podplan::plan {
namespace {

using training::Rule;
using training::Scope;
using training::TrainingSplit;

// Bounds on what is searched. A pin may go past them.
constexpr int kMostMicroBatch = 64;
constexpr int kMostVirtualStages = 16;
constexpr int kFewestTokensPerCpRank = 512;

constexpr double kMostSplits = 30e6;

template <typename T>
std::vector<T> Choices(const std::optional<T>& pin, std::vector<T> free) {
  return pin ? std::vector<T>{*pin} : free;
}

std::vector<int> DivisorsUpTo(int count, int most) {
  std::vector<int> divisors = Divisors(count);
  std::erase_if(divisors, [&](int divisor) { return divisor > std::max(1, most); });
  return divisors;
}

class Enumerator {
 public:
  Enumerator(const training::Setting& setting, const TrainingPins& pins, std::span<const Rule> waived)
      : setting_(setting), pins_(pins), waived_(waived) {}

  TrainingSpace Run() {
    const model::Model& model = setting_.model;
    const int gpus = setting_.job.gpus;
    for (const int tp : Choices(pins_.tp, Divisors(std::gcd(gpus, model.heads())))) {
      const int rest = std::max(1, gpus / tp);
      for (const int cp : Choices(pins_.cp, DivisorsUpTo(rest, setting_.job.seq / kFewestTokensPerCpRank))) {
        for (const int pp : Choices(pins_.pp, DivisorsUpTo(std::max(1, rest / cp), model.layers()))) {
          AddShapes({.tp = tp, .cp = cp, .pp = pp, .dp = gpus / tp / cp / pp});
        }
      }
    }
    return std::move(space_);
  }

 private:
  bool Allowed(const TrainingSplit& split, Scope scope) {
    const auto* rule = Violation({setting_.model, setting_.job, split}, scope, waived_);
    if (rule == nullptr) return true;
    TrainingObstacle& obstacle = space_.obstacle;
    // The smallest DP comes nearest to dividing the batch.
    const bool nearer = rule == obstacle.rule && scope == Scope::kSchedule && split.dp < obstacle.split.dp;
    if (obstacle.rule == nullptr || rule > obstacle.rule || nearer) obstacle = {rule, split};
    return false;
  }

  void AddShapes(TrainingSplit shape) {
    const int experts = std::max(1, setting_.model.experts());
    for (const int ep : Choices(pins_.ep, Divisors(std::gcd(experts, shape.stage_gpus())))) {
      shape.ep = ep;
      for (const int expert_tp : ExpertTps(shape)) {
        shape.expert_tp = expert_tp;
        AddFamily(shape);
      }
    }
  }

  // Where TP and EP are both pinned, the split is the one that Megatron makes of those two options.
  std::vector<int> ExpertTps(const TrainingSplit& shape) const {
    const int usual = pins_.expert_tp.value_or(training::DefaultExpertTp(setting_.model, shape));
    if (usual == 1 || pins_.expert_tp || (pins_.tp && pins_.ep)) return {usual};
    return {1, usual};
  }

  void AddFamily(const TrainingSplit& shape) {
    if (!Allowed(shape, Scope::kShape) || CopyGpus(shape) > pins_.most_copy_gpus.value_or(setting_.job.gpus)) return;
    TrainingFamily family{.schedules = Schedules(shape)};
    if (!family.schedules.empty()) family.options = Options(shape);
    if (family.options.empty()) return;
    space_.size += static_cast<double>(family.schedules.size() * family.options.size());
    if (space_.size > kMostSplits) {
      throw InputError(
          "--gpus",
          fmt::format("{} allow more than {} splits", Counted(setting_.job.gpus, "GPU"), FormatNumber(kMostSplits)),
          "Pin --tp, --cp, --pp or --ep");
    }
    space_.families.push_back(std::move(family));
  }

  std::vector<TrainingFamily::Schedule> Schedules(TrainingSplit split) {
    const int sequences = std::max(1, setting_.job.global_batch / split.dp);
    const int deepest = split.pp == 1 ? 1 : std::min(kMostVirtualStages, (setting_.model.layers() + 2) / split.pp);
    std::vector<TrainingFamily::Schedule> schedules;
    for (const int micro_batch : Choices(pins_.micro_batch, DivisorsUpTo(sequences, kMostMicroBatch))) {
      split.micro_batch = micro_batch;
      for (int depth = pins_.virtual_stages.value_or(1); depth <= pins_.virtual_stages.value_or(deepest); ++depth) {
        split.virtual_stages = depth;
        const bool ragged = depth > 1 && !training::EndsCanGive(setting_.model.layers(), split.pp * depth);
        if (ragged && !pins_.virtual_stages) continue;
        if (Allowed(split, Scope::kSchedule)) schedules.push_back({micro_batch, depth});
      }
    }
    return schedules;
  }

  // Whole-DP sharding, and the hybrids that keep each set of shards within one level of the system.
  std::vector<int> ShardCopies(const TrainingSplit& split) const {
    if (pins_.shard_copies || pins_.zero || split.zero == 0) return {pins_.shard_copies.value_or(1)};
    const int ranks = split.dp * split.cp;
    std::vector<int> choices = {1};
    for (const hardware::Level& level : setting_.system.levels) {
      const int shards = std::gcd(ranks, level.gpus.value_or(0) / split.tp);
      if (shards > 1 && ranks / shards != choices.back() && shards < ranks) choices.push_back(ranks / shards);
    }
    return choices;
  }

  // Of two equally good splits the earlier wins, so each list starts with the framework's usual choice.
  std::vector<TrainingSplit> Options(TrainingSplit split) {
    using enum training::CpMethod;
    const training::FrameworkTraits& traits = TraitsOf(setting_.job.framework);
    const auto zeros = Choices(pins_.zero, traits.zero_stages);
    const auto methods = split.cp > 1 ? Choices(pins_.cp_method, {kRing, kAllToAll}) : std::vector{kRing};
    const auto sequences = split.tp > 1 ? Choices(pins_.sequence_parallel, {true, false}) : std::vector{false};
    const auto recomputes = Choices(pins_.recompute, traits.recomputes);
    std::vector<TrainingSplit> options;
    for (const int zero : zeros) {
      split.zero = zero;
      for (const int copies : ShardCopies(split)) {
        split.shard_copies = copies;
        for (const training::CpMethod method : methods) {
          split.cp_method = method;
          for (const bool sequence_parallel : sequences) {
            split.sequence_parallel = sequence_parallel;
            if (!Allowed(split, Scope::kOptions)) continue;
            for (const training::Recompute recompute : recomputes) options.emplace_back(split).recompute = recompute;
          }
        }
      }
    }
    return options;
  }

  const training::Setting& setting_;
  const TrainingPins& pins_;
  std::span<const Rule> waived_;
  TrainingSpace space_;
};

}  // namespace

int CopyGpus(const TrainingSplit& split) {
  return std::max(split.tp * split.cp, split.ep * split.expert_tp) * split.pp;
}

TrainingSpace Enumerate(const training::Setting& setting, const TrainingPins& pins) {
  return Enumerator(setting, pins, {}).Run();
}

TrainingSpace EnumerateLeniently(const training::Setting& setting, const TrainingPins& pins) {
  const std::span<const Rule> rules = training::Rules(setting.job.framework);
  TrainingSpace space = Enumerate(setting, pins);
  for (const Rule& rule : rules) {
    if (space.families.empty() && !rule.required) space = Enumerator(setting, pins, {&rule, 1}).Run();
  }
  return space.families.empty() ? Enumerator(setting, pins, rules).Run() : space;
}

}  // namespace podplan::plan
