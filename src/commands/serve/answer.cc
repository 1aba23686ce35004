#include "commands/serve/answer.h"

#include <fmt/core.h>

#include "base/text.h"
#include "commands/plan_json.h"
#include "commands/serve/job.h"
#include "commands/serve/launch.h"
#include "plan/serving/changes.h"
#include "plan/serving/gates.h"
#include "plan/serving/rivals.h"
#include "plan/serving/splits.h"

namespace podplan::commands {
namespace {

using plan::ServingPlan;
using plan::ServingSearch;

constexpr std::size_t kPlansListed = 8;

void AddPool(Value& json, const plan::Pool& pool) {
  json.Add("replicas", pool.replicas);
  json.Add("tp", pool.split.tp);
  json.Add("attention_dp", pool.split.attention_dp);
  json.Add("ep", pool.split.ep);
  json.Add("pp", pool.split.pp);
  json.Add("cp", pool.split.cp);
}

Value PrefillJson(const plan::PrefillPool& prefill) {
  Value json = Value::Object({{"gpus", prefill.pool.gpus()},
                              {"utilisation", prefill.utilisation},
                              {"wait_s", prefill.wait},
                              {"prefill_s", prefill.prefill},
                              {"transfer_s", prefill.transfer},
                              {"transfer_bytes", prefill.transferred}});
  AddPool(json, prefill.pool);
  return json;
}

// The users whose longest requests fit; 0 if a prefill replica cannot hold a prompt.
std::int64_t KvRoom(const ServingSearch& search, const ServingPlan& plan) {
  const serving::Workload& workload = search.job().workload;
  const auto room = [&](const plan::Pool& pool, double tokens) {
    return serving::Replica(search.setup(), pool.split).MostSequences(tokens) * std::int64_t{pool.replicas};
  };
  if (plan.prefill && room(plan.prefill->pool, workload.longest_input()) == 0) return 0;
  return room(plan.pool, workload.longest());
}

// Null unless pins have forced a split on the engine.
Value Refusal(const serving::ServingSetup& setup, const ServingPlan& plan) {
  std::string_view rule = serving::BrokenRule(setup, plan.pool.split, plan::RoleOfDecoder(plan.mode()));
  if (rule.empty() && plan.prefill) rule = serving::BrokenRule(setup, plan.prefill->pool.split, plan::Role::kPrefill);
  return rule.empty() ? Value() : Value(rule);
}

Value PlanJson(const ServingQuestion& question, const ServingSearch& search, const ServingPlan& plan, bool tie) {
  const serving::ServingMemory memory = plan::MemoryOf(search, plan);
  const std::int64_t room = KvRoom(search, plan);
  Value json = PlanFigures(question, plan, search.setup());
  AddPool(json, plan.pool);
  json.Add("prefill", plan.prefill ? PrefillJson(*plan.prefill) : Value());
  json.Add("ttft_burst_s", plan.burst);
  json.Add("unmeasured", ConfidenceIn(plan, search.setup()).unmeasured);
  json.Add("fits", memory.fits() && room > 0);
  json.Add("kv_room", room);
  json.Add("refusal", Refusal(search.setup(), plan));
  json.Add("meets_targets", plan.Meets(question.aim));
  json.Add("tie", tie);
  json.Add("time", ToJson(plan::TimeParts(plan.rates)));
  json.Add("memory", ToJson(plan::MemoryParts(memory)));
  json.Add("gates", ToJson(plan::GatesOf(search, plan)));
  json.Add("launch", LaunchScript(search.setup(), question.job.workload, plan, question.requantised));
  return json;
}

Value QuestionJson(const ServingQuestion& question) {
  const auto& [job, aim, price, requantised] = question;
  return Value::Object({{"model", job.model.name},
                        {"system", job.system.name},
                        {"domain_gpus", job.system.ScaleUpGpus()},
                        {"gpus", job.gpus},
                        {"engine", serving::kEngines[job.engine]},
                        {"weights", model::kNumberFormats[model::MainFormat(job.model)]},
                        {"kv", model::kNumberFormats[job.model.kv]},
                        {"input_tokens", job.workload.input},
                        {"output_tokens", job.workload.output},
                        {"longest_tokens", job.workload.longest()},
                        {"goal", plan::kGoals[aim.goal]},
                        {"ttft_target_s", aim.ttft},
                        {"tpot_target_s", aim.tpot},
                        {"price_per_gpu_hour", price}});
}

// Where the goal is to save GPUs, on those that the best plan takes.
Value FrontJson(const ServingQuestion& question, ServingSearch& search, const std::optional<ServingPlan>& best) {
  const auto front = [&](ServingSearch& source) {
    return Value::Array(plan::Front(source, question.aim),
                        [&](const ServingPlan& plan) { return PlanFigures(question, plan, source.setup()); });
  };
  if (!question.aim.saves_gpus() || !question.aim.has_load()) return front(search);
  if (!best) return Value::Array();
  plan::ServingJob job = question.job;
  job.gpus = best->gpus();
  ServingSearch smaller(std::move(job));
  return front(smaller);
}

std::vector<std::string> WarningsAbout(const ServingPlan& plan, const plan::Aim& aim,
                                       const serving::ServingSetup& setup) {
  std::vector<std::string> warnings;
  if (plan.score > 0 && !aim.tpot && !aim.ttft && !aim.concurrency && aim.goal != plan::Goal::kLatency) {
    warnings.emplace_back("With no --tpot or --ttft, replicas are filled however slow that makes them.");
  }
  if (const std::vector<std::string> unmeasured = ConfidenceIn(plan, setup).unmeasured; !unmeasured.empty()) {
    warnings.push_back(fmt::format(
        "No serving measurement backs {}, so these figures are extrapolated. Benchmark the plan before buying for it.",
        Join(unmeasured, " or ")));
  }
  return warnings;
}

}  // namespace

Value PlanFigures(const ServingQuestion& question, const ServingPlan& plan, const serving::ServingSetup& setup) {
  const Confidence confidence = ConfidenceIn(plan, setup);
  const double tokens_per_s = plan.requests_per_s * question.job.workload.output;
  const double millions_an_hour = tokens_per_s * 3600 / 1e6;
  Value json = Value::Object(
      {{"split", plan::Label(plan)},
       {"mode", plan::kModes[plan.mode()]},
       {"gpus", plan.gpus()},
       {"concurrency", static_cast<std::int64_t>(plan.concurrency)},
       {"requests_per_s", plan.requests_per_s},
       {"tokens_per_s", tokens_per_s},
       {"gpu_tokens_per_s", tokens_per_s / plan.gpus()},
       {"user_tokens_per_s", 1 / plan.rates.tpot.value()},
       {"cost_per_million_tokens", question.price ? Value(*question.price * plan.gpus() / millions_an_hour) : Value()},
       {"latency_s", plan.latency},
       {"basis", evidence::kBases[confidence.basis]}});
  SetTime(json, "tpot", plan.rates.tpot, confidence.tpot);
  SetTime(json, "ttft", plan.ttft, confidence.ttft);
  return json;
}

Answer AnswerServing(const ServingQuestion& question) {
  const plan::Aim& aim = question.aim;
  ServingSearch search(question.job);
  std::vector<ServingPlan> plans = search.Rank(aim, kPlansListed);
  const bool feasible = !plans.empty();
  if (const auto estimate = feasible ? std::nullopt : search.Estimate(aim)) plans = {*estimate};
  const std::optional<ServingPlan> best = plans.empty() ? std::nullopt : std::optional(plans.front());
  const evidence::Spread spread = best ? ConfidenceIn(*best, search.setup()).tpot : evidence::Spread();

  Answer answer{.result = QuestionJson(question)};
  Value& json = answer.result;
  json.Add("evaluated", std::max<std::int64_t>(search.evaluated(), static_cast<std::int64_t>(search.splits().size())));
  json.Add("tie_margin", plan::TieMargin(spread));
  json.Add("plans", Value::Array(plans, [&](const ServingPlan& plan) {
             return PlanJson(question, search, plan,
                             &plan != plans.data() && plan::Tied(plan.score, best->score, spread));
           }));
  const Value& first = json["plans"][0];
  answer.negative = !best || !best->Meets(aim) || !first["fits"].flag() || !first["refusal"].is_null();
  if (best) answer.warnings = WarningsAbout(*best, aim, search.setup());

  const bool chosen = feasible && search.splits().size() > 1;
  const auto limit = best ? std::nullopt : plan::Obstacle(search, aim);
  json.Add("rejected", ToJson(feasible || !best ? plan::Rivals(search, aim, best) : std::vector<plan::Rival>()));
  json.Add("flips", chosen ? ToJson(plan::Flips(search, aim, *best)) : Value());
  json.Add("limit", limit ? ToJson(*limit) : Value());
  json.Add("remedies", answer.negative ? ToJson(plan::Remedies(search, aim)) : Value::Array());
  json.Add("front", FrontJson(question, search, best));
  return answer;
}

}  // namespace podplan::commands
