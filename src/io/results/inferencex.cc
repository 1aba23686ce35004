#include "io/results/inferencex.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "io/results/benchmark.h"
#include "io/results/engine_settings.h"

namespace podplan::io {
namespace {

// A worked-out length is believed from this share of the one that was asked for, which is an upper bound.
constexpr double kLeastOfAskedLength = 0.4;
constexpr double kMostOfAskedLength = 1.05;

bool HasWorkers(const Settings& row) { return row.Switch({"disagg"}) == true || !row.Count({"tp"}); }

// `pool` is "prefill_", "decode_" or, in a row of one node, empty. Its TP is all the ranks of a worker.
RecordedJob JobOfPool(const Settings& row, const std::string& pool, bool disaggregated) {
  Settings engine;
  engine.Add("tp_size", row.Text({pool + "tp"}));
  engine.Add("pp_size", row.Text({pool + "pp"}));
  engine.Add("ep_size", row.Text({pool + "ep"}));
  engine.Add("dcp_size", row.Text({pool + "dcp_size"}));
  engine.Add("enable_attention_dp", row.Text({pool + "dp_attention"}));
  if (disaggregated) engine.Add("disaggregation_mode", pool.substr(0, pool.find('_')));
  RecordedJob job = JobOfEngine(engine);
  if (const auto workers = row.Count({pool + "num_workers"})) {
    job.stated[pool == "prefill_" ? "prefill-replicas" : "replicas"] = std::to_string(*workers);
  }
  return job;
}

RecordedJob JobOfRow(const Settings& row) {
  const bool disaggregated = row.Switch({"disagg"}) == true;
  RecordedJob job = JobOfPool(row, HasWorkers(row) ? "decode_" : "", disaggregated);
  if (disaggregated) job.Complete(JobOfPool(row, "prefill_", disaggregated));
  const auto has = [&](std::string_view name, std::string_view part) { return HasCaseless(row.Text({name}), part); };
  for (const auto& [part, engine] : {std::pair("vllm", "vllm"), {"sglang", "sglang"}, {"trt", "trtllm"}}) {
    if (has("framework", part)) job.stated["engine"] = engine;
  }
  const bool microscaled = has("hw", "mi3") || has("hardware", "mi3") || has("model", "oss");
  for (const char* format : {"bf16", "fp8", "int4"}) {
    if (has("precision", format)) job.inferred["weights"] = format;
  }
  if (has("precision", "fp4")) job.inferred["weights"] = microscaled ? "mxfp4" : "nvfp4";
  if (has("spec_decoding", "mtp") || has("spec_method", "mtp")) job.inferred["speculate"] = "mtp";
  return job;
}

// Output tokens are counted over the GPUs that decode, and all tokens over all GPUs.
void NoteTotals(const Settings& row, Benchmark& run) {
  const auto number = [&](std::string_view name) { return PrintedNumber(row.Text({name})).value_or(0); };
  const double worker = number("tp") * std::max(1.0, number("pp"));
  const double decoding = HasWorkers(row) ? number("num_decode_gpu") : std::max(worker, number("num_gpus"));
  const double all = decoding + (row.Switch({"disagg"}) == true ? number("num_prefill_gpu") : 0);
  const double output_rate = number("output_tput_per_gpu") * decoding;
  if (output_rate <= 0) return;
  run.Note(InferenceX(), "output_tput", fmt::format("{}", output_rate));
  if (number("mean_tpot") <= 0) return;
  const double output = 1 + (number("mean_e2el") - number("mean_ttft")) / number("mean_tpot");
  const double input = output * (number("tput_per_gpu") * all / output_rate - 1);
  for (const auto& [name, length] : {std::pair("isl", input), {"osl", output}}) {
    if (length > kLeastOfAskedLength * number(name) && length < kMostOfAskedLength * number(name)) {
      run.Note(InferenceX(), name, fmt::format("{}", length));
    }
  }
}

}  // namespace

bool IsInferenceXRow(const Value& tree) {
  return !tree["conc"].is_null() && (!tree["tput_per_gpu"].is_null() || !tree["metrics"]["tput_per_gpu"].is_null());
}

void AddInferenceXRow(const Value& tree, const std::string& file, std::int64_t line, Results& results) {
  Settings row;
  for (const Value* part : {&tree, &tree["metrics"]}) {
    for (const auto& [key, member] : part->members()) row.Add(key, ScalarText(member));
  }
  Benchmark run(file, line);
  NoteTotals(row, run);
  for (const auto& [key, text] : row.all()) run.Note(InferenceX(), key, text);
  const std::size_t before = results.runs.size();
  run.AddTo(results);
  if (results.runs.size() > before) results.runs.back().job.Complete(JobOfRow(row));
}

}  // namespace podplan::io
