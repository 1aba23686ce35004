#include "commands/plan_json.h"
#include "commands/serve_replay/result.h"
#include "plan/replay/deployment.h"

namespace podplan::commands {
namespace {

using serving::Delay;

// NAME_s is the mean.
void AddPercentiles(Value& json, const std::string& name, const serving::Percentiles& figures) {
  json.Add(name + "_s", figures.mean);
  json.Add(name + "_p50_s", figures.p50);
  json.Add(name + "_p90_s", figures.p90);
  json.Add(name + "_p99_s", figures.p99);
  json.Add(name + "_max_s", figures.most);
}

Value DelaysJson(const serving::Delays& delays, Delay first, Delay last) {
  std::vector<plan::Part<Seconds>> parts;
  for (const Delay delay : serving::DelaysFrom(first, last)) parts.push_back({serving::kDelays[delay], delays[delay]});
  return ToJson(parts);
}

Value ReplayedPoolJson(const plan::Pool& pool) {
  return Value::Object({{"replicas", pool.replicas},
                        {"tp", pool.split.tp},
                        {"attention_dp", pool.split.attention_dp},
                        {"ep", pool.split.ep},
                        {"pp", pool.split.pp},
                        {"cp", pool.split.cp}});
}

Value TrialJson(const TraceResult& result, std::size_t system, const plan::ReplayTrial& trial) {
  const auto& [plan, score, confidence] = trial;
  Value json = ReplayedPoolJson(plan.pool);
  json.Add("prefill", plan.prefill ? ReplayedPoolJson(plan.prefill->pool) : Value());
  json.Add("split", plan::Label(plan));
  json.Add("mode", plan::kModes[plan.mode]);
  json.Add("gpus", plan.gpus());
  json.Add("basis", evidence::kBases[confidence.basis]);
  json.Add("meets_targets", score.meets_targets());
  json.Add("within_target", score.within_target);
  json.Add("completed", score.completed);
  json.Add("refused", score.refused);
  json.Add("tokens_per_s", score.tokens_per_s);
  json.Add("cost_per_million_tokens", result.CostOf(system, trial));
  json.Add("prefix_hit", score.prefix_hit);
  json.Add("offload_hit", score.offload_hit);
  json.Add("preemptions", score.preemptions);
  AddPercentiles(json, "ttft", score.ttft);
  AddPercentiles(json, "tpot", score.tpot);
  AddPercentiles(json, "wait", score.queueing);
  AddPercentiles(json, "latency", score.latency);
  return json;
}

Value SummaryJson(const TraceResult& result) {
  const serving::TraceSummary& trace = result.question().summary;
  return Value::Object({{"file", result.file},
                        {"requests", trace.requests},
                        {"duration_s", trace.duration},
                        {"requests_per_s", trace.requests_per_s},
                        {"peak_requests_per_s", trace.peak_requests_per_s},
                        {"input_tokens", trace.input.mean},
                        {"input_p95_tokens", trace.input.p95},
                        {"output_tokens", trace.output.mean},
                        {"output_p95_tokens", trace.output.p95},
                        {"longest_tokens", trace.longest},
                        {"reusable", trace.reusable}});
}

Value OffloadJson(const TraceResult& result) {
  if (!result.worth) return {};
  const plan::Offload& offload = *result.question().offload;
  const auto trial = [&](const std::optional<plan::ReplayTrial>& one) {
    return one ? TrialJson(result, result.chosen, *one) : Value();
  };
  return Value::Object({{"tier", plan::kOffloadPlaces[offload.place]},
                        {"size_bytes", offload.size},
                        {"bandwidth_bytes_per_s", plan::OffloadPath(result.question()).bandwidth},
                        {"gpus_saved", result.worth->gpus_saved()},
                        {"with", trial(result.worth->with)},
                        {"without", trial(result.worth->without)}});
}

Value SystemsJson(const TraceResult& result) {
  Value rows = Value::Array();
  for (std::size_t system = 0; system < result.answers.size() && result.answers.size() > 1; ++system) {
    const std::vector<plan::ReplayTrial>& finalists = result.answers[system].finalists;
    Value row = finalists.empty() ? Value::Object() : TrialJson(result, system, finalists.front());
    row.Add("system", result.questions[system].job.system.name);
    row.Add("best", system == result.chosen);
    rows.Append(std::move(row));
  }
  return rows;
}

void AddBestTrial(Value& json, const TraceResult& result) {
  const serving::ReplayScore& score = result.best()->score;
  const evidence::Confidence& confidence = result.best()->confidence;
  const Value figures = TrialJson(result, result.chosen, *result.best());
  for (const auto& [key, value] : figures.members()) json.Set(key, value);
  for (const auto& [name, mean] : {std::pair("ttft", score.ttft.mean), {"tpot", score.tpot.mean}}) {
    const evidence::Spread spread = confidence.Of(std::string(name) + "_s");
    json.Add(std::string(name) + "_low_s", mean * spread.low);
    json.Add(std::string(name) + "_high_s", mean * spread.high);
  }
  json.Add("unmeasured", confidence.unmeasured);
  json.Add("refusal", result.answer().refusal.empty() ? Value() : Value(result.answer().refusal));
  json.Add("slowest_ttft", DelaysJson(score.slowest_to_start, Delay::kOtherPrompts, Delay::kTransfer));
  json.Add("slowest_tpot", DelaysJson(score.slowest_to_generate, Delay::kDecode, Delay::kPreemption));
  json.Add("timeline", Value::Array(score.stretches, [](const serving::Stretch& stretch) {
             return Value::Object({{"start_s", stretch.start},
                                   {"requests_per_s", stretch.requests_per_s},
                                   {"ttft_max_s", stretch.worst_ttft},
                                   {"tpot_max_s", stretch.worst_tpot}});
           }));
  json.Add("launch", result.launch);
}

}  // namespace

std::optional<double> TraceResult::CostOf(std::size_t system, const plan::ReplayTrial& trial) const {
  if (prices.empty() || trial.score.completed == 0) return std::nullopt;
  return prices[system] * trial.plan.gpus() / (trial.score.tokens_per_s * Hours(1).value() / 1e6);
}

Value TraceJson(const TraceResult& result) {
  const plan::ReplayQuestion& question = result.question();
  const plan::ReplayAnswer& answer = result.answer();
  const serving::ReplayTargets& targets = question.targets;
  Value json = Value::Object({{"model", question.job.model.name},
                              {"system", question.job.system.name},
                              {"engine", serving::kEngines[question.job.engine]},
                              {"router", serving::kRoutings[question.routing]},
                              {"seed", question.seed},
                              {"draft_tokens", answer.setup->settings.speculation.draft_tokens},
                              {"trace", SummaryJson(result)},
                              {"ttft_target_s", targets.ttft.mean},
                              {"ttft_p99_target_s", targets.ttft.p99},
                              {"tpot_target_s", targets.tpot.mean},
                              {"tpot_p99_target_s", targets.tpot.p99},
                              {"wait_p99_target_s", targets.queueing.p99},
                              {"completed", 0}});
  if (result.best() != nullptr) AddBestTrial(json, result);
  json.Add("plans", Value::Array(answer.finalists, [&](const plan::ReplayTrial& trial) {
             return TrialJson(result, result.chosen, trial);
           }));
  json.Add("replays", answer.replays);
  json.Add("limit", answer.limit ? ToJson(*answer.limit) : Value());
  json.Add("offload", OffloadJson(result));
  json.Add("comparison", SystemsJson(result));
  return json;
}

}  // namespace podplan::commands
