#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

#include "base/error.h"
#include "base/quantity.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "commands/plan_json.h"
#include "commands/train/json.h"
#include "commands/train/question.h"
#include "plan/training/scaling.h"

namespace podplan::commands {
namespace {

using plan::RunLength;
using plan::TrainingPlan;

constexpr std::size_t kMostSizes = 64;

// In increasing order, each once.
std::vector<int> Sizes(const Args& args, const std::string& name) {
  std::vector<int> sizes = args.List<int>(name);
  std::ranges::sort(sizes);
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  if (sizes.size() > kMostSizes) {
    throw InputError("--" + name, fmt::format("{} sizes are more than {}", sizes.size(), kMostSizes), "List fewer");
  }
  return sizes;
}

// One search for each size asked for. Where the rules allow no split, `obstacle` says why.
struct Point {
  SearchedJob job;
  std::optional<std::string> obstacle;

  std::optional<TrainingPlan> best() const {
    return obstacle ? std::nullopt : std::optional(job.outcome.plans.front());
  }
};

std::vector<Point> Search(const plan::TrainingQuestion& question, const std::vector<training::Setting>& settings,
                          Value& result) {
  std::vector<Point> points;
  double evaluated = 0;
  for (const training::Setting& setting : settings) {
    Point& point = points.emplace_back(
        Point{.job = {setting, question.pins, BestPlan(question, setting.system, setting.job.gpus)}});
    const plan::TrainingOutcome& outcome = point.job.outcome;
    evaluated += outcome.splits;
    if (!outcome.no_split) continue;
    point.obstacle = "no split: " + outcome.no_split->reason;
    if (evaluated == 0 && &setting == &settings.back()) {
      throw InputError(outcome.no_split->flag, outcome.no_split->reason,
                       "Change that or the number of GPUs, or pin less");
    }
  }
  result.Set("evaluated", static_cast<std::int64_t>(evaluated));
  return points;
}

// The point that has the quickest plan, or else the one nearest to fitting.
std::size_t Quickest(const std::vector<Point>& points) {
  const auto best = std::ranges::min_element(points, [](const Point& a, const Point& b) {
    return a.best() && (!b.best() || plan::Better(a.best()->estimate, b.best()->estimate));
  });
  return static_cast<std::size_t>(best - points.begin());
}

Value Row(const Point& point, const RunLength& run) {
  if (point.obstacle) {
    return Value::Object({{"gpus", point.job.setting.job.gpus}, {"fits", false}, {"reason", point.obstacle}});
  }
  Value row = PlanRow(point.job.setting, *point.best(), run);
  row.Add("reason", point.best()->estimate.fits ? Value() : "does not fit");
  return row;
}

// Sets `scaling`, and returns the largest size that still pays.
std::size_t AddScaling(const std::vector<Point>& points, const RunLength& run, Value& result) {
  std::vector<std::optional<TrainingPlan>> best;
  std::ranges::transform(points, std::back_inserter(best), &Point::best);
  const plan::Scaling scaling = plan::ScalingOf(best);
  Value rows = Value::Array();
  for (std::size_t size = 0; size < points.size(); ++size) {
    Value row = Row(points[size], run);
    const std::optional<plan::ScalingPoint>& point = scaling.points[size];
    row.Add("efficiency", point ? point->efficiency : Value());
    row.Add("pays", point && point->efficiency >= plan::kPayingEfficiency);
    if (point && !point->cause.empty()) row.Set("reason", point->cause);
    rows.Append(std::move(row));
  }
  result.Set("scaling", std::move(rows));
  return scaling.largest_paying.value_or(Quickest(points));
}

// Sets `domains`, and returns the smallest that ties with the quickest.
std::size_t AddDomains(const std::vector<Point>& points, const RunLength& run, Value& result) {
  const Point& quickest = points[Quickest(points)];
  const TrainingPlan best = *quickest.best();
  const evidence::Spread spread = quickest.job.outcome.summary.spread;
  std::optional<std::size_t> enough;
  Value rows = Value::Array();
  for (std::size_t size = 0; size < points.size(); ++size) {
    const std::optional<TrainingPlan> plan = points[size].best();
    const bool fits = plan && plan->estimate.fits;
    Value row = Row(points[size], run);
    row.Add("domain_gpus", points[size].job.setting.system.ScaleUpGpus());
    row.Add("slowdown", fits ? plan->step() / best.step() - 1 : Value());
    if (fits && plan->step() > best.step()) {
      row.Set("reason", LargestIncrease(plan::PartsOf(best.estimate.time), plan::PartsOf(plan->estimate.time)));
    }
    if (fits && !enough && plan::Tied(plan->step().value(), best.step().value(), spread)) enough = size;
    rows.Append(std::move(row));
  }
  result.Set("domains", std::move(rows));
  return enough.value_or(Quickest(points));
}

Answer Train(const Args& args, const Context& context) {
  Answer answer;
  const model::Model model = LoadModel(args, context, answer.warnings);
  WarnOfLongContext(model, args.Get<int>("seq"), answer.warnings);
  const std::vector<int> gpus = Sizes(args, "gpus");
  const std::vector<int> domains = Sizes(args, "domain");
  if (gpus.size() > 1 && domains.size() > 1) {
    throw InputError("--domain", "cannot be a list when --gpus is one", "Vary one of the two at a time");
  }
  const plan::TrainingQuestion question = ReadTrainingQuestion(args, model);
  const RunLength& run = question.run;
  const hardware::System given = LoadSystem(args, context);
  std::vector<hardware::System> systems(std::max<std::size_t>(1, domains.size()), given);
  std::ranges::transform(domains, systems.begin(), [&](int size) { return hardware::WithScaleUpDomain(given, size); });
  std::vector<training::Setting> settings;
  for (const hardware::System& system : systems) {
    for (const int count : gpus) settings.push_back(SettingOf(question, system, count));
  }

  const training::TrainingJob& job = settings.front().job;
  Value& result = answer.result = Value::Object({{"model", model.name},
                                                 {"system", given.name},
                                                 {"framework", training::kFrameworks[job.framework]},
                                                 {"precision", training::kPrecisions[job.precision]},
                                                 {"seq", job.seq},
                                                 {"global_batch", job.global_batch},
                                                 {"tokens", run.tokens}});
  result.Set("expert_imbalance", model.has_experts() ? job.expert_imbalance : Value());
  const std::vector<Point> points = Search(question, settings, result);
  std::size_t chosen = 0;
  if (gpus.size() > 1) chosen = AddScaling(points, run, result);
  if (domains.size() > 1) chosen = AddDomains(points, run, result);
  result.Set("domain_gpus", points[chosen].job.setting.system.ScaleUpGpus());
  AddPlans(points[chosen].job, run, ConstantsUnlessIdeal(args, "pool"), context, answer);
  return answer;
}

std::vector<Option> Options() {
  std::vector<Option> options = {ModelOption(),
                                 SystemOption(),
                                 {.name = "gpus",
                                  .type = Type::kInteger,
                                  .help = "GPUs for the job; several give the scaling curve",
                                  .most = kMostGpus,
                                  .list = true,
                                  .required = true}};
  std::ranges::move(TrainingOptions(true), std::back_inserter(options));
  std::ranges::move(TrainingRunOptions(), std::back_inserter(options));
  options.push_back(DomainOption());
  std::ranges::move(TrainingPinOptions(), std::back_inserter(options));
  options.insert(options.end(), {SetOption(), IdealOption()});
  return options;
}

}  // namespace

std::vector<Command> TrainCommands() {
  const std::string job = "podplan train --model meta-llama/Llama-3.1-70B --system hgx-h100 --seq 8192 ";
  return {
      {.name = "train",
       .summary = "Find the best split for a training run, and how far it scales",
       .options = Options(),
       .examples = {job + "--gpus 256 --global-batch 512 --tokens 2T --price 2.5",
                    job + "--gpus 64,256,1024,4096,16384 --global-batch 512",
                    "podplan train --model Qwen/Qwen3-235B-A22B --system gb200-nvl72 --gpus 512 --global-batch 4096 "
                    "--precision fp8 --domain 8,16,32,64"},
       .run = Train,
       .featured = {"seq", "precision", "tokens", "price", "set"}}};
}

}  // namespace podplan::commands
