#include "plan/training/reasons.h"

#include <fmt/core.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <bit>

#include "base/arithmetic.h"
#include "base/format.h"
#include "plan/training/search.h"

namespace podplan::plan {
namespace {

using training::StepModel;
using training::TrainingSplit;

constexpr int kMostDoublings = 10;

struct Size {
  std::string_view name;
  int TrainingSplit::*value;
  std::optional<int> TrainingPins::*pin;
};
constexpr std::array<Size, 4> kSizes{{{"TP", &TrainingSplit::tp, &TrainingPins::tp},
                                      {"CP", &TrainingSplit::cp, &TrainingPins::cp},
                                      {"PP", &TrainingSplit::pp, &TrainingPins::pp},
                                      {"EP", &TrainingSplit::ep, &TrainingPins::ep}}};

Seconds LocalTime(const training::StepTime& time) {
  return time.work.forward + time.work.backward + time.work.recompute + time.work.launch + time.optimizer;
}

Shortfall ShortfallOf(StepModel& model, const TrainingPlan& plan) {
  const Bytes capacity = model.setting().system.gpu().memory;
  Shortfall shortfall{
      .bytes = plan.estimate.memory.needed() - capacity, .gpus = plan.split.gpus(), .step = plan.step()};
  if (plan.estimate.fits) return shortfall;
  int short_stages = 0;
  for (const training::StageEstimate& stage : model.Stages(plan.split)) {
    short_stages += stage.memory.needed() > capacity ? 1 : 0;
    shortfall.idle_on_peers += std::max(Bytes(), capacity - stage.memory.needed());
  }
  shortfall.idle_on_peers /= short_stages;
  return shortfall;
}

// The quickest split under `pins` that fits.
std::optional<PricedSplit> QuickestUnder(const TrainingPins& pins, const TrainingCase& asked, StepModel& model) {
  TrainingSpace space(model.setting(), pins, asked.gpus);
  const std::vector<PricedSplit> kept = TrainingSearch(space, model, asked.question.run).Quickest(1);
  return kept.empty() ? std::nullopt : std::optional(kept.front());
}

// Collects rivals, each with how far it fell behind.
class RivalList {
 public:
  RivalList(const TrainingCase& asked, const TrainingPlan& best)
      : asked_(asked), best_(best), model_(SettingOf(asked.question, asked.system)) {}

  void Add(const std::string& name, const PricedSplit& rival) {
    const auto same = [&](const TrainingSplit& other) { return other == rival.split; };
    if (std::ranges::any_of(described_, same)) return;
    described_.push_back(rival.split);
    const double behind = rival.pace / best_.pace - 1;
    const std::string where = SameShape(rival.split, best_.split) ? "" : " as " + ShapeName(rival.split);
    const std::string cause = LargestIncrease(PartsOfPace(best_), PartsOfPace(rival));
    Rival described{name, Loss::kSlower, fmt::format("{} slower{}: {}", FormatPercent(behind), where, cause)};
    if (behind < kIndifference) described.reason = "just as quick" + where;
    if (behind < -kIndifference) {
      described.reason =
          fmt::format("{} quicker{}, but {}", FormatPercent(1 - rival.pace / best_.pace), where,
                      rival.roomy ? "that is a tie, and measurements back it less" : "it only just fits");
      if (!rival.roomy) described.loss = Loss::kMemory;
    }
    rivals_.emplace_back(behind, described);
  }

  // The best split under `pins`. One that has no meaning is no rival.
  void Try(const std::string& name, const TrainingPins& pins) {
    constexpr double kFarBehind = 1e9;
    if (const std::optional<PricedSplit> rival = QuickestUnder(pins, asked_, model_)) return Add(name, *rival);
    TrainingSpace space(model_.setting(), pins, asked_.gpus);
    if (const std::optional<PricedSplit> leanest = TrainingSearch(space, model_, asked_.question.run).Leanest()) {
      rivals_.emplace_back(kFarBehind,
                           Rival{name, Loss::kMemory,
                                 fmt::format("needs at least {} of {} a GPU", Format(leanest->estimate.memory.needed()),
                                             Format(asked_.system.gpu().memory))});
    } else if (const NoSplit obstacle = space.Obstacle(); obstacle.rule != nullptr && !obstacle.rule->required) {
      rivals_.emplace_back(2 * kFarBehind, Rival{name, Loss::kRule, obstacle.reason});
    }
  }

  std::vector<Rival> NearestFirst() {
    std::ranges::stable_sort(rivals_, {}, &std::pair<double, Rival>::first);
    std::vector<Rival> sorted;
    for (const auto& [behind, rival] : rivals_) sorted.push_back(rival);
    return sorted;
  }

 private:
  const TrainingCase& asked_;
  const TrainingPlan& best_;
  StepModel model_;
  std::vector<std::pair<double, Rival>> rivals_;
  std::vector<TrainingSplit> described_;
};

// Other options and schedules for the best plan's own shape.
void AddVariants(const TrainingQuestion& question, const TrainingSplit& split, RivalList& rivals) {
  using training::Recompute;
  const auto vary = [&](auto pin, auto value, const std::string& name) {
    TrainingPins varied = question.pins;
    if (varied.*pin) return;
    for (const Size& size : kSizes) varied.*size.pin = split.*size.value;
    varied.keep_to_racks = !question.pins.fix_shape();
    varied.dp = split.dp;
    varied.expert_tp = split.expert_tp;
    varied.*pin = value;
    rivals.Try(name, varied);
  };
  vary(&TrainingPins::micro_batch, 2 * split.micro_batch, fmt::format("micro-batch {}", 2 * split.micro_batch));
  if (split.schedule != training::Schedule::k1F1B)
    vary(&TrainingPins::schedule, training::Schedule::k1F1B, "plain 1F1B");
  if (split.pp == 1 && split.dp * split.cp > 1) {
    const std::vector<int>& stages = TraitsOf(question.job.framework).zero_stages;
    const int zero = stages[split.zero == stages.front() ? 1 : 0];
    vary(&TrainingPins::zero, zero, fmt::format("ZeRO {}", zero));
  }
  if (split.cuda_graphs) vary(&TrainingPins::cuda_graphs, false, "no CUDA graphs");
  const bool none = split.recompute == Recompute::kNone;
  vary(&TrainingPins::recompute, none ? Recompute::kFull : Recompute::kNone,
       none ? "full recomputation" : "no recomputation");
}

// A change of hardware, and the GPUs to ask for with it.
struct WhatIf {
  ChangedSystem changed;
  int gpus = 0;
};

std::vector<WhatIf> WhatIfsOf(const TrainingCase& asked) {
  std::vector<WhatIf> changes;
  for (ChangedSystem& changed : HardwareChanges(asked.system, asked.gpus))
    changes.push_back({std::move(changed), asked.gpus});
  // Splits come in powers of two more often than racks do: 1,024 GPUs fill 15 racks of 72, but lie best on 16.
  const int domain = asked.system.ScaleUpGpus();
  const int racks = CeilDiv(asked.gpus, static_cast<int>(std::bit_floor(static_cast<unsigned>(domain))));
  if (racks > CeilDiv(asked.gpus, domain) && asked.gpus % domain != 0 && racks <= asked.system.MostGpus() / domain &&
      !asked.question.pins.fix_shape()) {
    changes.push_back({{.change = Counted(racks, "whole rack"),
                        .system = asked.system,
                        .flags = fmt::format("--gpus {}", racks * domain)},
                       racks * domain});
  }
  return changes;
}

std::optional<Flip> FlipUnder(const WhatIf& what_if, const TrainingQuestion& question, const TrainingPlan& best) {
  StepModel model(SettingOf(question, what_if.changed.system));
  TrainingSplit kept = best.split;
  if (what_if.changed.regroups) kept.segment = Segments(what_if.changed.system, kept).front();
  const Seconds to_beat =
      model.Price(kept).time.total() * (best.pace / best.step()) / (1 + SplitTieMargin(best.evidence.spread));
  TrainingSpace space(model.setting(), question.pins, what_if.gpus);
  if (TrainingSearch(space, model, question.run).Quickest(1, to_beat).empty()) return std::nullopt;
  const std::optional<TrainingPlan> winner = WorkingPlan(question, model, what_if.gpus);
  if (winner->pace > to_beat || SplitName(winner->split) == SplitName(best.split)) return std::nullopt;
  return Flip{what_if.changed.change, SplitName(winner->split), what_if.changed.flags};
}

}  // namespace

std::vector<std::vector<Gate>> GatesOf(const TrainingCase& asked, const std::vector<TrainingPlan>& plans,
                                       const evidence::Constants* pool_constants) {
  const hardware::System& system = asked.system;
  const model::Model& llm = asked.question.model;
  const hardware::System untapered_system = WithoutTaper(system);
  StepModel model(SettingOf(asked.question, system));
  StepModel untapered(SettingOf(asked.question, untapered_system));
  // The best plan, whatever is pinned, that keeps a copy of the model inside the scale-up domain.
  const bool crosses =
      std::ranges::any_of(plans, [&](const TrainingPlan& plan) { return CopyGpus(plan.split) > system.ScaleUpGpus(); });
  const auto inside = crosses ? QuickestUnder({.most_copy_gpus = system.ScaleUpGpus()}, asked, model) : std::nullopt;
  std::vector<std::vector<Gate>> gates;
  for (const TrainingPlan& plan : plans) {
    const TrainingSplit& split = plan.split;
    std::optional<Crossing> crossing;
    if (inside) {
      const Seconds saved = LocalTime(inside->estimate.time) - LocalTime(plan.estimate.time);
      crossing = {saved, plan.step() - inside->step() + saved};
    }
    const double taper = Oversubscription(system, split.gpus());
    const training::Pipeline pipeline = split.PipelineFor(asked.question.job);
    // Training expands latent attention to a key and a value for every head, so none is ever copied.
    gates.push_back(
        {CapacityGate(plan.estimate.memory.needed(), system.gpu().memory),
         KvHeadsGate(split.tp, llm.has_latent_attention() ? llm.heads() : llm.kv_heads()),
         CrossNodeGate(CopyGpus(split), system.ScaleUpGpus(), crossing),
         OversubscriptionGate(taper, plan.step(), taper > 1 ? untapered.Price(split).time.total() : plan.step()),
         PipelineGate(pipeline.stages, pipeline.micro_batches, Utilisation(pipeline)),
         PoolGate(ShortfallOf(model, plan), system, pool_constants)});
  }
  return gates;
}

std::vector<Rival> RivalsOf(const TrainingCase& asked, const std::vector<TrainingPlan>& plans) {
  const TrainingPlan& best = plans.front();
  RivalList rivals(asked, best);
  for (const Size& size : kSizes) {
    if (asked.question.pins.*size.pin) continue;
    for (const int other : {best.split.*size.value / 2, best.split.*size.value * 2}) {
      if (other == 0) continue;
      const std::string name = fmt::format("{}{}", size.name, other);
      const auto listed =
          std::ranges::find_if(plans, [&](const TrainingPlan& plan) { return plan.split.*size.value == other; });
      if (listed != plans.end()) {
        rivals.Add(name, *listed);
      } else {
        TrainingPins pins = asked.question.pins;
        pins.*size.pin = other;
        rivals.Try(name, pins);
      }
    }
  }
  AddVariants(asked.question, best.split, rivals);
  return rivals.NearestFirst();
}

std::vector<Flip> FlipsOf(const TrainingCase& asked, const TrainingPlan& best) {
  const std::vector<WhatIf> what_ifs = WhatIfsOf(asked);
  std::vector<std::optional<Flip>> found(what_ifs.size());
  tbb::parallel_for(std::size_t{0}, found.size(),
                    [&](std::size_t index) { found[index] = FlipUnder(what_ifs[index], asked.question, best); });
  std::vector<Flip> flips;
  for (const std::optional<Flip>& flip : found) {
    if (flip) flips.push_back(*flip);
  }
  return flips;
}

std::optional<Flip> Remedy(const TrainingCase& asked) {
  std::optional<Flip> remedy;
  const auto attempt = [&](const TrainingQuestion& question, int gpus, const std::string& change,
                           const std::string& flags) {
    if (remedy) return;
    StepModel model(SettingOf(question, asked.system));
    if (const auto plan = WorkingPlan(question, model, gpus)) remedy = {change, SplitName(plan->split), flags};
  };
  const auto release = [&](auto pin, std::string_view flag) {
    TrainingQuestion freed = asked.question;
    (freed.pins.*pin).reset();
    if (asked.question.pins.*pin) attempt(freed, asked.gpus, fmt::format("{} left free", flag), "");
  };
  release(&TrainingPins::schedule, "--schedule");
  release(&TrainingPins::dispatch, "--dispatch");
  release(&TrainingPins::cuda_graphs, "--cuda-graphs");
  release(&TrainingPins::micro_batch, "--micro-batch");
  release(&TrainingPins::sequence_parallel, "--sequence-parallel");
  release(&TrainingPins::zero, "--zero");
  release(&TrainingPins::recompute, "--recompute");
  release(&TrainingPins::ep, "--ep");
  release(&TrainingPins::pp, "--pp");
  release(&TrainingPins::tp, "--tp");
  release(&TrainingPins::cp, "--cp");
  TrainingQuestion changed = asked.question;
  changed.pins = {};
  const bool pinned = asked.question.pins != changed.pins;
  if (pinned) attempt(changed, asked.gpus, "nothing pinned", "");
  if (changed.job.frozen() && model::BitsOf(changed.job.frozen_format) > 4) {
    TrainingQuestion quantised = asked.question;
    quantised.job.frozen_format = model::NumberFormat::kInt4;
    attempt(quantised, asked.gpus, "a 4-bit base", "--weights int4");
  }
  int gpus = asked.gpus;
  for (int doublings = 0; doublings < kMostDoublings && gpus <= asked.system.MostGpus() / 2; ++doublings) {
    gpus *= 2;
    attempt(changed, gpus, Counted(gpus, "GPU") + (pinned ? " and nothing pinned" : ""),
            fmt::format("--gpus {}", gpus));
  }
  return remedy;
}

}  // namespace podplan::plan
