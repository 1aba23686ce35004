#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/format.h"
#include "base/quantity.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "commands/plan_json.h"
#include "commands/serve/answer.h"
#include "commands/serve/job.h"
#include "commands/serving_inputs.h"
#include "plan/serving/changes.h"
#include "plan/serving/rivals.h"

namespace podplan::commands {
namespace {

using plan::Goal;
using plan::Mode;
using plan::PoolPins;

constexpr int kLargestPin = 4096;
constexpr std::size_t kMostComparisons = 256;

struct Dimension {
  const char* name;
  std::optional<int> PoolPins::*pin;
  const char* help;
};
constexpr std::array<Dimension, 6> kDimensions = {{{"tp", &PoolPins::tp, "the attention TP"},
                                                   {"pp", &PoolPins::pp, "the pipeline stages"},
                                                   {"ep", &PoolPins::ep, "the expert parallelism"},
                                                   {"attention-dp", &PoolPins::attention_dp, "the attention DP"},
                                                   {"cp", &PoolPins::cp, "the decode CP"},
                                                   {"replicas", &PoolPins::replicas, "the number of replicas"}}};

// `prefix` is "prefill-" for the prefill pool, which has no decode CP.
bool Applies(const Dimension& dimension, const std::string& prefix) {
  return prefix.empty() || dimension.pin != &PoolPins::cp;
}

void AddPinOptions(const std::string& prefix, std::vector<Option>& options) {
  for (const Dimension& dimension : kDimensions) {
    if (!Applies(dimension, prefix)) continue;
    options.push_back({.name = prefix + dimension.name,
                       .type = Type::kInteger,
                       .help = fmt::format("Pin {}{}", dimension.help, prefix.empty() ? "" : " of the prefill pool"),
                       .most = dimension.pin == &PoolPins::replicas ? double{kMostGpus} : kLargestPin});
  }
}

PoolPins ReadPins(const Args& args, const std::string& prefix, const model::Model& model) {
  PoolPins pins;
  for (const Dimension& dimension : kDimensions) {
    if (Applies(dimension, prefix)) pins.*dimension.pin = args.Find<int>(prefix + dimension.name);
  }
  if (pins.tp) RequireTp(model, *pins.tp, "--" + prefix + "tp");
  if (pins.ep > 1 && !model.has_experts())
    throw InputError("--" + prefix + "ep", "this model has no experts", "Leave it out");
  if (pins.pp > model.layers()) {
    throw InputError("--" + prefix + "pp", fmt::format("is more than the model's {}", Counted(model.layers(), "layer")),
                     "Use fewer stages");
  }
  if (pins.tp && pins.cp && *pins.tp % *pins.cp != 0)
    throw InputError("--cp", "must divide --tp", "Decode CP regroups the GPUs of a TP group");
  if (pins.tp && pins.attention_dp && pins.ep && *pins.tp * *pins.attention_dp % *pins.ep != 0) {
    throw InputError("--" + prefix + "ep",
                     fmt::format("must divide TP × attention DP, which is {}", *pins.tp * *pins.attention_dp),
                     "EP regroups those same GPUs");
  }
  return pins;
}

// Pinned replicas describe one pool, unless the second is mentioned.
std::optional<Mode> ReadMode(const Args& args, const plan::ServingJob& job) {
  const std::optional<Mode> mode = args.Find("mode", plan::kModes);
  if (job.prefill_pins == PoolPins()) return !mode && job.pins.replicas ? Mode::kAggregated : mode;
  if (mode == Mode::kAggregated)
    throw InputError("--mode", "aggregated has no prefill pool to pin", "Leave out the --prefill options");
  return Mode::kDisaggregated;
}

plan::Aim ReadAim(const Args& args) {
  args.Exclude("rate", "concurrency");
  plan::Aim aim = ReadTargets(args);
  aim.concurrency = args.Find<int>("concurrency");
  aim.requests_per_s = args.Find<double>("rate");
  const Goal implied = args.Given("price") ? Goal::kCost : aim.requests_per_s ? Goal::kGpus : Goal::kThroughput;
  aim.goal = args.Find("goal", plan::kGoals).value_or(implied);
  if (aim.goal == Goal::kCost && !args.Given("price"))
    throw InputError("--goal", "cost needs the price of a GPU-hour", "Add --price");
  if (aim.goal == Goal::kGpus && !aim.has_load())
    throw InputError("--goal", "gpus needs a load to carry", "Add --rate or --concurrency");
  if (aim.goal == Goal::kThroughput && aim.requests_per_s)
    throw InputError("--goal", "--rate already fixes the throughput", "Choose gpus, cost or latency");
  if (aim.goal == Goal::kLatency && !aim.has_load()) aim.concurrency = 1;
  return aim;
}

int ReadGpus(const Args& args, const ServingQuestion& question) {
  const plan::ServingJob& job = question.job;
  const bool pools = job.mode == Mode::kDisaggregated;
  const double pinned = job.pins.least_gpus() + (pools ? job.prefill_pins.least_gpus() : 0);
  const bool open = question.aim.saves_gpus() && question.aim.has_load();
  const double usual = open ? std::min(plan::kOpenBudget, job.system.MostGpus()) : job.system.gpus_per_node;
  if (!open && args.Given("domain") && !args.Given("gpus"))
    throw InputError("--domain", "needs a number of GPUs to spread over the domains", "Add --gpus");
  const int gpus =
      args.Find<int>("gpus").value_or(static_cast<int>(std::min<double>(std::max(usual, pinned), kMostGpus)));
  if (pinned > gpus) {
    throw InputError("--gpus",
                     fmt::format("{} take at least {} GPUs, not {}", pools ? "the two pools" : "the pinned sizes",
                                 FormatNumber(pinned), FormatNumber(gpus)),
                     "A replica takes TP × attention DP × PP GPUs");
  }
  job.system.LevelSpanning(gpus);
  return gpus;
}

// One for each system and domain size.
std::vector<ServingQuestion> ReadQuestions(const Args& args, const Context& context,
                                           std::vector<std::string>& warnings) {
  ServingQuestion question{.job = ReadServingJob(args, context, warnings), .aim = ReadAim(args)};
  plan::ServingJob& job = question.job;
  job.pins = ReadPins(args, "", job.model);
  job.prefill_pins = ReadPins(args, "prefill-", job.model);
  job.mode = ReadMode(args, job);
  job.opening_burst = !question.aim.requests_per_s;
  if (std::vector<std::string> repeated; args.Given("weights")) {
    question.requantised = model::MainFormat(LoadModel(args, context, repeated)) != model::MainFormat(job.model);
  }

  const std::vector<hardware::System> systems = LoadSystems(args, context);
  const std::vector<double> prices = args.List<double>("price");
  if (!prices.empty() && prices.size() != systems.size()) {
    throw InputError("--price",
                     fmt::format("has {} for {}", Counted(static_cast<double>(prices.size()), "price"),
                                 Counted(static_cast<double>(systems.size()), "system")),
                     "Give one for each --system, in the same order");
  }
  std::vector<ServingQuestion> questions;
  for (std::size_t index = 0; index < systems.size(); ++index) {
    const hardware::System& system = systems[index];
    if (!prices.empty()) question.price = prices[index];
    for (const int domain : args.Given("domain") ? args.List<int>("domain") : std::vector{system.ScaleUpGpus()}) {
      if (questions.size() == kMostComparisons)
        throw InputError("--system",
                         fmt::format("with --domain makes more than the limit of {} comparisons", kMostComparisons));
      job.system = hardware::WithScaleUpDomain(system, domain);
      job.gpus = ReadGpus(args, question);
      questions.push_back(question);
    }
  }
  return questions;
}

struct Comparison {
  Value rows = Value::Array();
  std::size_t winner = 0;
};

Comparison Compare(const std::vector<ServingQuestion>& questions) {
  Comparison comparison;
  std::vector<double> scores;
  evidence::Spread spread;
  for (const ServingQuestion& question : questions) {
    plan::ServingSearch search(question.job);
    const auto best = search.Best(question.aim);
    const auto plan = best ? best : search.Estimate(question.aim);
    const auto limit = best ? std::nullopt : plan::Obstacle(search, question.aim);
    Value row = plan ? PlanFigures(question, *plan, search.setup()) : Value::Object();
    row.Add("system", question.job.system.name);
    row.Add("domain_gpus", question.job.system.ScaleUpGpus());
    row.Add("limit", limit ? ToJson(*limit) : Value());
    comparison.rows.Append(row);
    scores.push_back(best ? best->score / (question.aim.goal == Goal::kCost ? *question.price : 1) : 0);
    if (best && (scores.size() == 1 || scores.back() > scores[comparison.winner])) {
      comparison.winner = scores.size() - 1;
      spread = ConfidenceIn(*best, search.setup()).tpot;
    }
  }
  std::size_t index = 0;
  comparison.rows = Value::Array(comparison.rows.items(), [&](Value row) {
    const double score = scores[index];
    row.Add("best", score > 0 && index == comparison.winner);
    row.Add("tie", score > 0 && index != comparison.winner && plan::Tied(score, scores[comparison.winner], spread));
    ++index;
    return row;
  });
  return comparison;
}

Answer Serve(const Args& args, const Context& context) {
  std::vector<std::string> warnings;
  const std::vector<ServingQuestion> questions = ReadQuestions(args, context, warnings);
  context.LimitWork(static_cast<double>(questions.size()), 24, "searches", "--system");
  const Comparison comparison = questions.size() > 1 ? Compare(questions) : Comparison();
  Answer answer = AnswerServing(questions[comparison.winner]);
  answer.result.Add("comparison", comparison.rows);
  answer.warnings.insert(answer.warnings.begin(), warnings.begin(), warnings.end());
  return answer;
}

std::vector<Option> ServeOptions() {
  std::vector<Option> options = {ModelOption(),
                                 SystemOption(/*required=*/true, /*list=*/true),
                                 {.name = "gpus",
                                  .type = Type::kInteger,
                                  .help = "GPUs at hand; by default one node, or as many as --rate needs",
                                  .most = kMostGpus}};
  std::ranges::move(ServingOptions(), std::back_inserter(options));
  options.insert(
      options.end(),
      {{.name = "goal",
        .type = Type::kChoice,
        .help = "What to optimise; by default cost with --price, gpus with --rate, else throughput",
        .choices = plan::kGoals.All()},
       {.name = "concurrency",
        .type = Type::kInteger,
        .help = "Users over all replicas, each with one request open; by default as many as the targets allow",
        .most = 1e8},
       {.name = "rate",
        .type = Type::kNumber,
        .help = "Requests a second to carry, as a steady stream",
        .least = 1e-6,
        .most = 1e8},
       {.name = "price",
        .type = Type::kNumber,
        .help = "Price of a GPU-hour, one for each system",
        .least = 1e-6,
        .list = true},
       {.name = "mode",
        .type = Type::kChoice,
        .help = "Pin prefill and decode to the same GPUs, or to separate pools",
        .choices = plan::kModes.All()}});
  AddPinOptions("", options);
  AddPinOptions("prefill-", options);
  options.insert(options.end(), {DomainOption(), SetOption(), IdealOption()});
  return options;
}

}  // namespace

std::vector<Command> ServeCommands() {
  return {{.name = "serve",
           .summary = "Find the best way to serve a model on these GPUs",
           .options = ServeOptions(),
           .examples =
               {"podplan serve --model Qwen/Qwen3-32B --system hgx-h100 --gpus 32 --input 4000 --output 1000 --ttft 2s "
                "--tpot 30ms",
                "podplan serve --model deepseek-ai/DeepSeek-V3 --system hgx-h200 --engine sglang --rate 50 --tpot 50ms",
                "podplan serve --model Qwen/Qwen3-32B --system hgx-h100,hgx-b200 --price 2.5,5 --tpot 20ms"},
           .run = Serve}};
}

}  // namespace podplan::commands
