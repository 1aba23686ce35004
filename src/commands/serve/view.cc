#include <algorithm>

#include "commands/plan_view.h"
#include "commands/serve/result.h"
#include "plan/serving/gates.h"

namespace podplan::commands {
namespace {

using plan::Goal;
using plan::ListedPlan;
using plan::RatedPlan;

constexpr double kNotableBurst = 0.1;  // Of the time to first token.

// What keeps the report within 45 lines.
constexpr int kPlansShown = 4;
constexpr std::size_t kRivalsShown = 3;
constexpr std::size_t kPartsShown = 4;
constexpr int kLaunchLines = 18;

std::string Users(const RatedPlan& plan) { return Counted(std::floor(plan.concurrency), "user"); }

std::string Speeds(const RatedPlan& plan) {
  return fmt::format("{} a token and {} to the first", Format(plan.rates.tpot), Format(plan.ttft));
}

// What the goal asked for.
std::string Achievement(Goal goal, const RatedPlan& plan) {
  switch (goal) {
    case Goal::kCost:
      return "a million output tokens cost " + FormatNumber(plan.cost_per_million_tokens.value_or(0));
    case Goal::kGpus:
      return fmt::format("{} a second from {}", Counted(plan.requests_per_s, "request"), Users(plan));
    case Goal::kLatency:
      return fmt::format("{} a request for {}", Format(plan.latency), Users(plan));
    case Goal::kThroughput:
      break;
  }
  return fmt::format("{} output tokens/s a GPU for {}", FormatNumber(plan.gpu_tokens_per_s()), Users(plan));
}

// The sizes of scale-up domain tried for the chosen system, smallest first, each with its place among the questions.
std::vector<std::pair<int, std::size_t>> DomainsTried(const ServeResult& result) {
  std::vector<std::pair<int, std::size_t>> domains;
  for (std::size_t index = 0; index < result.questions.size(); ++index) {
    const hardware::System& system = result.questions[index].job.system;
    if (system.name == result.question().job.system.name) domains.emplace_back(system.ScaleUpGpus(), index);
  }
  std::ranges::sort(domains);
  return domains;
}

bool ComparesDomains(const ServeResult& result) {
  const auto domains = DomainsTried(result);
  return domains.front().first != domains.back().first;
}

std::string Hardware(const ServeResult& result, int gpus) {
  const hardware::System& system = result.question().job.system;
  return fmt::format("{} of {}{}", Counted(gpus, "GPU"), system.name,
                     ComparesDomains(result) ? " in domains of " + FormatNumber(system.ScaleUpGpus()) : "");
}

// The smallest domain that the model cannot tell from the best.
std::string EnoughDomain(const ServeResult& result) {
  if (!ComparesDomains(result)) return "";
  const auto domains = DomainsTried(result);
  const int chosen = result.question().job.system.ScaleUpGpus();
  for (const auto& [size, index] : domains) {
    if (size < chosen && result.comparison.ranks.tie[index]) {
      return fmt::format(" Domains of {} are within the model's error of that.", FormatNumber(size));
    }
  }
  return chosen > domains.front().first ? " The smaller domains fall short by more than the model's error."
                                        : " Larger domains gain nothing.";
}

std::string Caution(const plan::ServingAnswer& answer) {
  const evidence::Basis basis = answer.plans.front().confidence.basis;
  return basis == evidence::Basis::kCalibrated ? "" : fmt::format(" These figures are {}.", evidence::kBases[basis]);
}

std::string Headline(const ServeResult& result) {
  const plan::ServingAnswer& answer = result.answer;
  const std::string fix =
      answer.remedies.empty() ? "" : fmt::format(" The smallest change that works: {}.", answer.remedies[0].change);
  if (answer.plans.empty()) {
    return fmt::format("No plan works on {}{}.{}", Hardware(result, result.question().job.gpus),
                       answer.limit ? fmt::format("; the nearest is {} ({})", answer.limit->split, answer.limit->reason)
                                    : ": no split has the pinned sizes",
                       fix);
  }
  const ListedPlan& plan = answer.plans.front();
  const std::string what = fmt::format("{} on {}", Label(plan), Hardware(result, plan.gpus()));
  if (plan.kv_room == 0) return fmt::format("{} does not fit in memory.{}", what, fix);
  if (!plan.fits()) {
    return fmt::format("{} has KV room for {} of the {}, so requests may queue: {}.{}", what,
                       FormatNumber(static_cast<double>(plan.kv_room)), Users(plan), Speeds(plan), fix);
  }
  if (!plan.meets_targets) return fmt::format("{} misses the targets, at {}.{}", what, Speeds(plan), fix);
  if (!plan.refusal.empty()) {
    return fmt::format("{} would give {}, but the engine may refuse it: {}.{}", what, Speeds(plan), plan.refusal, fix);
  }
  return fmt::format("Run {}: {}, at {}.{}{}", what, Achievement(result.question().aim.goal, plan), Speeds(plan),
                     Caution(answer), EnoughDomain(result));
}

std::string AgainstTarget(Seconds time, evidence::Spread spread, std::optional<Seconds> target) {
  if (!target) return ShowRange(time, spread);
  const char* verdict = time * spread.high <= *target ? "meets" : time <= *target ? "is expected to meet" : "misses";
  return fmt::format("{}, which {} the {} target", ShowRange(time, spread), verdict, Format(*target));
}

Facts PlanFacts(const plan::ServingQuestion& question, const ListedPlan& plan) {
  Facts facts{{{"Time per output token", AgainstTarget(plan.rates.tpot, plan.confidence.tpot, question.aim.tpot)},
               {"Spent on", LargestParts(plan::TimeParts(plan.rates), kPartsShown)},
               {"Time to first token", AgainstTarget(plan.ttft, plan.confidence.ttft, question.aim.ttft)}}};
  if (plan.burst > kNotableBurst * plan.ttft) {
    facts.items.emplace_back(
        "Of that, start-up",
        Format(plan.burst) + " from all users starting at once, as in a benchmark; --rate leaves it out");
  }
  facts.items.emplace_back("Throughput",
                           fmt::format("{} output tokens/s; {} requests/s from {}", FormatNumber(plan.tokens_per_s),
                                       FormatNumber(plan.requests_per_s), Users(plan)));
  if (const auto& pool = plan.prefill) {
    facts.items.emplace_back("Prefill pool",
                             fmt::format("{} busy; a prompt waits {}, prefills in {} and sends {} of KV in {}",
                                         FormatPercent(pool->utilisation), Format(pool->wait), Format(pool->prefill),
                                         Format(pool->transferred), Format(pool->transfer)));
  }
  if (question.price && plan.cost_per_million_tokens) {
    facts.items.emplace_back("Cost",
                             fmt::format("{} for a million output tokens, at {} a GPU-hour",
                                         FormatNumber(*plan.cost_per_million_tokens), FormatNumber(*question.price)));
  }
  facts.items.emplace_back("Basis", evidence::kBases[plan.confidence.basis]);
  return facts;
}

// `row` followed by the columns that every table of plans has. They are blank without a plan.
std::vector<Entry> WithFigures(std::vector<Entry> row, const RatedPlan* plan, bool priced) {
  const RatedPlan blank;
  const RatedPlan& shown = plan != nullptr ? *plan : blank;
  std::vector<Entry> figures = {{"Plan", "split", Label(shown)},
                                {"GPUs", "gpus", shown.gpus()},
                                {"Users", "concurrency", static_cast<std::int64_t>(shown.concurrency)},
                                {"Tokens/s/GPU", "gpu_tokens_per_s", shown.gpu_tokens_per_s()},
                                {"TPOT", "tpot_s", shown.rates.tpot},
                                {"TTFT", "ttft_s", shown.ttft}};
  if (priced) figures.push_back({"Cost/M", "cost_per_million_tokens", shown.cost_per_million_tokens});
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
    const auto& [summary, plan, limit] = outcomes[index];
    const hardware::System& system = result.questions[index].job.system;
    std::vector<Entry> row =
        WithFigures({{"System", "system", system.name}, {"Domain", "domain_gpus", system.ScaleUpGpus()}},
                    plan ? &*plan : nullptr, result.question().price.has_value());
    row.push_back({"Tie", "tie", ranks.tie[index] && index != result.chosen});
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
    std::vector<Entry> row = WithFigures({}, &plan, result.question().price.has_value());
    row.push_back({"Basis", "basis", evidence::kBases[plan.confidence.basis]});
    row.push_back({"Tie", "tie", plan.tie});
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
    return LineChart::Point{plan.user_tokens_per_s(), plan.gpu_tokens_per_s(), Label(plan) + ", " + Users(plan)};
  };
  LineChart chart{.x = {"Tokens/s a user"}, .y = {"Output tokens/s a GPU"}, .series = {{"Best at each speed"}}};
  Table table;
  for (const RatedPlan& plan : answer.front) {
    chart.series[0].points.push_back(point(plan));
    std::vector<Entry> row = WithFigures({}, &plan, result.question().price.has_value());
    row.insert(row.begin() + 3, {"Tokens/s/user", "user_tokens_per_s", plan.user_tokens_per_s()});
    table.AddRow(row);
  }
  std::ranges::reverse(chart.series[0].points);
  if (!answer.plans.empty()) chart.marks.push_back(point(answer.plans.front()));
  document.AddDetail(Heading{"Throughput against speed for each user"});
  document.AddDetail(Chart{"Throughput against latency", chart});
  document.AddDetail(table);
}

std::vector<std::string> ServeAssumptions(const ServeResult& result) {
  const plan::ServingJob& job = result.question().job;
  return {fmt::format("{} on {}, with {} weights and {} KV; no prefix caching or speculative decoding.", job.model.name,
                      serving::kEngines[job.engine], model::kNumberFormats[model::MainFormat(job.model)],
                      model::kNumberFormats[job.model.kv]),
          fmt::format("Requests have {} tokens in and {} out on average. Every user has KV room for {}.",
                      FormatNumber(job.workload.input), FormatNumber(job.workload.output),
                      FormatNumber(job.workload.longest())),
          "A plan reads replicas × split. DP is attention DP; EP and CP regroup a replica's GPUs.",
          job.serving_constants == nullptr
              ? "The ideal model has peak rates and no overheads; do not buy on it."
              : "Times are means. A range runs from the 10th to the 90th percentile of the errors on measurements left "
                "out of the fit, and is widened where the basis is extrapolated."};
}

}  // namespace

Document ServeView(const ServeResult& result) {
  const plan::ServingAnswer& answer = result.answer;
  Document document{.answer = Headline(result), .assumptions = ServeAssumptions(result)};
  if (!answer.plans.empty()) document.Add(PlanFacts(result.question(), answer.plans.front()));
  if (result.questions.size() > 1) AddComparison(document, result);
  AddRemedies(document, answer.remedies);
  if (answer.plans.empty()) {
    AddRivals(document, "What stops the obvious splits", answer.rivals, kRivalsShown);
  } else {
    const ListedPlan& plan = answer.plans.front();
    AddPlans(document, result);
    AddLaunch(document, result.launches.front(), kLaunchLines);
    AddBreakdown(document, "Where a token's time goes", plan::TimeParts(plan.rates), plan::MemoryParts(plan.memory));
    AddGates(document, plan.gates);
    AddRivals(document, "Why the rivals lost", answer.rivals, 0);
  }
  AddFront(document, result);
  if (answer.flips) AddFlips(document, *answer.flips);
  return document;
}

}  // namespace podplan::commands
