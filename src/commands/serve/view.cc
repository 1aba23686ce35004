#include <algorithm>
#include <cmath>

#include "commands/plan_view.h"
#include "commands/serve/benchmarks.h"
#include "plan/serving/gates.h"

namespace podplan::commands {
namespace {

using plan::Goal;
using plan::ListedPlan;
using plan::RatedPlan;

constexpr double kNotableWait = 0.1;  // Of the time to first token.

// What keeps the report within 45 lines.
constexpr int kPlansShown = 4;
constexpr std::size_t kRivalsShown = 3;
constexpr std::size_t kPartsShown = 4;
constexpr int kLaunchLines = 18;
constexpr int kBenchmarkLines = 6;

// The tail keeps the mean's range.
std::string WithTail(Seconds mean, Seconds p99, evidence::Spread spread, std::optional<Seconds> mean_target,
                     std::optional<Seconds> p99_target) {
  return fmt::format("{}{}; p99 {}{}", ShowRange(mean, spread), AgainstTarget(mean, spread, mean_target), Format(p99),
                     AgainstTarget(p99, spread, p99_target));
}

void AddSpeeds(Facts& facts, const plan::Aim& aim, const ListedPlan& plan) {
  if (plan.decodes()) {
    facts.items.emplace_back("Time per output token",
                             WithTail(plan.tpot, plan.tpot_p99, plan.confidence.tpot, aim.tpot, aim.tpot_p99));
  }
  facts.items.emplace_back(plan.decodes() ? "Spent on" : "A full pass goes on", LargestParts(plan.time, kPartsShown));
  if (plan.mode == plan::Mode::kDecode) return;
  facts.items.emplace_back("Time to first token",
                           WithTail(plan.ttft, plan.ttft_p99, plan.confidence.ttft, aim.ttft, aim.ttft_p99));
  if (plan.burst > kNotableWait * plan.ttft) {
    facts.items.emplace_back("Of that, start-up",
                             Format(plan.burst) + " from all users starting at once; --rate leaves it out");
  }
  if (plan.queue > kNotableWait * plan.ttft) {
    facts.items.emplace_back("Of that, queueing", Format(plan.queue) + " for room on a replica");
  }
}

std::string DraftsAndPayoff(const plan::ServingAnswer& answer, const plan::DraftPayoff& payoff) {
  const serving::Speculation& chosen = answer.setup->settings.speculation;
  const std::string limit =
      !payoff.break_even ? "it pays at every load that fits"
      : *payoff.break_even == 1
          ? "it does not pay at any load"
          : fmt::format("it stops paying at {} a replica, and the plan runs {}", Counted(*payoff.break_even, "request"),
                        FormatNumber(std::round(answer.plans.front().running)));
  return fmt::format("{} drafted, {} a pass; {}", FormatNumber(chosen.draft_tokens),
                     Counted(answer.setup->tokens_per_pass(), "token"), limit);
}

Facts PlanFacts(const ServeResult& result) {
  const plan::ServingQuestion& question = result.question();
  const plan::ServingAnswer& answer = result.answer;
  const ListedPlan& plan = answer.plans.front();
  Facts facts;
  if (answer.aim.tpot_assumed) {
    facts.items.emplace_back("Target", Format(plan::kUsualTpot) + " a token, as none was given; see --tpot and --goal");
  }
  AddSpeeds(facts, answer.aim, plan);
  facts.items.emplace_back(
      "Throughput",
      fmt::format("{} {} tokens/s; {} requests/s with {} under way{}",
                  FormatNumber(plan.decodes() ? plan.tokens_per_s : plan.prompt_tokens_per_s),
                  plan.decodes() ? "output" : "prompt", FormatNumber(plan.requests_per_s),
                  FormatNumber(static_cast<double>(plan.users())),
                  question.job.spare > 0
                      ? fmt::format(", while {} down", Counted(question.job.spare, "replica is", "replicas are"))
                      : ""));
  facts.items.emplace_back("KV cache", fmt::format("{} a GPU, for {}", Format(plan.memory.kv_capacity),
                                                   Counted(std::floor(plan.kv_tokens), "token")));
  if (const auto& pool = plan.prefill) {
    facts.items.emplace_back("Prefill pool",
                             fmt::format("{} busy; a prompt waits {}, prefills in {} and is handed over in {}",
                                         FormatPercent(plan.prefill_utilisation), Format(plan.prefill_wait),
                                         Format(pool->prefill), Format(pool->transfer)));
  }
  if (answer.payoff) facts.items.emplace_back("Speculation", DraftsAndPayoff(answer, *answer.payoff));
  if (question.price && plan.cost_per_million_tokens) {
    facts.items.emplace_back("Cost",
                             fmt::format("{} for a million output tokens, at {} a GPU-hour",
                                         FormatNumber(*plan.cost_per_million_tokens), FormatNumber(*question.price)));
  }
  return facts;
}

// `row` followed by the columns that every table of plans has. They are blank without a plan.
std::vector<Entry> WithFigures(std::vector<Entry> row, const RatedPlan* plan, const plan::ServingQuestion& question) {
  RatedPlan blank;
  blank.mode = question.job.mode.value_or(plan::Mode::kAggregated);
  const RatedPlan& shown = plan != nullptr ? *plan : blank;
  std::vector<Entry> figures = {{"Plan", "split", Label(shown)},
                                {"GPUs", "gpus", shown.gpus()},
                                {"Users", "concurrency", shown.users()},
                                shown.decodes() ? Entry{"Tokens/s/GPU", "gpu_tokens_per_s", shown.gpu_tokens_per_s()}
                                                : Entry{"Prompt tokens/s/GPU", "gpu_prompt_tokens_per_s",
                                                        shown.prompt_tokens_per_s / shown.gpus()},
                                {"TPOT", "tpot_s", shown.decodes() ? shown.tpot : Cell()},
                                {"TTFT", "ttft_s", shown.mode == plan::Mode::kDecode ? Cell() : shown.ttft}};
  if (question.price) figures.push_back({"Cost/M", "cost_per_million_tokens", shown.cost_per_million_tokens});
  for (Entry& entry : figures) row.push_back({entry.title, entry.key, plan != nullptr ? entry.cell : Cell()});
  return row;
}

void AddComparison(Document& document, const ServeResult& result) {
  const auto& [outcomes, ranks] = result.comparison;
  const bool by_cost = result.question().aim.goal == Goal::kCost;
  Table table{.main = true};
  BarChart chart{.y = {by_cost ? "Cost of a million output tokens" : "Output tokens/s a GPU"},
                 .series = {{"Best plan"}}};
  Bullets limits;
  for (std::size_t index = 0; index < outcomes.size(); ++index) {
    const plan::PlanSummary& summary = outcomes[index].summary;
    const std::optional<RatedPlan>& plan = outcomes[index].plan;
    const hardware::System& system = result.questions[index].job.system;
    std::vector<Entry> row =
        WithFigures({{"System", "system", system.name}, {"Domain", "domain_gpus", system.ScaleUpGpus()}},
                    plan ? &*plan : nullptr, result.question());
    row.push_back({"Tie", "tie", index == result.chosen ? Cell() : Cell(ranks.tie[index])});
    row.push_back({"Basis", "basis", plan ? Cell(evidence::kBases[plan->confidence.basis]) : Cell()});
    table.AddRow(row);

    const std::string name = fmt::format("{}, domain {}", system.name, FormatNumber(system.ScaleUpGpus()));
    if (!summary.works()) limits.items.push_back(fmt::format("{}: {}.", name, summary.obstacle));
    if (!summary.works() || !plan) continue;
    if (index == result.chosen) table.marked = {static_cast<int>(index)};
    chart.categories.push_back(name);
    chart.series[0].values.push_back(by_cost ? plan->cost_per_million_tokens.value_or(0) : plan->gpu_tokens_per_s());
  }
  document.Add(Heading{"The best plan on each"});
  document.Add(table);
  document.Add(limits);
  document.Add(Chart{by_cost ? "Cost by hardware" : "Throughput by hardware", chart});
}

// Beside a comparison of hardware they are details.
void AddPlans(Document& document, const ServeResult& result) {
  const bool main = result.questions.size() == 1;
  Table table{.marked = {0}, .main = main};
  if (main) table.shown = kPlansShown;
  for (const ListedPlan& plan : result.answer.plans) {
    std::vector<Entry> row = WithFigures({}, &plan, result.question());
    row.push_back({"Basis", "basis", evidence::kBases[plan.confidence.basis]});
    row.push_back({"Tie", "tie", table.rows() == 0 ? Cell() : Cell(plan.tie)});
    table.AddRow(row);
  }
  std::vector<report::Block>& blocks = main ? document.blocks : document.details;
  blocks.emplace_back(Heading{"The best of " + Counted(static_cast<double>(result.answer.evaluated), "candidate")});
  blocks.emplace_back(table);
}

void AddFront(Document& document, const ServeResult& result) {
  const plan::ServingAnswer& answer = result.answer;
  if (answer.front.empty()) return;
  const auto point = [](const RatedPlan& plan) {
    return LineChart::Point{plan.user_tokens_per_s(), plan.gpu_tokens_per_s(), Label(plan) + ", " + ShowLoad(plan)};
  };
  LineChart chart{.x = {"Tokens/s a user"}, .y = {"Output tokens/s a GPU"}, .series = {{"Best at each speed"}}};
  Table table;
  for (const RatedPlan& plan : answer.front) {
    chart.series[0].points.push_back(point(plan));
    std::vector<Entry> row = WithFigures({}, &plan, result.question());
    row.insert(row.begin() + 3, {"Tokens/s/user", "user_tokens_per_s", plan.user_tokens_per_s()});
    table.AddRow(row);
  }
  std::ranges::reverse(chart.series[0].points);
  if (!answer.plans.empty()) chart.marks.push_back(point(answer.plans.front()));
  document.Add(Chart{"Throughput against speed for each user", chart});
  document.AddDetail(Heading{"The most productive plan at each speed"});
  document.AddDetail(table);
}

void AddDrafts(Document& document, const ServeResult& result) {
  const plan::ServingAnswer& answer = result.answer;
  if (!answer.payoff) return;
  LineChart chart{.x = {.title = "Requests running on a replica", .log = true},
                  .y = {"Time per output token", Unit::kSeconds},
                  .series = {{"With drafts"}, {"Without"}}};
  for (const auto& [running, with, without] : answer.payoff->points) {
    chart.series[0].points.push_back({1.0 * running, with.value()});
    chart.series[1].points.push_back({1.0 * running, without.value()});
  }
  document.Add(Chart{"Where speculation pays", chart});

  Table table;
  for (const auto& [tokens, acceptance, plan] : answer.drafts) {
    if (!plan) continue;
    if (tokens == answer.setup->settings.speculation.draft_tokens) table.marked = {table.rows()};
    table.AddRow({{"Drafted", "draft_tokens", tokens},
                  {"Tokens a pass", "acceptance", acceptance},
                  {"Highest-scoring plan", "split", Label(*plan)},
                  {"GPUs", "gpus", plan->gpus()},
                  {"Requests/s", "requests_per_s", plan->requests_per_s},
                  {"TPOT", "tpot_s", plan->tpot}});
  }
  document.AddDetail(Heading{"Each length of draft"});
  document.AddDetail(table);
}

std::string TrafficAssumed(const serving::Workload& workload, const plan::Aim& aim) {
  const bool spread = workload.input_p95 || workload.output_p95;
  std::string text = fmt::format("Requests have {} tokens in and {} out, {}, and ", FormatNumber(workload.input),
                                 FormatNumber(workload.output), spread ? "spread log-normally" : "all alike");
  text += aim.concurrency                                    ? "come from users who start at once and never pause."
          : workload.arrivals == serving::Arrivals::kPoisson ? "arrive at random."
                                                             : "arrive evenly spaced.";
  if (workload.prefix_hit == 0) return text + " None finds its prefix in the cache.";
  return text + fmt::format(
                    " The cache holds {} of each prompt, which takes routing by prefix; `podplan serve replay` "
                    "shows whether a trace gets that.",
                    FormatPercent(workload.prefix_hit));
}

std::vector<std::string> ServeAssumptions(const ServeResult& result) {
  const plan::ServingJob& job = result.question().job;
  std::vector<std::string> assumptions = {
      fmt::format("{} on {}, with {} weights and {} KV.", job.model.name, serving::kEngines[job.engine],
                  model::kNumberFormats[model::MainFormat(job.model)], model::kNumberFormats[job.model.kv]),
      TrafficAssumed(job.workload, result.answer.aim),
      "A plan reads replicas × split. DP is attention DP; EP and CP regroup a replica's GPUs.",
      job.serving_constants == nullptr
          ? "The ideal model has peak rates and no overheads; do not buy on it."
          : fmt::format(
                "A range runs from the 10th to the 90th percentile of the errors on measurements left out of the "
                "fit, and is wider where the basis is extrapolated. Plans within {} tie. Targets bind the "
                "estimate, not its range: ask for less to be surer.",
                FormatPercent(result.answer.tie_margin))};
  if (job.settings.speculation.method != serving::Drafter::kNone && !job.settings.speculation.acceptance) {
    assumptions.emplace_back(
        "The tokens a pass are published figures, less what measured runs fell short of them. They vary with the text; "
        "give yours with --acceptance.");
  }
  return assumptions;
}

}  // namespace

Document ServeView(const ServeResult& result) {
  const plan::ServingAnswer& answer = result.answer;
  Document document{.answer = ServeHeadline(result), .assumptions = ServeAssumptions(result)};
  if (!answer.plans.empty()) document.Add(PlanFacts(result));
  if (result.questions.size() > 1) AddComparison(document, result);
  AddRemedies(document, answer.remedies);
  if (answer.plans.empty()) {
    AddRivals(document, "What stops the obvious splits", answer.rivals, kRivalsShown);
  } else {
    const ListedPlan& plan = answer.plans.front();
    AddPlans(document, result);
    AddLaunch(document, result.launches.front(), kLaunchLines);
    const auto lines = std::ranges::count(result.launches.front(), '\n');
    AddBenchmarks(document, result, /*as_detail=*/lines <= kLaunchLines && lines + kBenchmarkLines > kLaunchLines);
    AddBreakdown(document, plan.decodes() ? "Where a token's time goes" : "Where a full pass's time goes", plan.time,
                 plan::MemoryParts(plan.memory));
    AddGates(document, plan.gates);
    AddUnmeasured(document, plan.confidence.unmeasured);
    AddRivals(document, "Why the rivals lost", answer.rivals, 0);
  }
  AddFront(document, result);
  AddDrafts(document, result);
  if (answer.flips) AddFlips(document, *answer.flips);
  return document;
}

}  // namespace podplan::commands
