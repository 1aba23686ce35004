#include "commands/train/headline.h"

#include <algorithm>

#include "commands/plan_view.h"

namespace podplan::commands {
namespace {

using plan::TrainingAnswer;
using plan::TrainingPlan;
using plan::TrainingRow;

std::string StepAndMfu(const TrainingPlan& plan) {
  return fmt::format("{} a step at {} MFU", ShowRange(plan.step(), plan.evidence.spread), FormatPercent(plan.mfu));
}

std::string Takes(const TrainingPlan& plan) {
  return fmt::format("{} takes {}.", plan::ShapeName(plan.split), StepAndMfu(plan));
}

// "256 GPUs", "240 of the 256 GPUs".
std::string GpusUsed(const TrainingRow& row) {
  const int used = row.plan().split.gpus();
  if (used >= row.gpus || row.question.run.deadline) return Counted(used, "GPU");
  return fmt::format("{} of the {}", FormatNumber(used), Counted(row.gpus, "GPU"));
}

// With a leading space; empty without --tokens.
std::string RunSentence(const TrainingRow& row) {
  const std::optional<plan::WholeRun>& run = row.plan().run;
  if (!run) return "";
  return fmt::format(" {} tokens take {}{}{}.", FormatCount(*row.question.run.tokens),
                     ShowRange(run->duration, run->spread), run->goodput ? " with failures" : "",
                     run->cost ? ", and cost " + FormatCount(*run->cost) : "");
}

// With a leading comma; empty where the plan stands alone.
std::string Ties(const TrainingAnswer& answer) {
  const std::vector<TrainingPlan>& plans = answer.row().outcome.plans;
  const auto ties = [&](const TrainingPlan& other) { return answer.Ties(other); };
  const auto nearest = std::ranges::find_if(plans, ties);
  if (nearest == plans.end()) return "";
  return fmt::format(", in a tie with {}{}", plan::ShapeName(nearest->split),
                     std::ranges::count_if(plans, ties) > 1 ? " and others" : "");
}

std::string OutOfMemory(const TrainingAnswer& answer) {
  const TrainingRow& row = answer.row();
  const std::string split = fmt::format("{} on {}", plan::ShapeName(row.plan().split), GpusUsed(row));
  return fmt::format(
      "{} needs {} of a GPU's {}.{}",
      row.question.pins.fix_shape() && answer.rows.size() == 1 ? "This split would run out of memory: " + split
                                                               : "Nothing fits: the leanest split, " + split + ",",
      Format(row.plan().estimate.memory.needed()), Format(row.system.gpu().memory),
      answer.remedy ? ""
                    : " No larger job that was tried fits either: shorten the sequence, or use GPUs with more memory.");
}

std::string OfSizes(const TrainingAnswer& answer) {
  const TrainingRow& row = answer.row();
  const auto chosen = answer.rows.begin() + static_cast<std::ptrdiff_t>(answer.chosen);
  const bool smallest = std::ranges::find_if(answer.rows, &TrainingRow::works) == chosen;
  const auto fall = std::ranges::find_if(chosen + 1, answer.rows.end(), &TrainingRow::works);
  if (fall == answer.rows.end()) {
    if (smallest)
      return fmt::format("Of the sizes tried, only {} can run: {}", Counted(row.gpus, "GPU"), Takes(row.plan()));
    return fmt::format("More GPUs still pay at {}, the largest size tried that can run: {}", FormatNumber(row.gpus),
                       Takes(row.plan()));
  }
  return fmt::format("More GPUs {} {}: {} At {}, efficiency falls to {} ({}).",
                     smallest ? "do not pay past the smallest size tried that fits," : "pay up to",
                     FormatNumber(row.gpus), Takes(row.plan()), FormatNumber(fall->gpus),
                     FormatPercent(*fall->efficiency), fall->cause);
}

std::string OfDomains(const TrainingAnswer& answer) {
  const TrainingRow& row = answer.row();
  const TrainingRow& smallest = *std::ranges::find_if(answer.rows, &TrainingRow::works);
  std::string text = fmt::format("A scale-up domain of {} is {}: {}", Counted(row.system.ScaleUpGpus(), "GPU"),
                                 row.loss > 0 ? "enough" : "the best tried", Takes(row.plan()));
  if (row.loss > 0) text += fmt::format(" That is {} behind the best, and a tie with it.", FormatPercent(*row.loss));
  if (&smallest == &row) return text;
  return fmt::format("{} A domain of {} is {} behind.", text, smallest.system.ScaleUpGpus(),
                     FormatPercent(*smallest.loss));
}

std::string OfSystems(const TrainingAnswer& answer) {
  const TrainingRow& row = answer.row();
  const plan::RunLength& run = row.question.run;
  const std::string best = run.price > 0 ? "cheapest" : run.deadline ? "the fewest GPUs" : "quickest";
  const auto tied =
      std::ranges::find_if(answer.rows, [&](const TrainingRow& other) { return other.tie && &other != &row; });
  const std::string verdict = tied != answer.rows.end() ? fmt::format("ties with {} for {}", tied->system.name, best)
                                                        : (best.starts_with("the") ? "needs " : "is ") + best;
  return fmt::format("{} {}: on {}, {}{}", row.system.name, verdict, GpusUsed(row), Takes(row.plan()),
                     RunSentence(row));
}

// The deadline is "expected" only where the whole range meets it.
std::string OfDeadline(const TrainingAnswer& answer) {
  const TrainingRow& row = answer.row();
  const plan::WholeRun& run = *row.plan().run;
  const std::string goal =
      fmt::format("{} tokens within {}", FormatCount(*row.question.run.tokens), Format(*row.question.run.deadline));
  const std::string plan =
      fmt::format("{} takes {}", plan::ShapeName(row.plan().split), ShowRange(run.duration, run.spread));
  if (row.late) {
    return fmt::format("No job on up to {} finishes {}. The quickest has {}: {}. A larger --global-batch can use more.",
                       Counted(row.gpus, "GPU"), goal, GpusUsed(row), plan);
  }
  const std::string risk = answer.sure_gpus <= row.gpus && answer.sure_gpus ? "The whole range meets the deadline."
                           : answer.sure_gpus
                               ? fmt::format("It may be late: the whole range meets the deadline from {}.",
                                             Counted(*answer.sure_gpus, "GPU"))
                               : "It may be late, as may every larger job.";
  return fmt::format("The fewest GPUs that finish {} are {}: {}. {}", goal, FormatNumber(row.gpus), plan, risk);
}

}  // namespace

std::string TrainHeadline(const TrainingAnswer& answer) {
  const TrainingRow& row = answer.row();
  const TrainingPlan& plan = row.plan();
  if (!plan.estimate.fits) return OutOfMemory(answer);
  if (!plan.refusal.empty()) {
    return fmt::format("This split would not start: {}. Where it does run, {}{}", plan.refusal, Takes(plan),
                       RunSentence(row));
  }
  if (row.late || (row.question.run.deadline && answer.sweep == plan::Sweep::kNone)) return OfDeadline(answer);
  if (answer.sweep == plan::Sweep::kSizes) return OfSizes(answer);
  if (answer.sweep == plan::Sweep::kDomains) return OfDomains(answer);
  if (answer.sweep == plan::Sweep::kSystems) return OfSystems(answer);
  return fmt::format("{} {} on {} as {}: {}{}.{}", row.question.job.frozen() ? "Fine-tune" : "Train",
                     row.question.model.name, GpusUsed(row), plan::ShapeName(plan.split), StepAndMfu(plan),
                     Ties(answer), RunSentence(row));
}

}  // namespace podplan::commands
