#include "plan/training/reasons.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/format.h"

namespace podplan::plan {
namespace {

using training::Setting;
using training::StepModel;
using training::TrainingSplit;

constexpr int kMostDoublings = 8;

struct Size {
  std::string_view name;
  int TrainingSplit::*value;
  std::optional<int> TrainingPins::*pin;
};
constexpr std::array<Size, 4> kSizes{{{"TP", &TrainingSplit::tp, &TrainingPins::tp},
                                      {"CP", &TrainingSplit::cp, &TrainingPins::cp},
                                      {"PP", &TrainingSplit::pp, &TrainingPins::pp},
                                      {"EP", &TrainingSplit::ep, &TrainingPins::ep}}};

Setting On(const Setting& setting, const hardware::System& system) {
  return {setting.model, system, setting.job, setting.constants, setting.collective_constants};
}

Seconds LocalTime(const training::StepTime& time) {
  return time.work.forward + time.work.backward + time.work.recompute + time.work.launch + time.optimizer;
}

Shortfall ShortfallOf(const Setting& setting, const TrainingPlan& plan) {
  const Bytes capacity = setting.system.gpu().memory;
  Shortfall shortfall{.bytes = plan.estimate.memory.needed() - capacity, .gpus = setting.job.gpus, .step = plan.step()};
  if (plan.estimate.fits) return shortfall;
  int short_stages = 0;
  for (const training::StageEstimate& stage : StepModel(setting).Stages(plan.split)) {
    short_stages += stage.memory.needed() > capacity ? 1 : 0;
    shortfall.idle_on_peers += std::max(Bytes(), capacity - stage.memory.needed());
  }
  shortfall.idle_on_peers /= short_stages;
  return shortfall;
}

Rival Compare(const Setting& setting, const std::string& name, const TrainingPlan& best, const TrainingPlan& rival) {
  if (!rival.estimate.fits) {
    return {name, Loss::kMemory,
            fmt::format("needs at least {} of {} a GPU", Format(rival.estimate.memory.needed()),
                        Format(setting.system.gpu().memory))};
  }
  if (rival.step() < best.step()) {
    return {name, Loss::kMemory,
            fmt::format("quicker, but needs {} of {} a GPU, which is too close", Format(rival.estimate.memory.needed()),
                        Format(setting.system.gpu().memory))};
  }
  const std::string shape = ShapeName(rival.split);
  const std::string cause = LargestIncrease(PartsOf(best.estimate.time), PartsOf(rival.estimate.time));
  if (cause.empty()) return {name, Loss::kSlower, "just as quick"};
  return {name, Loss::kSlower,
          fmt::format("{} slower{}: {}", FormatPercent(rival.step() / best.step() - 1),
                      shape == ShapeName(best.split) ? "" : " as " + shape, cause)};
}

// The best plan at the nearest size below (`direction` -1) or above (1) that of the best of all.
const TrainingPlan* Neighbour(const std::vector<TrainingPlan>& ranked, int TrainingSplit::*size, int direction) {
  const auto distance = [&](const TrainingPlan& plan) {
    return direction * (plan.split.*size - ranked.front().split.*size);
  };
  const TrainingPlan* nearest = nullptr;
  for (const TrainingPlan& plan : ranked) {
    if (distance(plan) > 0 && (nearest == nullptr || distance(plan) < distance(*nearest))) nearest = &plan;
  }
  return nearest;
}

TrainingPins WithShape(TrainingPins pins, const TrainingSplit& split) {
  for (const Size& size : kSizes) pins.*size.pin = split.*size.value;
  pins.expert_tp = split.expert_tp;
  return pins;
}

// The best plan under `pins`, or the rule that leaves none.
Rival Try(const Setting& setting, const std::string& name, const TrainingPlan& best, const TrainingPins& pins) {
  const TrainingSpace space = Enumerate(setting, pins);
  if (!space.families.empty()) return Compare(setting, name, best, Rank(setting, space).front());
  return {name, Loss::kRule, space.obstacle.rule->explain({setting.model, setting.job, space.obstacle.split})};
}

// Other options and schedules for the best plan's own shape.
void AddVariants(const Setting& setting, const TrainingPins& pins, const TrainingPlan& best,
                 std::vector<Rival>& rivals) {
  const TrainingSplit& split = best.split;
  const auto vary = [&](auto pin, auto value, const std::string& name) {
    if (pins.*pin) return;
    TrainingPins varied = WithShape(pins, split);
    varied.*pin = value;
    rivals.push_back(Try(setting, name, best, varied));
  };
  vary(&TrainingPins::micro_batch, 2 * split.micro_batch, fmt::format("micro-batch {}", 2 * split.micro_batch));
  if (split.virtual_stages > 1) vary(&TrainingPins::virtual_stages, 1, "no interleaving");
  if (split.pp == 1 && split.dp * split.cp > 1) {
    const int zero = split.zero < 3 ? 3 : setting.job.framework == training::Framework::kFsdp ? 2 : 1;
    vary(&TrainingPins::zero, zero, fmt::format("ZeRO {}", zero));
  }
  const bool none = split.recompute == training::Recompute::kNone;
  vary(&TrainingPins::recompute, none ? training::Recompute::kFull : training::Recompute::kNone,
       none ? "full recomputation" : "no recomputation");
}

}  // namespace

std::optional<TrainingPlan> BestInsideDomain(const Setting& setting) {
  const auto best = BestPlan(setting, {.most_copy_gpus = setting.system.ScaleUpGpus()});
  return best && best->estimate.fits ? best : std::nullopt;
}

std::vector<Gate> GatesOf(const Setting& setting, const TrainingPlan& plan, const std::optional<TrainingPlan>& inside,
                          const evidence::Constants* pool_constants) {
  const hardware::System& system = setting.system;
  const TrainingSplit& split = plan.split;
  std::optional<Crossing> crossing;
  if (inside) {
    const Seconds saved = LocalTime(inside->estimate.time) - LocalTime(plan.estimate.time);
    crossing = {saved, plan.step() - inside->step() + saved};
  }
  const hardware::System untapered = WithoutTaper(system);
  // Training expands latent attention to a key and a value for every head, so none is ever copied.
  const bool latent = setting.model.has_latent_attention();
  const training::Pipeline pipeline = training::PipelineOf(setting.job, split);
  return {CapacityGate(plan.estimate.memory.needed(), system.gpu().memory),
          KvHeadsGate(split.tp, latent ? setting.model.heads() : setting.model.kv_heads()),
          CrossNodeGate(CopyGpus(split), system.ScaleUpGpus(), crossing),
          OversubscriptionGate(Oversubscription(system, setting.job.gpus), plan.step(),
                               StepModel(On(setting, untapered)).Price(split).time.total()),
          PipelineGate(pipeline.stages, pipeline.micro_batches, Utilisation(pipeline)),
          PoolGate(ShortfallOf(setting, plan), system, pool_constants)};
}

std::vector<Rival> RivalsOf(const Setting& setting, const TrainingPins& pins, const std::vector<TrainingPlan>& ranked) {
  const TrainingPlan& best = ranked.front();
  std::vector<Rival> rivals;
  for (const Size& size : kSizes) {
    for (const int direction : {-1, 1}) {
      if (const TrainingPlan* rival = Neighbour(ranked, size.value, direction)) {
        rivals.push_back(Compare(setting, fmt::format("{}{}", size.name, rival->split.*size.value), best, *rival));
      }
    }
  }
  AddVariants(setting, pins, best, rivals);
  return rivals;
}

std::vector<Flip> FlipsOf(const Setting& setting, const TrainingPins& pins, const TrainingPlan& best,
                          evidence::Spread spread) {
  // A split that cannot win with every part improved cannot win with one.
  const hardware::System improved = WithAllImproved(setting.system);
  const TrainingSpace hopeful =
      QuickerThan(best.step() / (1 + TieMargin(spread)), On(setting, improved), Enumerate(setting, pins));
  std::vector<Flip> flips;
  for (const auto& [change, system, regroups, flags] : HardwareChanges(setting.system, setting.job.gpus)) {
    const Setting changed = On(setting, system);
    const std::vector<TrainingPlan> ranked =
        regroups ? Rank(changed, Enumerate(changed, pins)) : Rank(changed, hopeful);
    if (ranked.empty() || !ranked.front().estimate.fits) continue;
    const TrainingPlan& winner = ranked.front();
    const Seconds kept = StepModel(changed).Price(best.split).time.total();
    if (winner.step() < kept && !Tied(winner.step().value(), kept.value(), spread)) {
      flips.push_back({change, SplitName(winner.split), flags});
    }
  }
  return flips;
}

std::optional<Flip> Remedy(const Setting& setting, const TrainingPins& pins) {
  std::optional<Flip> remedy;
  const auto attempt = [&](const Setting& where, const TrainingPins& freed, const std::string& change) {
    const auto best = remedy ? std::nullopt : BestPlan(where, freed);
    if (best && best->estimate.fits) remedy = {change, SplitName(best->split)};
  };
  const auto release = [&](auto pin, std::string_view flag) {
    TrainingPins freed = pins;
    (freed.*pin).reset();
    if (pins.*pin) attempt(setting, freed, fmt::format("{} left free", flag));
  };
  release(&TrainingPins::micro_batch, "--micro-batch");
  release(&TrainingPins::sequence_parallel, "--sequence-parallel");
  release(&TrainingPins::zero, "--zero");
  release(&TrainingPins::recompute, "--recompute");
  release(&TrainingPins::ep, "--ep");
  release(&TrainingPins::pp, "--pp");
  release(&TrainingPins::tp, "--tp");
  release(&TrainingPins::cp, "--cp");
  const bool pinned = pins != TrainingPins{};
  if (pinned) attempt(setting, {}, "nothing pinned");
  Setting larger = setting;
  for (int doublings = 0; doublings < kMostDoublings && 2 * larger.job.gpus <= setting.system.MostGpus(); ++doublings) {
    larger.job.gpus *= 2;
    attempt(larger, {}, Counted(larger.job.gpus, "GPU") + (pinned ? " and nothing pinned" : ""));
  }
  return remedy;
}

}  // namespace podplan::plan
