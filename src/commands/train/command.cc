#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

#include "base/error.h"
#include "base/quantity.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "commands/plan_json.h"
#include "commands/train/json.h"
#include "commands/train/workload.h"
#include "plan/training/scaling.h"

namespace podplan::commands {
namespace {

using plan::TrainingPlan;

constexpr std::size_t kMostSizes = 64;
constexpr int kMostStages = 4096;

plan::TrainingPins ReadPins(const Args& args) {
  plan::TrainingPins pins{.tp = args.Find<int>("tp"),
                          .cp = args.Find<int>("cp"),
                          .pp = args.Find<int>("pp"),
                          .ep = args.Find<int>("ep"),
                          .expert_tp = args.Find<int>("expert-tp"),
                          .virtual_stages = args.Find<int>("virtual-stages"),
                          .micro_batch = args.Find<int>("micro-batch"),
                          .zero = args.Find<int>("zero"),
                          .shard_copies = args.Find<int>("shard-copies"),
                          .recompute = args.Find("recompute", training::kRecomputes),
                          .cp_method = args.Find("cp-method", training::kCpMethods)};
  if (const auto on = args.Find<std::string>("sequence-parallel")) pins.sequence_parallel = *on == "on";
  if (pins.cp_method && pins.cp == 1) throw InputError("--cp-method", "has no effect at --cp 1", "Leave it out");
  return pins;
}

RunLength ReadRunLength(const Args& args) {
  const RunLength run{args.Find<double>("tokens"), args.Find<double>("price")};
  if (run.price && !run.tokens) throw InputError("--price", "has no run to price", "Add --tokens, such as 15T");
  return run;
}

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

  std::optional<TrainingPlan> best() const { return obstacle ? std::nullopt : std::optional(job.ranked.front()); }
};

std::vector<Point> Search(const std::vector<training::Setting>& settings, const plan::TrainingPins& pins,
                          const Context& context, Value& result) {
  std::vector<Point> points;
  double evaluated = 0;
  for (const training::Setting& setting : settings) {
    // A lone size may be a split that the framework refuses, to be priced all the same. A curve has only sound ones.
    const auto space = settings.size() == 1 ? plan::EnumerateLeniently(setting, pins) : plan::Enumerate(setting, pins);
    if (evaluated == 0 && &setting == &settings.back()) RequireCandidates(setting, space);
    evaluated += space.size;
    LimitCandidates(evaluated, context);
    Point& point = points.emplace_back(Point{.job = {setting, pins, plan::Rank(setting, space), space.size}});
    PreferRoom(point.job);
    if (space.families.empty()) {
      point.obstacle = "no split: " + space.obstacle.rule->explain({setting.model, setting.job, space.obstacle.split});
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
  Value row = PlanSummary(point.job.setting, *point.best(), run);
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
  const evidence::Spread spread = FiguresOf(quickest.job.setting, best).spread;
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
  const RunLength run = ReadRunLength(args);
  const hardware::System given = LoadSystem(args, context);
  std::vector<hardware::System> systems(std::max<std::size_t>(1, domains.size()), given);
  std::ranges::transform(domains, systems.begin(), [&](int size) { return hardware::WithScaleUpDomain(given, size); });
  std::vector<training::Setting> settings;
  for (const hardware::System& system : systems) {
    for (const int count : gpus) settings.push_back(ReadTrainingSetting(args, model, system, count));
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
  const std::vector<Point> points = Search(settings, ReadPins(args), context, result);
  std::size_t chosen = 0;
  if (gpus.size() > 1) chosen = AddScaling(points, run, result);
  if (domains.size() > 1) chosen = AddDomains(points, run, result);
  result.Set("domain_gpus", points[chosen].job.setting.system.ScaleUpGpus());
  AddPlans(points[chosen].job, run, ConstantsUnlessIdeal(args, "pool"), context, answer);
  return answer;
}

Option Pin(const std::string& name, const std::string& what, double most = kMostGpus, double least = 1) {
  return {.name = name, .type = Type::kInteger, .help = "Pin " + what, .least = least, .most = most};
}

Option Pin(const std::string& name, const std::string& what, const std::vector<std::string>& choices) {
  return {.name = name, .type = Type::kChoice, .help = "Pin " + what, .choices = choices};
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
  options.insert(
      options.end(),
      {{.name = "tokens", .type = Type::kNumber, .help = "Tokens in the whole run, such as 15T", .most = 1e18},
       {.name = "price", .type = Type::kNumber, .help = "Price of a GPU-hour, in any currency", .least = 0},
       DomainOption(),
       Pin("micro-batch", "the sequences in a micro-batch"),
       Pin("tp", "the tensor-parallel size"),
       Pin("sequence-parallel", "sequence parallelism", std::vector<std::string>{"on", "off"}),
       Pin("pp", "the pipeline stages", kMostStages),
       Pin("virtual-stages", "the chunks of layers on each stage; above 1 interleaves", kMostStages),
       Pin("cp", "the context-parallel size"),
       Pin("cp-method", "how context-parallel ranks exchange", training::kCpMethods.All()),
       Pin("ep", "the expert-parallel size"),
       Pin("expert-tp", "the tensor-parallel size of experts"),
       Pin("zero", "what DP shards: 0 nothing, 1 the optimiser, 2 also gradients, 3 also weights", 3, 0),
       Pin("shard-copies", "hybrid sharding: how many groups each hold a whole set of shards"),
       Pin("recompute", "the recomputation of activations", training::kRecomputes.All()),
       SetOption(),
       IdealOption()});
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
       .run = Train}};
}

}  // namespace podplan::commands
