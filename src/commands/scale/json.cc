#include "base/text.h"
#include "commands/plan_json.h"
#include "commands/scale/result.h"
#include "plan/serving/gates.h"

namespace podplan::commands {
namespace {

Value TextOrNull(std::string_view text) { return text.empty() ? Value() : Value(text); }

Value RowJson(const plan::ScaleRow& row) {
  Value json = Value::Object({{"tp", row.tp},
                              {"ep", row.split.ep},
                              {"nodes", row.nodes},
                              {"fits", row.memory.fits()},
                              {"refusal", TextOrNull(row.refusal)},
                              {"memory_bytes", row.memory.total()},
                              {"kv_copies", row.kv_copies},
                              {"local_s", row.time.local()},
                              {"collectives", static_cast<std::int64_t>(row.reductions)},
                              {"algorithm", TextOrNull(row.reduction.algorithm)},
                              {"collective_s", row.reduction.time()},
                              {"communication_s", row.time.communication()}});
  SetTime(json, "step", row.step(), row.spread);
  json.Add("saves_s", row.saves);
  json.Add("speedup", row.speedup);
  json.Add("break_even_s", row.break_even);
  json.Add("tie", row.tie);
  json.Add("basis", evidence::kBases[row.basis]);
  json.Add("collective_basis", evidence::kBases[row.measured ? evidence::Basis::kMeasured : row.basis]);
  json.Add("unmeasured", row.unmeasured);
  return json;
}

Value SourcesJson(const ScaleResult& result) {
  Value sources = Value::Array();
  for (const plan::ScaleRow& row : result.sweep.rows) {
    if (!row.measured) continue;
    const plan::MeasuredReduction& run = result.question.measured.at(row.tp);
    sources.Append(Value::Object({{"tp", row.tp}, {"source", run.source}, {"gpu", run.gpu}}));
  }
  return sources;
}

Value FlipJson(const plan::ScaleFlip& flip) {
  return Value::Object({{"change", flip.change}, {"tp", flip.tp}, {"flags", FlagsOf(flip)}});
}

}  // namespace

std::string FlagsOf(const plan::ScaleFlip& flip) {
  std::vector<std::string> flags;
  for (const auto& [name, value] : flip.options) flags.push_back("--" + name + " " + ShellWord(value));
  return Join(flags, " ");
}

Value ScaleJson(const ScaleResult& result) {
  const serving::ServingSetup& setup = result.question.setup;
  const serving::ScaleJob& job = result.question.job;
  const plan::ScaleRow* best = result.best();
  const auto lever_json = [&](const plan::Lever& lever) {
    return Value::Object({{"name", lever.name},
                          {"change", lever.change},
                          {"saves_s", lever.saves},
                          {"share", lever.saves / best->step()}});
  };
  return Value::Object({{"model", setup.model.name},
                        {"system", setup.system.name},
                        {"engine", result.ideal() ? Value() : Value(serving::kEngines[setup.engine])},
                        {"weights", model::kNumberFormats[model::MainFormat(setup.model)]},
                        {"kv", model::kNumberFormats[setup.model.kv]},
                        {"kv_heads", setup.model.kv_heads()},
                        {"experts", setup.model.experts()},
                        {"phase", serving::kPhases[job.phase]},
                        {"batch", static_cast<int>(job.sequences)},
                        {"context", static_cast<int>(job.tokens)},
                        {"capacity_bytes", setup.system.gpu().memory},
                        {"collective_bytes", serving::ReductionSize(setup, job)},
                        {"best_tp", best != nullptr ? Value(best->tp) : Value()},
                        {"basis", evidence::kBases[(best != nullptr ? *best : result.sweep.rows.back()).basis]},
                        {"rows", Value::Array(result.sweep.rows, RowJson)},
                        {"measured", SourcesJson(result)},
                        {"doubling_limit", TextOrNull(result.sweep.doubling_limit)},
                        {"bound", best != nullptr ? Value(result.bound()) : Value()},
                        {"levers", Value::Array(result.levers, lever_json)},
                        {"flips", result.flips ? Value::Array(*result.flips, FlipJson) : Value()},
                        {"time", best != nullptr ? ToJson(plan::TimeParts(best->time)) : Value::Array()},
                        {"memory", best != nullptr ? ToJson(plan::MemoryParts(best->memory)) : Value::Array()}});
}

}  // namespace podplan::commands
