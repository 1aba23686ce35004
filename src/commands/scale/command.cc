#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/quantity.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "commands/plan_json.h"
#include "commands/scale/measured_reductions.h"
#include "commands/serving_inputs.h"
#include "plan/serving/gates.h"
#include "serving/engines/rules.h"
#include "serving/scaling.h"

namespace podplan::commands {
namespace {

using Measurements = std::map<int, MeasuredReduction>;

constexpr int kDefaultContext = 8192;

struct Row {
  serving::Replica replica;
  serving::ScalePoint point;

  Seconds step() const { return point.time.total(); }
};

serving::ScaleJob ReadJob(const Args& args, const model::Model& model, std::vector<std::string>& warnings) {
  const int fallback = std::min(kDefaultContext, model.max_context.value_or(kDefaultContext));
  const serving::ScaleJob job{.phase = args.Get("phase", serving::kPhases),
                              .sequences = static_cast<double>(args.Get<int>("batch")),
                              .tokens = static_cast<double>(args.Find<int>("context").value_or(fallback))};
  WarnOfLongContext(model, job.tokens, warnings);
  return job;
}

// Those asked for. By default, doublings until one leaves the scale-up domain and two fit, and the sizes measured.
std::set<int> TpSizes(const Args& args, const serving::ServingSetup& setup, const serving::ScaleJob& job,
                      const Measurements& measured) {
  std::set<int> sizes;
  for (const int tp : args.List<int>("tp")) {
    RequireTp(setup.model, tp);
    sizes.insert(tp);
  }
  if (!sizes.empty()) return sizes;
  const auto possible = [&](int tp) {
    return tp <= setup.system.MostGpus() && serving::WhyNotTp(setup.model, tp).empty();
  };
  const int domain = std::max(setup.system.ScaleUpGpus(), setup.system.gpus_per_node);
  for (int tp = 1, fitting = 0; possible(tp) && (tp / 2 <= domain || fitting < 2); tp *= 2) {
    sizes.insert(tp);
    if (serving::Scale(serving::Replica(setup, {tp}), job, std::nullopt).memory.fits()) ++fitting;
  }
  for (const auto& [ranks, reduction] : measured) {
    if (possible(ranks)) sizes.insert(ranks);
  }
  return sizes;
}

const Row* Fastest(const std::vector<Row>& rows) {
  const Row* fastest = nullptr;
  for (const Row& row : rows) {
    if (row.point.memory.fits() && (fastest == nullptr || row.step() < fastest->step())) fastest = &row;
  }
  return fastest;
}

Value RowJson(const Row& row, const Row* before, const Row* best) {
  const serving::ScalePoint& point = row.point;
  const serving::ServingSetup& setup = row.replica.setup();
  const bool reduces = point.reductions > 0;
  Value json = Value::Object({{"tp", point.tp},
                              {"nodes", setup.system.Nodes(point.tp)},
                              {"fits", point.memory.fits()},
                              {"memory_bytes", point.memory.total()},
                              {"kv_copies", std::max(1, point.tp / setup.model.kv_heads())},
                              {"local_s", point.time.local()},
                              {"collectives", static_cast<std::int64_t>(point.reductions)},
                              {"algorithm", reduces ? Value(point.reduction.algorithm) : Value()},
                              {"collective_s", point.reduction.time()},
                              {"communication_s", point.time.communication()}});
  SetTime(json, "step", row.step(), row.replica.tpot_spread());
  json.Add("saves_s", before != nullptr ? Value(before->step() - row.step()) : Value());
  json.Add("speedup", before != nullptr ? Value(before->step() / row.step()) : Value());
  json.Add("break_even_s", before != nullptr ? Value(serving::BreakEven(before->point, point)) : Value());
  json.Add("tie", best != nullptr && &row != best && point.memory.fits() &&
                      plan::Tied(row.step().value(), best->step().value(), best->replica.tpot_spread()));
  json.Add("basis", evidence::kBases[row.replica.basis()]);
  json.Add("collective_basis", evidence::kBases[point.measured ? evidence::Basis::kMeasured : row.replica.basis()]);
  json.Add("unmeasured", row.replica.Unmeasured());
  return json;
}

// The levers and the breakdown of the best row.
void Explain(const Row& best, const serving::ScaleJob& job, Value& result) {
  const std::vector<serving::Lever> levers = serving::Levers(best.replica.setup(), job, best.point);
  result.Set("levers", Value::Array(levers, [&](const serving::Lever& lever) {
               return Value::Object({{"name", lever.name},
                                     {"change", lever.change},
                                     {"saves_s", lever.saves},
                                     {"share", lever.saves / best.step()}});
             }));
  result.Set("bound", serving::BoundByReads(levers) ? "reads" : "compute");
  result.Set("time", ToJson(plan::TimeParts(best.point.time)));
  result.Set("memory", ToJson(plan::MemoryParts(best.point.memory)));
}

// Why the sweep could not go on to twice `tp`; null if it could.
Value TpLimit(const serving::ServingSetup& setup, int tp) {
  if (2 * tp > setup.system.MostGpus()) return fmt::format("the system has only {} GPUs", setup.system.MostGpus());
  const std::string_view why = serving::WhyNotTp(setup.model, 2 * tp);
  return why.empty() ? Value() : Value(why);
}

Value Sources(const Measurements& measured, const std::set<int>& sizes, const serving::ServingSetup& setup,
              std::vector<std::string>& warnings) {
  Value sources = Value::Array();
  for (const auto& [ranks, reduction] : measured) {
    if (sizes.contains(ranks)) {
      sources.Append(Value::Object({{"tp", ranks}, {"source", reduction.source}, {"gpu", reduction.gpu}}));
    } else {
      warnings.push_back(fmt::format("The run at {} is not used: the sweep has no TP{}.", reduction.source, ranks));
    }
  }
  if (!sources.items().empty() && setup.constants.basis == evidence::Basis::kIdeal) {
    warnings.emplace_back("This sets measured reductions beside ideal figures, which flatters the unmeasured rows.");
  }
  return sources;
}

Value Inputs(const serving::ServingSetup& setup, const serving::ScaleJob& job) {
  const bool ideal = setup.constants.basis == evidence::Basis::kIdeal;
  return Value::Object({{"model", setup.model.name},
                        {"system", setup.system.name},
                        {"engine", ideal ? Value() : Value(serving::kEngines[setup.engine])},
                        {"weights", model::kNumberFormats[model::MainFormat(setup.model)]},
                        {"kv", model::kNumberFormats[setup.model.kv]},
                        {"kv_heads", setup.model.kv_heads()},
                        {"experts", setup.model.experts()},
                        {"phase", serving::kPhases[job.phase]},
                        {"batch", static_cast<int>(job.sequences)},
                        {"context", static_cast<int>(job.tokens)},
                        {"capacity_bytes", setup.system.gpu().memory},
                        {"collective_bytes", serving::ReductionSize(setup, job)}});
}

Answer RunScale(const Args& args, const Context& context) {
  args.Exclude("engine", "ideal");
  Answer answer;
  const model::Model model = LoadServedModel(args, context, answer.warnings);
  const serving::ServingSetup setup = ServingSetupOf(args, model, LoadSystem(args, context));
  const serving::ScaleJob job = ReadJob(args, model, answer.warnings);
  const Measurements measured =
      LoadMeasuredReductions(args, context, setup.system, serving::ReductionSize(setup, job), answer.warnings);
  const std::set<int> sizes = TpSizes(args, setup, job, measured);

  std::vector<Row> rows;
  for (const int tp : sizes) {
    const serving::Replica replica(setup, {tp});
    const auto run = measured.find(tp);
    rows.push_back(
        {replica, Scale(replica, job, run == measured.end() ? std::nullopt : std::optional(run->second.cost))});
  }
  const Row* best = Fastest(rows);

  Value& result = answer.result = Inputs(setup, job);
  result.Add("best_tp", best != nullptr ? Value(best->point.tp) : Value());
  result.Add("basis", evidence::kBases[(best != nullptr ? *best : rows.back()).replica.basis()]);
  result.Add("rows", Value::Array(rows, [&](const Row& row) {
               return RowJson(row, &row == &rows.front() ? nullptr : &row - 1, best);
             }));
  result.Add("measured", Sources(measured, sizes, setup, answer.warnings));
  result.Add("doubling_limit", TpLimit(setup, rows.back().point.tp));
  result.Add("bound", Value());
  for (const char* list : {"levers", "time", "memory"}) result.Add(list, Value::Array());
  answer.negative = best == nullptr;
  if (best == nullptr) return answer;
  Explain(*best, job, result);
  if (const std::string_view rule = serving::BrokenRule(setup, best->replica.split()); !rule.empty()) {
    answer.warnings.push_back(
        fmt::format("The engine may refuse TP{}: {}. `podplan serve` keeps to such rules.", best->point.tp, rule));
  }
  return answer;
}

}  // namespace

std::vector<Command> ScaleCommands() {
  return {
      {.name = "scale",
       .summary = "Does spreading a model over more GPUs pay?",
       .options =
           {ModelOption(),
            SystemOption(),
            {.name = "context",
             .type = Type::kInteger,
             .help = "Tokens in each sequence; by default 8192, or the model's limit if that is less",
             .most = kMostTokens},
            {.name = "batch", .type = Type::kInteger, .help = "Sequences in the step", .fallback = "1", .most = 1e6},
            {.name = "tp",
             .type = Type::kInteger,
             .help = "Tensor-parallel sizes to compare; by default doublings to just past the scale-up domain",
             .most = kMostGpus,
             .list = true},
            {.name = "phase",
             .type = Type::kChoice,
             .help = "Time one more token for each sequence, or reading them whole",
             .fallback = "decode",
             .choices = serving::kPhases.All()},
            EngineOption(),
            WeightsOption(),
            KvOption(),
            {.name = "measured",
             .type = Type::kInput,
             .help = "An all_reduce_perf log, whose times replace the model's at the rank counts that it covers",
             .list = true},
            {.name = "round-up",
             .type = Type::kFlag,
             .help = "Read the log at the next size up rather than between two sizes"},
            SetOption(),
            IdealOption()},
       .examples = {"podplan scale --model Qwen/Qwen3-32B --system hgx-h100 --context 131064",
                    "podplan scale --model deepseek-ai/DeepSeek-V3 --system gb200-nvl72 --batch 64 --engine sglang",
                    "podplan scale --model meta-llama/Llama-3.1-70B --system hgx-h200 --phase prefill --tp 2,4,8,16"},
       .run = RunScale}};
}

}  // namespace podplan::commands
