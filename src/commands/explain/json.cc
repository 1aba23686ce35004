#include "commands/explain/result.h"
#include "commands/plan_json.h"

namespace podplan::commands {
namespace {

using explain::kMetrics;
using explain::Metric;

Value FiguresJson(const explain::Figures& figures) {
  Value json = Value::Object();
  for (std::size_t metric = 0; metric < kMetrics.names.size(); ++metric) {
    if (const std::optional<double>& figure = figures[static_cast<Metric>(metric)])
      json.Add(kMetrics.names[metric], *figure);
  }
  return json;
}

Value MeasuredJson(const explain::ServingMeasurement& measured) {
  return Value::Object({{"ttft_s", measured.ttft.mean},
                        {"ttft_p50_s", measured.ttft.median},
                        {"ttft_p99_s", measured.ttft.p99},
                        {"tpot_s", measured.tpot.mean},
                        {"tpot_p50_s", measured.tpot.median},
                        {"tpot_p99_s", measured.tpot.p99},
                        {"latency_s", measured.latency},
                        {"tokens_per_s", measured.tokens_per_s},
                        {"requests", measured.requests},
                        {"failed_requests", measured.failed},
                        {"open_requests", measured.open}});
}

Value MeasuredJson(const explain::TrainingMeasurement& measured) {
  return Value::Object({{"step_s", measured.step},
                        {"mean_step_s", measured.step ? Value(*measured.step * measured.mean_over_median) : Value()},
                        {"gpu_tokens_per_s", measured.gpu_tokens_per_s},
                        {"steps", measured.steps},
                        {"memory_bytes", measured.memory},
                        {"data_wait_s", measured.data_wait}});
}

Value CheckJson(const explain::Check& check) {
  return Value::Object({{"figure", kMetrics[check.metric]},
                        {"measured", check.measured},
                        {"predicted", check.predicted},
                        {"low", check.predicted * check.spread.low},
                        {"high", check.predicted * check.spread.high},
                        {"slowdown", check.slowdown()},
                        {"verdict", explain::kPaces[check.pace()]}});
}

Value PredictedJson(const explain::Prediction& predicted) {
  Value json = FiguresJson(predicted.figures);
  json.Add("split", predicted.split);
  json.Add("basis", evidence::kBases[predicted.confidence.basis]);
  json.Add("unmeasured", predicted.confidence.unmeasured);
  json.Add("site_runs", predicted.confidence.site_runs);
  json.Add("time", ToJson(predicted.time));
  return json;
}

Value TextOrNull(const std::string& text) { return text.empty() ? Value() : Value(text); }

Value RunJson(const RunWithJob& run, const explain::JudgedRun* judged) {
  const io::RecordedRun& recorded = run.recorded;
  Value flags = Value::Object();
  for (const auto& [flag, value] : run.flags) flags.Add(flag, value);
  return Value::Object(
      {{"file", recorded.file},
       {"line", recorded.line},
       {"form", recorded.form},
       {"kind", run.serves() ? "serving" : "training"},
       {"measured", std::visit([](const auto& measured) { return MeasuredJson(measured); }, recorded.measured)},
       {"model", TextOrNull(run.model ? run.model->name : recorded.job.model)},
       {"system", TextOrNull(run.system)},
       {"flags", flags},
       {"kv_capacity_bytes", recorded.job.kv_capacity},
       {"kv_tokens", recorded.job.kv_tokens},
       {"notes", recorded.notes},
       {"assumed", run.assumed},
       {"missing", run.missing},
       {"obstacle", TextOrNull(run.obstacle)},
       {"sweep", run.place ? Value(run.place->sweep) : Value()},
       {"predicted", judged ? PredictedJson(judged->predicted) : Value()},
       {"checks", judged ? Value::Array(judged->checks, CheckJson) : Value::Array()},
       {"verdict", judged ? Value(explain::kPaces[judged->pace]) : Value()},
       {"fault", judged ? TextOrNull(judged->fault) : Value()}});
}

Value CauseJson(const explain::Cause& cause) {
  return Value::Object({{"code", cause.code},
                        {"finding", cause.finding},
                        {"flags", Spelt(cause.flags)},
                        {"likelihood", cause.likelihood},
                        {"confirm", cause.confirm},
                        {"predicted", Value::Array(cause.predicted, FiguresJson)}});
}

Value ChangeJson(const explain::Change& change) {
  return Value::Object({{"change", change.action},
                        {"flags", Spelt(change.flags)},
                        {"gain", change.gain},
                        {"predicted", FiguresJson(change.predicted)}});
}

Value SweepJson(const ExplainedSweep& sweep, const Replan& replan) {
  const explain::Explanation& explanation = sweep.explanation;
  Value best;
  if (explanation.best) {
    best = Value::Object({{"split", explanation.best->action},
                          {"gain", explanation.best->gain},
                          {"predicted", FiguresJson(explanation.best->predicted)},
                          {"command", replan.CommandLine()}});
  }
  return Value::Object({{"runs", sweep.runs},
                        {"verdict", explain::kPaces[explanation.pace]},
                        {"check", CheckJson(explanation.headline)},
                        {"causes", Value::Array(explanation.causes, CauseJson)},
                        {"ruled_out", explanation.ruled_out},
                        {"typical_run", sweep.runs[explanation.typical]},
                        {"changes", Value::Array(explanation.changes, ChangeJson)},
                        {"best", best}});
}

}  // namespace

Value ExplainJson(const ExplainResult& result) {
  Value runs = Value::Array();
  for (std::size_t run = 0; run < result.runs.size(); ++run) runs.Append(RunJson(result.runs[run], result.Judged(run)));
  Value sweeps = Value::Array();
  for (std::size_t sweep = 0; sweep < result.sweeps.size(); ++sweep)
    sweeps.Append(SweepJson(result.sweeps[sweep], result.replans[sweep]));
  const std::optional<explain::Pace> pace = result.pace();
  return Value::Object(
      {{"verdict", pace ? Value(explain::kPaces[*pace]) : Value()}, {"runs", runs}, {"sweeps", sweeps}});
}

}  // namespace podplan::commands
