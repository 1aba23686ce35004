#include "commands/plan_json.h"
#include "commands/serve/benchmarks.h"
#include "plan/serving/gates.h"

namespace podplan::commands {
namespace {

void AddPool(Value& json, const plan::Pool& pool) {
  json.Add("replicas", pool.replicas);
  json.Add("tp", pool.split.tp);
  json.Add("attention_dp", pool.split.attention_dp);
  json.Add("ep", pool.split.ep);
  json.Add("pp", pool.split.pp);
  json.Add("cp", pool.split.cp);
}

Value PrefillJson(const plan::ServingPlan& plan, const plan::PrefillPool& prefill) {
  Value json = Value::Object({{"gpus", prefill.pool.gpus()},
                              {"utilisation", plan.prefill_utilisation},
                              {"wait_s", plan.prefill_wait},
                              {"prefill_s", prefill.prefill},
                              {"transfer_s", prefill.transfer},
                              {"transfer_bytes", prefill.transferred}});
  AddPool(json, prefill.pool);
  return json;
}

Value PlanJson(const plan::ListedPlan& plan, const std::string& launch) {
  Value json = PlanFigures(plan);
  AddPool(json, plan.pool);
  json.Add("prefill", plan.prefill ? PrefillJson(plan, *plan.prefill) : Value());
  json.Add("ttft_burst_s", plan.burst);
  json.Add("ttft_queue_s", plan.queue);
  json.Add("has_headroom", plan.has_headroom);
  json.Add("max_seqs", plan.admitted / plan.pool.split.attention_dp);
  json.Add("chunk_tokens", plan.chunk_tokens);
  json.Add("memory_share", plan.memory.share);
  json.Add("expert_kernel", serving::kExpertKernels[plan.decodes() ? plan.kernels.decode : plan.kernels.prefill]);
  json.Add("kv_capacity_bytes", plan.memory.kv_capacity);
  json.Add("kv_tokens", static_cast<std::int64_t>(plan.kv_tokens));
  json.Add("unmeasured", plan.confidence.unmeasured);
  json.Add("fits", plan.fits());
  json.Add("kv_room", plan.kv_room);
  json.Add("refusal", plan.refusal.empty() ? Value() : Value(plan.refusal));
  json.Add("meets_targets", plan.meets_targets);
  json.Add("tie", plan.tie);
  json.Add("time", ToJson(plan.time));
  json.Add("memory", ToJson(plan::MemoryParts(plan.memory)));
  json.Add("gates", ToJson(plan.gates));
  json.Add("launch", launch);
  return json;
}

Value QuestionJson(const ServeResult& result) {
  const plan::ServingJob& job = result.question().job;
  const plan::Aim& aim = result.answer.aim;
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
                        {"ttft_p99_target_s", aim.ttft_p99},
                        {"tpot_p99_target_s", aim.tpot_p99},
                        {"prefix_hit", job.workload.prefix_hit},
                        {"spare_replicas", job.spare},
                        {"price_per_gpu_hour", result.question().price}});
}

Value SpeculationJson(const plan::ServingAnswer& answer) {
  if (answer.drafts.empty()) return {};
  const serving::Speculation& chosen = answer.setup->settings.speculation;
  const auto length = [](const plan::DraftLength& tried) {
    Value row = Value::Object({{"draft_tokens", tried.tokens}, {"acceptance", tried.acceptance}});
    row.Add("split", tried.plan ? Value(plan::Label(*tried.plan)) : Value());
    row.Add("gpus", tried.plan ? Value(tried.plan->gpus()) : Value());
    row.Add("requests_per_s", tried.plan ? Value(tried.plan->requests_per_s) : Value());
    row.Add("tpot_s", tried.plan ? Value(tried.plan->tpot) : Value());
    return row;
  };
  return Value::Object({{"method", serving::kDrafters[chosen.method]},
                        {"draft_tokens", chosen.draft_tokens},
                        {"acceptance", answer.setup->tokens_per_pass()},
                        {"break_even_running", answer.payoff ? answer.payoff->break_even : std::nullopt},
                        {"lengths", Value::Array(answer.drafts, length)}});
}

Value ComparisonJson(const ServeResult& result) {
  const auto& [outcomes, ranks] = result.comparison;
  Value rows = Value::Array();
  for (std::size_t index = 0; index < outcomes.size(); ++index) {
    const plan::ServingOutcome& outcome = outcomes[index];
    const hardware::System& system = result.questions[index].job.system;
    Value row = outcome.plan ? PlanFigures(*outcome.plan) : Value::Object();
    row.Add("system", system.name);
    row.Add("domain_gpus", system.ScaleUpGpus());
    row.Add("limit", outcome.limit ? ToJson(*outcome.limit) : Value());
    row.Add("best", outcome.summary.works() && index == result.chosen);
    row.Add("tie", ranks.tie[index] && index != result.chosen);
    rows.Append(std::move(row));
  }
  return rows;
}

}  // namespace

Value PlanFigures(const plan::RatedPlan& plan) {
  Value json = Value::Object({{"split", plan::Label(plan)},
                              {"mode", plan::kModes[plan.mode]},
                              {"gpus", plan.gpus()},
                              {"concurrency", plan.users()},
                              {"requests_per_s", plan.requests_per_s},
                              {"tokens_per_s", plan.tokens_per_s},
                              {"prompt_tokens_per_s", plan.prompt_tokens_per_s},
                              {"gpu_tokens_per_s", plan.gpu_tokens_per_s()},
                              {"user_tokens_per_s", plan.user_tokens_per_s()},
                              {"cost_per_million_tokens", plan.cost_per_million_tokens},
                              {"latency_s", plan.latency},
                              {"basis", evidence::kBases[plan.confidence.basis]},
                              {"site_runs", plan.confidence.site_runs}});
  SetTime(json, "tpot", plan.tpot, plan.confidence.tpot);
  SetTime(json, "ttft", plan.ttft, plan.confidence.ttft);
  json.Add("tpot_p99_s", plan.tpot_p99);
  json.Add("ttft_p99_s", plan.ttft_p99);
  return json;
}

Value ServeJson(const ServeResult& result) {
  const plan::ServingAnswer& answer = result.answer;
  Value plans = Value::Array();
  for (std::size_t rank = 0; rank < answer.plans.size(); ++rank) {
    plans.Append(PlanJson(answer.plans[rank], result.launches[rank]));
  }
  Value json = QuestionJson(result);
  json.Add("evaluated", answer.evaluated);
  json.Add("tie_margin", answer.tie_margin);
  json.Add("plans", std::move(plans));
  json.Add("benchmarks", BenchmarksJson(result));
  json.Add("rejected", ToJson(answer.rivals));
  json.Add("flips", answer.flips ? ToJson(*answer.flips) : Value());
  json.Add("limit", answer.limit ? ToJson(*answer.limit) : Value());
  json.Add("remedies", ToJson(answer.remedies));
  json.Add("front", Value::Array(answer.front, PlanFigures));
  json.Add("speculation", SpeculationJson(answer));
  json.Add("comparison", ComparisonJson(result));
  return json;
}

}  // namespace podplan::commands
