#include "plan/training/answer.h"

#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>

namespace podplan::plan {
namespace {

TrainingRow RowOf(const TrainingCase& asked, training::StepModel& model, int shapes) {
  TrainingRow row{asked};
  if (const std::optional<Seconds> deadline = asked.question.run.deadline) {
    const std::optional<int> fewest = FewestGpus(asked.question, asked.system, asked.gpus, *deadline);
    row.late = !fewest;
    row.gpus = fewest.value_or(asked.gpus);
  }
  row.outcome = BestPlan(row.question, model, row.gpus, shapes);
  return row;
}

std::vector<TrainingRow> RowsOf(const std::vector<TrainingCase>& cases, Sweep sweep,
                                const std::function<void(double)>& progress) {
  std::vector<TrainingRow> rows(cases.size());
  const int shapes = cases.size() == 1 ? kShapesListed : 1;
  // Sizes share their setting, and so whatever a thread has worked out.
  tbb::enumerable_thread_specific<std::optional<training::StepModel>> models;
  const auto fill = [&](std::size_t index) {
    std::optional<training::StepModel>& model = models.local();
    if (!model || sweep != Sweep::kSizes) model.emplace(SettingOf(cases[index].question, cases[index].system));
    rows[index] = RowOf(cases[index], *model, shapes);
  };
  const std::size_t at_once = 2 * static_cast<std::size_t>(tbb::this_task_arena::max_concurrency());
  for (std::size_t first = 0; first < cases.size(); first += at_once) {
    if (progress) progress(static_cast<double>(first) / static_cast<double>(cases.size()));
    tbb::parallel_for(first, std::min(cases.size(), first + at_once), fill);
  }
  return rows;
}

// Where none works: the quickest that fits, or else the nearest to fitting.
std::size_t NearestToWorking(const std::vector<TrainingRow>& rows) {
  const auto distance = [](const TrainingRow& row) {
    if (row.outcome.no_split) return std::pair(2, 0.0);
    const TrainingPlan& plan = row.plan();
    return plan.estimate.fits ? std::pair(0, plan.pace.value())
                              : std::pair(1, plan.estimate.memory.needed() / row.system.gpu().memory);
  };
  return static_cast<std::size_t>(std::ranges::min_element(rows, {}, distance) - rows.begin());
}

// Sets each size's efficiency, and returns the largest that pays.
std::optional<std::size_t> JudgeSizes(std::vector<TrainingRow>& rows) {
  std::optional<std::size_t> paying;
  const TrainingRow* leanest = nullptr;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    TrainingRow& row = rows[index];
    if (!row.works()) continue;
    if (leanest == nullptr || row.plan().pace * row.gpus < leanest->plan().pace * leanest->gpus) leanest = &row;
    const double shrink = 1.0 * leanest->gpus / row.gpus;
    row.efficiency = leanest->plan().pace * shrink / row.plan().pace;
    // GPUs that the plan leaves idle are a loss of their own.
    const double used = 1.0 * row.plan().split.gpus() / row.gpus;
    std::vector<Part<Seconds>> perfect = PartsOfPace(leanest->plan());
    std::vector<Part<Seconds>> parts = PartsOfPace(row.plan());
    for (Part<Seconds>& part : perfect) part.amount *= shrink;
    for (Part<Seconds>& part : parts) part.amount *= used;
    perfect.push_back({"idle_GPUs", {}});
    parts.push_back({"idle_GPUs", (1 - used) * row.plan().pace});
    if (&row != leanest) row.cause = LargestIncrease(perfect, parts);
    const bool quicker = !paying || row.plan().pace < rows[*paying].plan().pace;
    if (*row.efficiency >= kPayingEfficiency && quicker) paying = index;
  }
  return paying;
}

// By cost where there are prices, else by the GPUs that a deadline needs, else by time.
double ScoreOf(const TrainingRow& row) {
  if (!row.works()) return 0;
  const std::optional<WholeRun>& run = row.plan().run;
  if (run && run->cost > 0) return 1 / *run->cost;
  return row.question.run.deadline ? 1.0 / row.gpus : 1 / row.plan().pace.value();
}

// Sets each row's loss, and returns the choice: among domains that tie the smallest, among systems the best backed.
std::optional<std::size_t> JudgeHardware(std::vector<TrainingRow>& rows, Sweep sweep) {
  std::vector<Contender> contenders;
  std::optional<double> margin;
  for (const TrainingRow& row : rows) {
    const PlanSummary& summary = row.outcome.summary;
    contenders.push_back({ScoreOf(row), summary.spread, summary.basis});
    if (sweep != Sweep::kDomains || !row.works()) continue;
    // One job on one kind of GPU errs alike in every domain.
    contenders.back() = {.score = ScoreOf(row), .burden = 1.0 * row.system.ScaleUpGpus()};
    margin = std::min(margin.value_or(1), SplitTieMargin(summary.spread));
  }
  const Comparison ranks = Compare(contenders, margin);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    TrainingRow& row = rows[index];
    row.loss = ranks.loss[index];
    row.tie = ranks.tie[index];
    if (sweep == Sweep::kDomains && row.loss > 0)
      row.cause = LargestIncrease(PartsOfPace(rows[*ranks.top].plan()), PartsOfPace(row.plan()));
  }
  return ranks.choice;
}

}  // namespace

bool TrainingAnswer::Ties(const TrainingPlan& plan) const {
  const TrainingPlan& best = row().plan();
  return &plan != &best && plan.pace <= (1 + SplitTieMargin(best.evidence.spread)) * best.pace &&
         (plan.roomy || plan.pace >= best.pace);
}

TrainingAnswer Answer(const std::vector<TrainingCase>& cases, Sweep sweep, const evidence::Constants* pool_constants,
                      const std::function<void(double)>& progress) {
  TrainingAnswer answer{.sweep = sweep, .rows = RowsOf(cases, sweep, progress)};
  const std::optional<std::size_t> choice =
      sweep == Sweep::kSizes ? JudgeSizes(answer.rows) : JudgeHardware(answer.rows, sweep);
  answer.chosen = choice.value_or(NearestToWorking(answer.rows));
  TrainingRow& row = answer.rows[answer.chosen];
  if (row.outcome.no_split) return answer;
  if (cases.size() > 1) row.outcome = BestPlan(row.question, row.system, row.gpus);

  const std::vector<TrainingPlan>& plans = row.outcome.plans;
  const bool works = row.plan().works();
  const std::optional<Seconds> deadline = row.question.run.deadline;
  tbb::parallel_invoke([&] { answer.gates = GatesOf(row, plans, pool_constants); },
                       [&] {
                         if (works) answer.rivals = RivalsOf(row, plans);
                       },
                       [&] {
                         if (works && !deadline && !row.question.pins.fix_shape())
                           answer.flips = FlipsOf(row, row.plan());
                       },
                       [&] {
                         if (!works) answer.remedy = Remedy(row);
                       },
                       [&] {
                         if (deadline && row.works())
                           answer.sure_gpus = FewestGpus(row.question, row.system, cases[answer.chosen].gpus, *deadline,
                                                         /*surely=*/true);
                       });
  return answer;
}

}  // namespace podplan::plan
