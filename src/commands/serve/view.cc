#include <fmt/core.h>

#include <algorithm>

#include "base/format.h"
#include "commands/json_views.h"
#include "commands/plan_blocks.h"

namespace podplan::commands {
namespace {

constexpr double kNotableBurst = 0.1;  // Of the time to first token.

std::string Users(const Value& plan) { return Counted(plan["concurrency"].number(), "user"); }

std::string Speeds(const Value& plan) {
  return fmt::format("{} a token and {} to the first", ShowAt(plan, "tpot_s"), ShowAt(plan, "ttft_s"));
}

// What the goal asked for.
std::string Achievement(const Value& result, const Value& plan) {
  const std::string& goal = result["goal"].text();
  if (goal == "cost") {
    return fmt::format("a million output tokens cost {}, at {}", ShowAt(plan, "cost_per_million_tokens"), Speeds(plan));
  }
  if (goal == "gpus") {
    return fmt::format("{} a second from {}, at {}", Counted(plan["requests_per_s"].number(), "request"), Users(plan),
                       Speeds(plan));
  }
  if (goal == "latency") {
    return fmt::format("{} a request for {}, at {}", ShowAt(plan, "latency_s"), Users(plan), Speeds(plan));
  }
  return fmt::format("{} output tokens/s a GPU for {}, at {}", ShowAt(plan, "gpu_tokens_per_s"), Users(plan),
                     Speeds(plan));
}

std::string Hardware(const Value& result, const Value& gpus) {
  const bool domains = std::ranges::any_of(result["comparison"].items(), [&](const Value& row) {
    return row["system"] == result["system"] && row["domain_gpus"] != result["domain_gpus"];
  });
  return fmt::format("{} of {}{}", Counted(gpus.number(), "GPU"), result["system"].text(),
                     domains ? " in domains of " + ShowAt(result, "domain_gpus") : "");
}

// The first of `plans` that measurements back; null if there is none.
const Value* FirstCalibrated(const Value& result) {
  const std::vector<Value>& plans = result["plans"].items();
  const auto plan = std::ranges::find_if(plans, [](const Value& other) { return other["basis"] == "calibrated"; });
  return plan == plans.end() ? nullptr : &*plan;
}

std::string Caution(const Value& result) {
  const Value& basis = result["plans"][0]["basis"];
  if (basis == "calibrated") return "";
  const Value* firm = FirstCalibrated(result);
  if (firm == nullptr || !(*firm)["tie"].flag()) return fmt::format(" These figures are {}.", basis.text());
  return fmt::format(" These figures are extrapolated; {} is calibrated, and within their error.",
                     (*firm)["split"].text());
}

std::string AnswerOf(const Value& result) {
  const Value& plan = result["plans"][0];
  const Value& remedy = result["remedies"][0];
  const std::string fix =
      remedy.is_null() ? "" : fmt::format(" The smallest change that works: {}.", remedy["change"].text());
  if (plan.is_null()) {
    const Value& limit = result["limit"];
    return fmt::format("No plan works on {}{}.{}", Hardware(result, result["gpus"]),
                       limit.is_null()
                           ? ": no split has the pinned sizes"
                           : fmt::format("; the nearest is {} ({})", limit["split"].text(), limit["reason"].text()),
                       fix);
  }
  const std::string what = fmt::format("{} on {}", plan["split"].text(), Hardware(result, plan["gpus"]));
  if (plan["kv_room"].number() == 0) return fmt::format("{} does not fit in memory.{}", what, fix);
  if (!plan["fits"].flag()) {
    return fmt::format("{} has KV room for {} of the {}, so requests may queue: {}.{}", what, ShowAt(plan, "kv_room"),
                       Users(plan), Speeds(plan), fix);
  }
  if (!plan["meets_targets"].flag()) return fmt::format("{} misses the targets, at {}.{}", what, Speeds(plan), fix);
  if (const Value& rule = plan["refusal"]; !rule.is_null()) {
    return fmt::format("{} would give {}, but the engine may refuse it: {}.{}", what, Speeds(plan), rule.text(), fix);
  }
  return fmt::format("Run {}: {}.{}", what, Achievement(result, plan), Caution(result));
}

std::string AgainstTarget(const Value& result, const Value& plan, const std::string& name) {
  const Value& target = result[name + "_target_s"];
  if (target.is_null()) return ShowTimeAndRange(plan, name);
  const auto meets = [&](const char* suffix) { return plan[name + suffix].number() <= target.number(); };
  const char* verdict = meets("_high_s") ? "meets" : meets("_s") ? "is expected to meet" : "misses";
  return fmt::format("{}, which {} the {} target", ShowTimeAndRange(plan, name), verdict, Format(target.seconds()));
}

Facts PlanFacts(const Value& result, const Value& plan) {
  Facts facts{{{"Time per output token", AgainstTarget(result, plan, "tpot")},
               {"Time to first token", AgainstTarget(result, plan, "ttft")},
               {"Throughput", fmt::format("{} output tokens/s; {} requests/s from {}", ShowAt(plan, "tokens_per_s"),
                                          ShowAt(plan, "requests_per_s"), Users(plan))}}};
  if (plan["ttft_burst_s"].number() > kNotableBurst * plan["ttft_s"].number()) {
    facts.items.insert(
        facts.items.begin() + 2,
        {"Of that, start-up",
         ShowAt(plan, "ttft_burst_s") + " from all users starting at once, as in a benchmark; --rate leaves it out"});
  }
  if (const Value& pool = plan["prefill"]; !pool.is_null()) {
    facts.items.emplace_back(
        "Prefill pool",
        fmt::format("{} busy; a prompt waits {}, prefills in {} and sends {} of KV in {}",
                    ShowAt(pool, "utilisation", Style::kPercent), ShowAt(pool, "wait_s"), ShowAt(pool, "prefill_s"),
                    ShowAt(pool, "transfer_bytes"), ShowAt(pool, "transfer_s")));
  }
  if (!result["price_per_gpu_hour"].is_null()) {
    facts.items.emplace_back(
        "Cost", fmt::format("{} for a million output tokens, at {} a GPU-hour", ShowAt(plan, "cost_per_million_tokens"),
                            ShowAt(result, "price_per_gpu_hour")));
  }
  const Value* firm = FirstCalibrated(result);
  const bool other = firm != nullptr && firm != &plan;
  facts.items.emplace_back(
      "Basis", plan["basis"].text() + (other ? "; the best calibrated plan is " + (*firm)["split"].text() : ""));
  return facts;
}

std::vector<JsonColumn> PlanColumns(const Value& result) {
  std::vector<JsonColumn> columns = {{"Plan", "split"},        {"GPUs", "gpus"},
                                     {"Users", "concurrency"}, {"Tokens/s/GPU", "gpu_tokens_per_s"},
                                     {"TPOT", "tpot_s"},       {"TTFT", "ttft_s"}};
  if (!result["price_per_gpu_hour"].is_null()) columns.push_back({"Cost/M", "cost_per_million_tokens"});
  return columns;
}

// The smallest domain of the winning system that the model cannot tell from the best, if several were tried.
void AddEnoughDomain(Document& document, const Value& result) {
  std::vector<double> tried;
  double enough = result["domain_gpus"].number();
  for (const Value& row : result["comparison"].items()) {
    if (row["system"] != result["system"]) continue;
    tried.push_back(row["domain_gpus"].number());
    if (row["tie"].flag()) enough = std::min(enough, tried.back());
  }
  if (tried.empty() || std::ranges::min(tried) == std::ranges::max(tried) || result["plans"][0].is_null()) return;
  if (enough < result["domain_gpus"].number()) {
    document.answer += fmt::format(" Domains of {} are within the model's error of that.", FormatNumber(enough));
  } else if (enough > std::ranges::min(tried)) {
    document.answer += " The smaller domains fall short by more than the model's error.";
  } else {
    document.answer += " Larger domains gain nothing.";
  }
}

void AddComparison(Document& document, const Value& result) {
  const std::vector<Value>& rows = result["comparison"].items();
  if (rows.empty()) return;
  JsonTable table{
      .columns = {{"System", "system"}, {"Domain", "domain_gpus"}}, .rows = result["comparison"], .main = true};
  std::ranges::move(PlanColumns(result), std::back_inserter(table.columns));
  table.columns.insert(table.columns.end(), {{"Tie", "tie"}, {"Basis", "basis"}});
  BarChart chart{.y = {"Output tokens/s a GPU"}, .series = {{"Best plan"}}};
  Bullets limits;
  for (const Value& row : rows) {
    const std::string name = fmt::format("{}, domain {}", row["system"].text(), ShowAt(row, "domain_gpus"));
    if (row["best"].flag()) table.marked.push_back(static_cast<int>(chart.categories.size()));
    if (!row["limit"].is_null()) limits.items.push_back(fmt::format("{}: {}.", name, row["limit"]["reason"].text()));
    chart.categories.push_back(name);
    chart.series[0].values.push_back(
        row["limit"].is_null() && row["gpu_tokens_per_s"].is_number() ? row["gpu_tokens_per_s"].number() : 0);
  }
  document.Add(Heading{"The best plan on each"});
  document.Add(table);
  document.Add(limits);
  document.Add(Chart{"Throughput by hardware", chart});
  AddEnoughDomain(document, result);
}

void AddPlans(Document& document, const Value& result) {
  JsonTable table{.columns = PlanColumns(result),
                  .rows = result["plans"],
                  .marked = {0},
                  .main = result["comparison"].items().empty()};
  table.columns.push_back({"Basis", "basis"});
  document.Add(Heading{fmt::format("The best of {}", Counted(result["evaluated"].number(), "candidate"))});
  document.Add(table);
  AddTies(document, result);
}

void AddFront(Document& document, const Value& result) {
  if (result["front"].items().empty()) return;
  const auto point = [](const Value& plan) {
    return LineChart::Point{plan["user_tokens_per_s"].number(), plan["gpu_tokens_per_s"].number(),
                            fmt::format("{}, {}", plan["split"].text(), Users(plan))};
  };
  LineChart chart{.x = {"Tokens/s a user"}, .y = {"Output tokens/s a GPU"}, .series = {{"Best at each speed"}}};
  for (const Value& plan : result["front"].items()) chart.series[0].points.push_back(point(plan));
  std::ranges::reverse(chart.series[0].points);
  if (const Value& plan = result["plans"][0]; !plan.is_null()) chart.marks.push_back(point(plan));

  JsonTable table{.columns = PlanColumns(result), .rows = result["front"]};
  table.columns.insert(table.columns.begin() + 3, {"Tokens/s/user", "user_tokens_per_s"});
  document.Add(Heading{"Throughput against speed for each user"});
  document.Add(Chart{"Throughput against latency", chart});
  document.Add(table);
}

void AddRemedies(Document& document, const Value& result) {
  Bullets remedies;
  for (const Value& remedy : result["remedies"].items()) {
    remedies.items.push_back(fmt::format("With {}: {}.", remedy["change"].text(), remedy["split"].text()));
  }
  if (remedies.items.empty()) return;
  document.Add(Heading{"What would work"});
  document.Add(remedies);
}

std::vector<std::string> ServeAssumptions(const Value& result) {
  std::vector<std::string> assumptions = {
      fmt::format("{} on {}, with {} weights and {} KV; no prefix caching or speculative decoding.",
                  result["model"].text(), result["engine"].text(), result["weights"].text(), result["kv"].text()),
      fmt::format("Requests have {} tokens in and {} out on average. Every user has KV room for {}.",
                  ShowAt(result, "input_tokens"), ShowAt(result, "output_tokens"), ShowAt(result, "longest_tokens")),
      "A plan reads replicas × split. DP is attention DP; EP and CP regroup a replica's GPUs."};
  const Value& basis = result["plans"][0]["basis"];
  if (basis == "ideal") {
    assumptions.emplace_back("The ideal model has peak rates and no overheads; do not buy on it.");
  } else if (!basis.is_null()) {
    assumptions.emplace_back(
        "Times are means. Their ranges held for about 80% of the measurements left out of the fit, and are widened "
        "where the basis is extrapolated.");
  }
  return assumptions;
}

Document ServeView(const Value& result) {
  Document document{.answer = AnswerOf(result), .assumptions = ServeAssumptions(result)};
  const Value& plan = result["plans"][0];
  if (!plan.is_null()) document.Add(PlanFacts(result, plan));
  AddComparison(document, result);
  AddRemedies(document, result);
  if (!plan.is_null()) {
    AddBreakdown(document, plan, "Where a token's time goes");
    AddGates(document, plan);
    AddPlans(document, result);
  }
  AddFront(document, result);
  AddRivals(document, result);
  AddFlips(document, result);
  AddLaunch(document, plan);
  return document;
}

}  // namespace

std::vector<CommandView> ServeViews() { return {{"serve", ServeView}}; }

}  // namespace podplan::commands
