// TrainingHypotheses of diagnose/explain/training.h.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/format.h"
#include "diagnose/explain/training.h"
#include "plan/what_if.h"

namespace podplan::explain {
namespace {

using TrainingHypothesis = Hypothesis<TrainingCase>;
using Trainings = std::span<const TrainingCase>;

// Slowdowns from 10% to fourfold. Mild ones are the more usual.
constexpr std::array kSlowdowns = {1.1, 1.2, 1.3, 1.4, 1.55, 1.7, 1.85, 2.0, 2.3, 2.6, 3.0, 3.5, 4.0};

TrainingHypothesis Recomputation() {
  using training::Recompute;
  TrainingHypothesis recomputation{
      {"recomputation", "recomputation",
       "Look for --recompute-granularity, or activation checkpointing, in the job's settings.", 0.3}};
  for (const Recompute kind : {Recompute::kSelective, Recompute::kFull}) {
    const std::string_view name = training::kRecomputes[kind];
    recomputation.trials.push_back({{fmt::format("{} recomputation", name), Flags{{"recompute", fmt::to_string(name)}}},
                                    [=](TrainingCase& run) { run.question.pins.recompute = kind; }});
  }
  return recomputation;
}

TrainingHypothesis NoOverlap() {
  return {{"no_overlap", "communication that is not overlapped",
           "In Megatron, look for --overlap-grad-reduce, --overlap-param-gather and --tp-comm-overlap. A profile shows "
           "NCCL kernels with no compute beside them.",
           0.2},
          {{{"communication that is not overlapped", Flags{{"overlap", "off"}}},
            [](TrainingCase& run) { run.question.job.overlap = false; }}}};
}

TrainingHypothesis SlowNetwork(bool between_nodes) {
  TrainingHypothesis slow{{"slow_network", between_nodes ? "a slow network" : "slow links between the GPUs",
                           "Run nccl-tests on the same nodes and give the logs to `podplan fleet`.", 0.15,
                           /*catches_all=*/true}};
  slow.cure = between_nodes ? "Mend the network" : "Mend the links between the GPUs";
  for (const double times : {1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 16.0, 24.0, 32.0}) {
    const auto apply = [=](TrainingCase& run) {
      for (hardware::Level& level : run.system.levels) {
        if (level.scale_up() != between_nodes) plan::ChangeLinks({&level, 1}, {.bandwidth = 1 / times});
      }
    };
    slow.trials.push_back(
        {{fmt::format("{}, at 1/{} of the expected rate", slow.title, FormatNumber(times)), {}, 1 / std::sqrt(times)},
         apply});
  }
  return slow;
}

// Every step waits for the slowest GPU, so the job runs as if all were as slow.
TrainingHypothesis Straggler() {
  TrainingHypothesis straggler{
      {"straggler", "a straggler",
       "Compare the GPUs' clocks and throttle reasons in `nvidia-smi -q -d PERFORMANCE`, or give "
       "Megatron --log-straggler. If all are alike, the software's kernels are slower than usual.",
       0.15, /*catches_all=*/true}};
  straggler.cure = "Find and replace the slow GPU";
  for (const double times : kSlowdowns) {
    const auto apply = [=](TrainingCase& run) {
      hardware::Gpu& gpu = *run.system.gpu_spec;
      gpu.memory_bandwidth /= times;
      gpu.bf16 /= times;
      if (gpu.fp8) *gpu.fp8 /= times;
      if (gpu.fp4) *gpu.fp4 /= times;
    };
    straggler.trials.push_back(
        {{fmt::format("a straggler, at about {:.0f}% of a GPU's speed", 100 / times), {}, 1 / times}, apply});
  }
  return straggler;
}

TrainingHypothesis UnevenExperts() {
  TrainingHypothesis uneven{{"uneven_experts", "uneven experts",
                             "Log the tokens that each expert gets, or time some steps with "
                             "--moe-router-force-load-balancing.",
                             0.4}};
  uneven.cure = "Balance the router, as with a larger auxiliary loss";
  for (const double times : kSlowdowns) {
    uneven.trials.push_back(
        {{fmt::format("uneven experts, the busiest rank with about {} times the mean", FormatNumber(times)),
          Flags{{"expert-imbalance", fmt::to_string(times)}}, 1 / times},
         [=](TrainingCase& run) { run.question.job.expert_imbalance = times; }});
  }
  return uneven;
}

// A few long steps raise the mean and leave the median.
TrainingHypothesis Pauses(bool saves) {
  TrainingHypothesis pauses{
      {"pauses", "pauses",
       saves ? "Set the slow steps in the chart beside the log's lines on saving."
             : "Set the slow steps in the chart beside the job's checkpoints, evaluations and new data files.",
       1}};
  pauses.cure = saves ? "Save checkpoints in the background, or less often" : "Remove the pauses";
  pauses.trials.push_back({{saves ? "pauses to save checkpoints" : "pauses in a few steps, as for checkpoints or data"},
                           [](TrainingCase& run) { run.pauses = run.measured.mean_over_median; }});
  return pauses;
}

// Megatron's timer gives the wait. Without it, a loader makes a fixed number of tokens a second for each GPU.
TrainingHypothesis DataWait(Trainings runs) {
  const bool timed =
      std::ranges::all_of(runs, [](const TrainingCase& run) { return run.measured.data_wait.has_value(); });
  TrainingHypothesis wait{
      {"data_wait", "waiting for data",
       "Time some steps on mock data, or read Megatron's batch-generator timer (--timing-log-level 2).",
       timed ? 1 : 0.07, /*catches_all=*/!timed}};
  wait.cure = "Add workers to the data loader, or move the data nearer";
  if (timed) {
    wait.trials.push_back({{"waiting for data, as the log's own timer shows"},
                           [](TrainingCase& run) { run.data_wait = *run.measured.data_wait; }});
    return wait;
  }
  const auto gpu_tokens = [](const TrainingCase& run) { return run.question.job.tokens() / run.gpus; };
  const Seconds token = PlanOf(runs.front()).value().step() / gpu_tokens(runs.front());
  for (const double times : kSlowdowns) {
    wait.trials.push_back(
        {{fmt::format("waiting for data, for about {:.0f}% of a step", 100 - 100 / times), {}, 1 / times},
         [=](TrainingCase& run) { run.data_wait = token * gpu_tokens(run) * (times - 1); }});
  }
  return wait;
}

}  // namespace

std::vector<Hypothesis<TrainingCase>> TrainingHypotheses(std::span<const TrainingCase> runs) {
  const auto any = [&](const std::function<bool(const TrainingCase&)>& test) {
    return std::ranges::any_of(runs, test);
  };
  const auto open = [&](const char* flag) {
    return !any([&](const TrainingCase& run) { return run.known.contains(flag); });
  };
  std::vector<TrainingHypothesis> hypotheses;
  if (open("recompute")) hypotheses.push_back(Recomputation());
  if (any([](const TrainingCase& run) { return run.gpus > 1; })) {
    if (open("overlap")) hypotheses.push_back(NoOverlap());
    hypotheses.push_back(SlowNetwork(any([](const TrainingCase& run) { return run.gpus > run.system.ScaleUpGpus(); })));
  }
  hypotheses.push_back(Straggler());
  if (open("expert-imbalance") && any([](const TrainingCase& run) { return run.question.pins.ep > 1; })) {
    hypotheses.push_back(UnevenExperts());
  }
  if (any([](const TrainingCase& run) { return run.measured.mean_over_median > 1; })) {
    hypotheses.push_back(Pauses(any([](const TrainingCase& run) { return run.measured.saves > 0; })));
  }
  hypotheses.push_back(DataWait(runs));
  return hypotheses;
}

}  // namespace podplan::explain
