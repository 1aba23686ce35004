#include "plan/training/search.h"

#include <fmt/core.h>
#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>

#include "base/text.h"

namespace podplan::plan {
namespace {

using training::Estimate;
using training::StepModel;

// What `work` makes of each family, in order and on every core. A model caches, so each thread has its own.
template <typename Result, typename Work>
std::vector<Result> MapFamilies(const training::Setting& setting, const TrainingSpace& space, Work work) {
  std::vector<Result> results(space.families.size());
  tbb::enumerable_thread_specific<StepModel> models([&] { return StepModel(setting); });
  tbb::parallel_for(std::size_t{0}, results.size(),
                    [&](std::size_t index) { results[index] = work(space.families[index], models.local()); });
  return results;
}

training::TrainingSplit WithSchedule(training::TrainingSplit split, TrainingFamily::Schedule schedule) {
  split.micro_batch = schedule.micro_batch;
  split.virtual_stages = schedule.virtual_stages;
  return split;
}

TrainingPlan BestOf(const TrainingFamily& family, StepModel& model) {
  std::optional<TrainingPlan> best;
  for (const TrainingFamily::Schedule& schedule : family.schedules) {
    for (const training::TrainingSplit& option : family.options) {
      const training::TrainingSplit split = WithSchedule(option, schedule);
      const Estimate estimate = model.Price(split);
      if (!best || Better(estimate, best->estimate)) best = {split, estimate};
    }
  }
  return *best;
}

std::vector<TrainingFamily> QuickerIn(const TrainingFamily& family, Seconds limit, StepModel& model) {
  std::vector<TrainingFamily> quicker;
  for (const TrainingFamily::Schedule& schedule : family.schedules) {
    std::vector<training::TrainingSplit> options;
    for (const training::TrainingSplit& option : family.options) {
      const training::TrainingSplit split = WithSchedule(option, schedule);
      const Estimate estimate = model.Price(split);
      if (estimate.fits && estimate.time.total() < limit) options.push_back(split);
    }
    if (!options.empty()) quicker.push_back({{schedule}, std::move(options)});
  }
  return quicker;
}

}  // namespace

bool Better(const Estimate& a, const Estimate& b) {
  if (a.fits != b.fits) return a.fits;
  if (!a.fits && a.memory.needed() != b.memory.needed()) return a.memory.needed() < b.memory.needed();
  return a.time.total() < b.time.total();
}

std::vector<TrainingPlan> Rank(const training::Setting& setting, const TrainingSpace& space) {
  std::vector<TrainingPlan> plans = MapFamilies<TrainingPlan>(setting, space, BestOf);
  std::ranges::stable_sort(plans, Better, &TrainingPlan::estimate);
  return plans;
}

TrainingSpace QuickerThan(Seconds limit, const training::Setting& setting, const TrainingSpace& space) {
  auto found = MapFamilies<std::vector<TrainingFamily>>(
      setting, space, [&](const TrainingFamily& family, StepModel& model) { return QuickerIn(family, limit, model); });
  TrainingSpace quicker;
  for (std::vector<TrainingFamily>& families : found) {
    for (TrainingFamily& family : families) {
      quicker.size += static_cast<double>(family.options.size());
      quicker.families.push_back(std::move(family));
    }
  }
  return quicker;
}

std::optional<TrainingPlan> BestPlan(const training::Setting& setting, const TrainingPins& pins) {
  const std::vector<TrainingPlan> plans = Rank(setting, Enumerate(setting, pins));
  return plans.empty() ? std::nullopt : std::optional(plans.front());
}

std::string ShapeName(const training::TrainingSplit& split) {
  std::vector<std::string> words;
  for (const auto& [name, size] : {std::pair{"TP", split.tp},
                                   {"CP", split.cp},
                                   {"PP", split.pp},
                                   {"DP", split.dp},
                                   {"EP", split.ep},
                                   {"ETP", split.expert_tp}}) {
    if (size > 1) words.push_back(fmt::format("{}{}", name, size));
  }
  return words.empty() ? "DP1" : Join(words, " ");
}

std::string SplitName(const training::TrainingSplit& split) {
  std::string name = ShapeName(split);
  if (split.virtual_stages > 1) name += fmt::format(", {} virtual stages", split.virtual_stages);
  name += fmt::format(", micro-batch {}, ZeRO {}", split.micro_batch, split.zero);
  if (split.shard_copies > 1) name += fmt::format(" over {} ranks", split.dp * split.cp / split.shard_copies);
  if (split.recompute != training::Recompute::kNone) {
    name += fmt::format(", {} recomputation", training::kRecomputes[split.recompute]);
  }
  return name;
}

std::vector<Part<Seconds>> PartsOf(const training::StepTime& time) {
  const training::Work& work = time.work;
  return {
      {"forward_compute", work.forward},   {"backward_compute", work.backward}, {"recomputation", work.recompute},
      {"host_overhead", work.launch},      {"tensor_traffic", work.tensor},     {"context_traffic", work.context},
      {"expert_traffic", work.expert},     {"pipeline_traffic", time.pipeline}, {"data_parallel_traffic", time.data},
      {"stage_imbalance", time.imbalance}, {"pipeline_bubble", time.bubble},    {"optimiser", time.optimizer},
      {"stragglers", time.jitter}};
}

std::vector<Part<Bytes>> PartsOf(const training::Memory& memory) {
  return {{"weights", memory.weights},         {"gradients", memory.gradients}, {"optimiser_state", memory.optimizer},
          {"activations", memory.activations}, {"logits", memory.logits},       {"buffers", memory.buffers},
          {"reserve", memory.reserve}};
}

}  // namespace podplan::plan
