#include "diagnose/explain/training.h"

#include <fmt/format.h>

#include <algorithm>

namespace podplan::explain {
namespace {

// Steps scatter, and more upwards than downwards. A mean this far over the median shows pauses.
constexpr double kPaused = 1.05;
// A log's peak is that of the ranks that print it, with their allocator's habits. It tells only large differences.
constexpr evidence::Spread kLoggedMemory{0.75, 1.25};

Figures FiguresOfPlan(const plan::TrainingPlan& plan, const TrainingCase& run) {
  Figures figures;
  figures[Metric::kStep] = (plan.step() + run.data_wait).value();
  figures[Metric::kMeanStep] = *figures[Metric::kStep] * run.pauses;
  figures[Metric::kMemory] = plan.estimate.memory.allocated().value();
  return figures;
}

JudgedRun JudgeTraining(const TrainingCase& run) {
  JudgedRun judged{.predicted = PredictTraining(run).value()};
  const Figures& predicted = judged.predicted.figures;
  const evidence::Spread spread = judged.predicted.confidence.Of(kMetrics[Metric::kStep]);
  const TrainingMeasurement& measured = run.measured;
  judged.checks.push_back({Metric::kStep, measured.step->value(), *predicted[Metric::kStep], spread});
  if (measured.mean_over_median > kPaused) {
    judged.checks.push_back(
        {Metric::kMeanStep, measured.step->value() * measured.mean_over_median, *predicted[Metric::kMeanStep], spread});
  }
  if (measured.memory) {
    judged.checks.push_back({Metric::kMemory, measured.memory->value(), *predicted[Metric::kMemory], kLoggedMemory});
  }
  judged.pace = PaceOf(judged.checks);
  return judged;
}

double StepGain(const Figures& before, const Figures& after) {
  return 1 - *after[Metric::kMeanStep] / *before[Metric::kMeanStep];
}

// Each change is priced on its own, and kept only if the framework would run it and it fits.
std::vector<Change> TrainingChanges(const TrainingCase& as_run, const Figures& before) {
  using training::Recompute;
  std::vector<Change> changes;
  const auto offer = [&](std::string action, Flags flags, const std::function<void(plan::TrainingQuestion&)>& edit) {
    TrainingCase changed = as_run;
    edit(changed.question);
    const std::optional<plan::TrainingPlan> plan = PlanOf(changed);
    if (!plan || !plan->works()) return false;
    const Figures after = FiguresOfPlan(*plan, changed);
    changes.push_back({std::move(action), std::move(flags), after, StepGain(before, after)});
    return true;
  };
  const plan::TrainingPins& pins = as_run.question.pins;
  for (const Recompute less : {Recompute::kNone, Recompute::kSelective}) {
    if (less >= pins.recompute) break;
    const Flags flags = Flags{{"recompute", fmt::to_string(training::kRecomputes[less])}};
    if (offer("Recompute less", flags, [=](plan::TrainingQuestion& to) { to.pins.recompute = less; })) break;
  }
  const training::TrainingJob& job = as_run.question.job;
  if (!job.overlap) {
    offer("Overlap communication with compute", Flags{{"overlap", "on"}},
          [](plan::TrainingQuestion& to) { to.job.overlap = true; });
  }
  if (pins.cuda_graphs != true) {
    offer("Replay the layers from CUDA graphs", Flags{{"cuda-graphs", "on"}},
          [](plan::TrainingQuestion& to) { to.pins.cuda_graphs = true; });
  }
  const int micro_batch = 2 * pins.micro_batch.value_or(1);
  offer("Double the micro-batch", Flags{{"micro-batch", fmt::to_string(micro_batch)}},
        [=](plan::TrainingQuestion& to) { to.pins.micro_batch = micro_batch; });
  if (job.precision == training::Precision::kBf16 && as_run.system.gpu().MultipliesIn(model::NumberFormat::kFp8)) {
    offer("Train in FP8, if the loss allows", Flags{{"precision", "fp8"}},
          [](plan::TrainingQuestion& to) { to.job.precision = training::Precision::kFp8; });
  }
  return changes;
}

std::optional<Change> BestSplit(TrainingCase run, const Figures& before) {
  run.question.pins = {};
  run.question.job.overlap = true;
  const std::optional<plan::TrainingPlan> plan = PlanOf(run);
  if (!plan || !plan->works()) return std::nullopt;
  const Figures after = FiguresOfPlan(*plan, run);
  return Change{plan::SplitName(plan->split), {}, after, StepGain(before, after)};
}

}  // namespace

std::optional<plan::TrainingPlan> PlanOf(const TrainingCase& run) {
  plan::TrainingOutcome outcome = plan::BestPlan(run.question, run.system, run.gpus, /*shapes=*/1);
  return outcome.plans.empty() ? std::nullopt : std::optional(std::move(outcome.plans.front()));
}

std::optional<Prediction> PredictTraining(const TrainingCase& run) {
  const std::optional<plan::TrainingPlan> plan = PlanOf(run);
  if (!plan) return std::nullopt;
  return Prediction{FiguresOfPlan(*plan, run), plan->evidence, plan::SplitName(plan->split),
                    plan::PartsOf(plan->estimate.time)};
}

Explanation Explain(std::span<const TrainingCase> runs, Advice advice) {
  Explanation explanation;
  for (const TrainingCase& run : runs) explanation.runs.push_back(JudgeTraining(run));
  const auto hypotheses = AnyOff(explanation.runs) ? TrainingHypotheses(runs) : std::vector<Hypothesis<TrainingCase>>();
  const std::optional<Chosen> cause = Conclude(Priced(hypotheses, runs, PredictTraining), explanation);
  for (JudgedRun& run : explanation.runs) {
    if (run.checks.front().pace() != Pace::kSlower) run.fault.clear();  // Pauses leave the median step sound.
  }

  const auto typical = std::ranges::max_element(runs, {}, &TrainingCase::gpus);
  explanation.typical = static_cast<std::size_t>(typical - runs.begin());
  TrainingCase as_run = *typical;
  if (cause) hypotheses[cause->hypothesis].trials[cause->trial].apply(as_run);
  explanation.as_run = PredictTraining(as_run).value().figures;
  if (advice == Advice::kNone) return explanation;

  explanation.changes = TrainingChanges(as_run, explanation.as_run);
  if (cause && !hypotheses[cause->hypothesis].cure.empty()) {
    const Figures& cured = explanation.runs[explanation.typical].predicted.figures;
    explanation.changes.push_back({hypotheses[cause->hypothesis].cure, {}, cured, StepGain(explanation.as_run, cured)});
  }
  KeepWorthwhile(explanation.as_run, explanation.changes);
  explanation.best = BestSplit(*typical, explanation.as_run);
  return explanation;
}

}  // namespace podplan::explain
